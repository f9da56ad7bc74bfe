"""From a sensor's logs to a few explained incidents."""
