"""The sensors whose logs are read. A new one is a module and a line here."""

from collections.abc import Set

from swarmids.traffic.sensors import argus, aws, ecs, goflow2, nfdump, suricata, zeek
from swarmids.traffic.sensors.sensor import Log, Sensor

SENSORS = (
    ecs.SENSOR,  # first, since a document may keep the fields of the record it was made from
    zeek.SENSOR,
    suricata.SENSOR,
    argus.SENSOR,
    nfdump.SENSOR,
    goflow2.SENSOR,
    aws.SENSOR,
)


def recognise(names: Set[str]) -> tuple[Sensor, Log] | None:
    """The sensor and the log that have these fields."""
    for sensor in SENSORS:
        if log := sensor.recognise(names):
            return sensor, log
    return None
