"""A simulated office in which nothing is wrong, and much looks as if it were."""

from swarmids.traffic.events import Events
from swarmids.traffic.simulator.office import browsing, internet, operations, software, windows
from swarmids.traffic.simulator.site import Site

BEHAVIOURS = (
    *windows.BEHAVIOURS,
    *browsing.BEHAVIOURS,
    *software.BEHAVIOURS,
    *operations.BEHAVIOURS,
    *internet.BEHAVIOURS,
)


def simulate_office(hosts: int = 500, day: int = 0, seed: int = 0, hours: float = 24) -> Events:
    """The first `hours` of a day, as a sensor on the core switch logs them. Day 0 is a Monday.

    A seed stands for one site: its hosts, their software and its timers carry on from day to day.
    """
    site = Site(hosts, day, seed, hours)
    for behaviour in BEHAVIOURS:
        site.begin(behaviour.__name__)
        behaviour(site)
    return site.events()
