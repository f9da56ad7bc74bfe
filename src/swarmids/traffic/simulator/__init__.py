"""Simulated traffic: an office, attacks to plant in it, the demo, and scenes to train on."""

from swarmids.traffic.simulator.demo import write_demo_log
from swarmids.traffic.simulator.office import simulate_office
from swarmids.traffic.simulator.recorder import merge
from swarmids.traffic.simulator.site import Site
from swarmids.traffic.simulator.zeek_logs import write_zeek

__all__ = ["Site", "merge", "simulate_office", "write_demo_log", "write_zeek"]
