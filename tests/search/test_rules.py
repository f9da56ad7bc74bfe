"""One update step of each optimizer, worked by hand from its formula.

Two agents stand at 0.2 (the better) and 0.6, half of the budget is spent, and every U is 0.75.
"""

from math import cos, exp, pi, sqrt

import numpy as np
import pytest
from pytest import approx

from swarmids.search.optimizer import Task
from swarmids.search.registry import build_optimizer
from swarmids.search.space import Box, Subsets
from swarmids.search.transfer import binarise


class Steady:
    """A generator whose every uniform draw is the same."""

    def __init__(self, draw=0.75):
        self.draw = draw

    def random(self, size):
        return np.full(size, self.draw)

    def uniform(self, low, high, size):
        return low + (high - low) * self.random(size)

    def permutation(self, count):
        return np.arange(count)[::-1]


def opened(name, agents=((0.2,), (0.6,)), draw=0.75, **settings):
    agents = np.array(agents)
    swarm = build_optimizer(name, {"population": len(agents), **settings})
    swarm.start(Task(Box(agents.shape[1]), 2 * len(agents), Steady(draw), agents))
    swarm.ask()
    swarm.tell(np.arange(1.0, len(agents) + 1))
    return swarm


def step(swarm):
    return swarm.ask().ravel().tolist()


def test_pso():
    swarm = opened("pso", max_speed=1.0)
    swarm.velocities[:], swarm.personal_best[1] = 0.1, 0.5
    assert step(swarm) == approx([0.2 + 0.065, 0.6 + 0.065 + 1.5 * -0.1 + 1.5 * -0.4])
    assert step(opened("pso", max_speed=0.05)) == approx([0.2, 0.5])


def test_gwo():
    # A = 0.5 and C = 1.5, so C L is 0.3, 0.9 and -0.6.
    moved = step(opened("gwo", [[0.2], [0.6], [-0.4], [0.9]]))
    assert moved[3] == approx(((0.2 - 0.3) + (0.6 - 0) + (-0.4 - 0.75)) / 3)


def test_gwo_moves_a_displaced_leader_down():
    swarm = opened("gwo", [[0.2], [0.6], [-0.4]])
    swarm.ask()
    swarm.tell(np.array([9.0, 0.5, 9.0]))
    swarm.move()
    assert swarm.leaders[1].tolist() == [0.5, 1, 2]


def test_woa():
    assert step(opened("woa")) == approx([0.2, 0.4 * exp(0.5) * cos(pi) + 0.2])
    assert step(opened("woa", draw=0.25)) == approx([0.2 + 0.5 * 0.1, 0.2 + 0.5 * 0.5])


def test_mfo():
    # Two flames of three are active, and q = -1.5 + 0.75 * 2.5.
    moved = step(opened("mfo", [[0.2], [0.6], [-0.4]]))
    assert moved == approx([0.2, 0.6, 1.0 * exp(0.375) * cos(0.75 * pi) + 0.6])


def test_mvo():
    assert step(opened("mvo")) == approx([0.2, 0.2])  # a donor's coordinate; WEP is 0.6
    assert step(opened("mvo", draw=0.25)) == approx([0.2, 0.2 - 0.5 * (1 - 0.5 ** (1 / 6))])


def test_firefly():
    noise = 0.2 * sqrt(0.01) * 0.25 * 2
    assert step(opened("firefly")) == approx([0.2 + noise, 0.6 - 0.4 * exp(-0.16) + noise])


def test_bat():
    swarm = opened("bat")
    swarm.rates[1] = 0.9
    assert step(swarm) == approx([0.2 + 0.5 * 0.2, 0.6 + 0.4 * -1.5])
    swarm.tell(np.array([5.0, 0.5]))
    assert swarm.positions.ravel() == approx([0.2, 0.0])
    assert (swarm.loudnesses[1], swarm.rates[1]) == approx((0.9, 0.5 * (1 - exp(-0.9))))


