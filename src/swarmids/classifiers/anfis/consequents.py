"""The rules' linear outputs: by least squares, and by a swarm."""

import numpy as np

from swarmids.classifiers.anfis.model import Firing, rule_outputs
from swarmids.classifiers.parts.least_squares import ridge_solution, squared_hinge
from swarmids.classifiers.parts.tuning import Tuner
from swarmids.classifiers.parts.weighted import Weighted, priority_sample
from swarmids.support.threads import map_threads

LEAST_RIDGE = 0.01
GAIN_REACH = 0.25  # bounds the logarithm of a rule's weight; a wider bound overfits
TUNING_ROWS = 10_000
PLAIN_REACH = 1.0  # bounds each consequent where the swarm alone finds them


def normal_equations(
    data: Weighted, firing: Firing, centres: np.ndarray, jobs: int
) -> tuple[np.ndarray, np.ndarray]:
    """The Gram matrix (its upper blocks) and the moments of the output's linear terms.

    The block of two rules takes only the records for which both fire.
    """
    count, terms = len(centres), centres.shape[1] + 1
    gram, moments = np.zeros((count, terms, count, terms)), np.zeros((count, terms, data.n_classes))
    roots = np.sqrt(data.weights)[:, None]
    strengths, targets = firing.strengths * roots, data.targets() * roots
    origins = np.column_stack([centres, np.zeros(count)])
    places = strengths.shape[1]
    fired = np.flatnonzero(strengths)

    def fill(group: tuple[int, np.ndarray]) -> None:
        rule, cells = group[0], fired[group[1]]
        rows = cells // places
        inputs = np.column_stack([data.X[rows], np.ones(len(rows))])
        own = (inputs - origins[rule]) * strengths.ravel()[cells, None]
        moments[rule] = own.T @ targets[rows]
        at, place = np.nonzero((firing.rules[rows] >= rule) & (strengths[rows] > 0))
        shares = strengths[rows[at], place, None]
        for other, both in _grouped(firing.rules[rows[at], place]):
            theirs = (inputs[at[both]] - origins[other]) * shares[both]
            gram[rule, :, other] = own[at[both]].T @ theirs

    map_threads(fill, _grouped(firing.rules.ravel()[fired]), jobs)
    return gram.reshape(count * terms, -1), moments.reshape(count * terms, -1)


def fit_ridge(
    data: Weighted, firing: Firing, centres: np.ndarray, shrinkage: float, jobs: int
) -> np.ndarray:
    """The least-squares consequents, shrunk the more the fewer records there are for each."""
    terms = centres.size + len(centres)
    ridge = shrinkage * max(terms / len(data.y), LEAST_RIDGE) * np.median(data.weights)
    if terms > len(data.y):
        return _fit_dual(data, firing, centres, ridge)
    gram, moments = normal_equations(data, firing, centres, jobs)
    return _by_rule(ridge_solution(gram, moments, ridge), len(centres))


def _fit_dual(data: Weighted, firing: Firing, centres: np.ndarray, ridge: float) -> np.ndarray:
    """The same solution from the dual problem, which is the smaller where records are few."""
    roots = np.sqrt(data.weights)[:, None]
    strengths, products = firing.strengths * roots, np.zeros((len(data.y),) * 2)
    designs = []
    for rule, centre in enumerate(centres):
        rows, places = np.nonzero((firing.rules == rule) & (strengths > 0))
        inputs = np.column_stack([data.X[rows] - centre, np.ones(len(rows))])
        own = inputs * strengths[rows, places, None]
        products[np.ix_(rows, rows)] += own @ own.T
        designs.append((rows, own))
    duals = ridge_solution(products, data.targets() * roots, ridge)
    return np.array([duals[rows].T @ own for rows, own in designs])


def weigh_rules(
    data: Weighted, firing: Firing, centres: np.ndarray, consequents: np.ndarray, tuner: Tuner
) -> np.ndarray:
    """The consequents, each rule's times a weight that the swarm finds (between layers 4 and 5).

    Least squares has already minimised Eq. 9, so the swarm minimises what least squares cannot:
    the squared hinge loss.
    """
    from scipy.sparse import csr_array

    outputs, targets = rule_outputs(data.X, firing, centres, consequents), data.targets()
    errors = squared_hinge(outputs.sum(axis=1), targets)
    priority = data.weights * (errors + errors.mean() + 1e-12)
    rows, factors = priority_sample(priority, TUNING_ROWS, np.random.default_rng(tuner.seed))
    weights, targets = data.weights[rows] * factors, targets[rows]
    # One row for each record and class, and one column for each rule.
    cells = outputs[rows].transpose(0, 2, 1)
    rules = np.broadcast_to(firing.rules[rows, None], cells.shape)
    starts = np.arange(0, cells.size + 1, cells.shape[2])
    design = csr_array((cells.ravel(), rules.ravel(), starts), (targets.size, len(centres)))

    def cost(agents: np.ndarray) -> np.ndarray:
        sums = ((design @ np.exp(agent)).reshape(targets.shape) for agent in agents)
        return np.array([weights @ squared_hinge(summed, targets) for summed in sums])

    gains = np.exp(tuner.improve(cost, np.zeros(len(centres)), GAIN_REACH))
    return consequents * gains[:, None, None]


def search_all(
    data: Weighted, firing: Firing, centres: np.ndarray, tuner: Tuner, jobs: int
) -> np.ndarray:
    """The paper's plain form: the swarm alone minimises Eq. 9 over every consequent."""
    gram, moments = normal_equations(data, firing, centres, jobs)
    gram = np.triu(gram) + np.triu(gram, 1).T
    # The classes' outputs sum to zero, so two classes have one output to find, as in the paper.
    free = data.n_classes - 1
    spread = np.column_stack([np.eye(free), -np.ones(free)])

    def cost(agents: np.ndarray) -> np.ndarray:
        """Eq. 9 as a quadratic form: it costs the same for any number of rows."""
        weights = agents.reshape(len(agents), len(gram), free) @ spread
        pulled = np.tensordot(weights, gram, (1, 0)) - 2 * moments.T
        return np.einsum("apc,acp->a", weights, pulled) + squared_targets

    squared_targets = data.weights @ (data.targets() ** 2).sum(axis=1)
    reach = np.full(len(gram) * free, PLAIN_REACH)
    return _by_rule(tuner.search(cost, -reach, reach).reshape(-1, free) @ spread, len(centres))


def _by_rule(solution: np.ndarray, rules: int) -> np.ndarray:
    return solution.reshape(rules, -1, solution.shape[1]).transpose(0, 2, 1).copy()


def _grouped(keys: np.ndarray) -> list[tuple[int, np.ndarray]]:
    """Each key, with the positions that hold it."""
    order = np.argsort(keys.astype(np.int16), kind="stable")
    ends = np.cumsum(np.bincount(keys)).tolist()
    spans = enumerate(zip([0, *ends], ends, strict=False))
    return [(key, order[start:end]) for key, (start, end) in spans if end > start]
