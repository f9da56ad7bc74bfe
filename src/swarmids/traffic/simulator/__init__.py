"""Simulated traffic: ordinary behaviour, attacks, and the scenes that mix them."""

from swarmids.traffic.simulator.demo import write_demo_log

__all__ = ["write_demo_log"]