def test_fruitfly():
    # The location is (0, -8), and a fly adds 0.5 to both.
    smell = 1 / sqrt(0.5**2 + 7.5**2)
    assert step(opened("fruitfly")) == approx([1 - 2 / (20 * smell)] * 2)


def test_alo():
    swarm = opened("alo", [[0.2], [0.6], [-0.4]])
    swarm.walks[1] = 0.9  # the roulette's weights are 1, 0.5 and 0, and I = 1 + 100 * 0.5
    assert step(swarm) == approx([((0.6 + 0.9 / 51) + (0.2 + 0.9 / 51)) / 2] * 3)
    swarm.tell(np.array([9.0, 1.5, 9.0]))
    assert swarm.costs.tolist() == [1, 1.5, 2]


def test_goa():
    pull = 0.50002**2 * (0.5 * exp(-2.4 / 1.5) - exp(-2.4))
    assert step(opened("goa", [[0.2], [0.604]])) == approx([0.2 + pull, 0.2 - pull])


def test_abc():
    swarm = opened("abc", [[0.1, 0.2], [0.3, 0.6]], limit=1)
    assert step(swarm) == approx([0.1, 0.2 - 0.5 * 0.4, 0.3, 0.6 + 0.5 * 0.4])
    swarm.tell(np.array([0.5, 7.0]))
    assert swarm.positions.ravel() == approx([0.1, 0.0, 0.3, 0.6])
    swarm.move()
    assert swarm.move()[1] == approx([0.5, 0.5])  # the source that failed is redrawn


def test_salp():
    leader = 0.2 + 2 * exp(-4) * 0.5
    moved = step(opened("salp", [[0.2], [0.6], [-0.4]]))
    assert moved == approx([leader, (0.6 + leader) / 2, (-0.4 + (0.6 + leader) / 2) / 2])


def test_geo():
    attack, cruise = 0.75 * 1.25 * 0.4, 0.75 * 0.75 * 0.4
    moved = step(opened("geo", [[0.2, 0.0], [0.6, 0.0]]))
    assert moved == approx([0.2 + attack, cruise, 0.6 - attack, cruise])
    assert step(opened("geo", [[0.2, 0.1], [0.2, 0.1]])) == approx([0.2, 0.1] * 2)


def test_ga():
    swarm = opened("ga", elite=1)
    assert step(swarm) == approx([0.6 + 0.5 * 0.25] * 2)
    swarm.tell(np.array([8.0, 9.0]))
    assert swarm.costs.tolist() == [1, 8]


def test_aco():
    colony = build_optimizer("aco", {"population": 3})
    colony.start(Task(Subsets(3, 1, 3, None, None), 99, np.random.default_rng(0), np.empty((0, 3))))
    colony.ask()
    colony.batch = np.array([[1, -1, -1], [1, 1, -1], [-1, -1, 1]])
    colony.tell(np.array([1.0, 2.0, 3.0]))
    colony.ask()
    assert colony.pheromone == approx([0.8 + 1 + 1 / 16 + 2, 0.8 + 1 / 16, 0.8])


@pytest.mark.parametrize(("name", "chance"), {"s1": 16 / 17, "s2": 0.8, "s3": 2 / 3}.items())
def test_an_s_shape_is_the_chance_that_a_bit_is_set(name, chance):
    at_the_wall = np.ones((1, 4))  # which lies at ln 4
    assert (binarise(name, at_the_wall, -at_the_wall, Steady(chance - 0.001)) == 1).all()
    assert (binarise(name, at_the_wall, -at_the_wall, Steady(chance + 0.001)) == -1).all()


@pytest.mark.parametrize(
    ("name", "chance"), [("v1", 0.79), ("v2", 0.762), ("v3", 0.707), ("v4", 0.639)]
)
def test_a_v_shape_is_the_chance_that_a_bit_flips(name, chance):
    moved, origins = np.zeros((1, 2)), np.array([[1.0, -1.0]])
    assert (binarise(name, moved, origins, Steady(chance - 0.001)) == -origins).all()
    assert (binarise(name, moved, origins, Steady(chance + 0.001)) == origins).all()
