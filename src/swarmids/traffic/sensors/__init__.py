"""Turns each sensor's log into events. A log is known by its content, not by its file's name.

A connection needs its start, both addresses and its protocol. A counter that a log lacks is
unknown, not zero, and bytes are IP bytes. JSON may be a record to a line, behind a syslog prefix,
in an array, pretty-printed, or the hits of an Elasticsearch answer. A delimited log may have tabs,
commas, semicolons or bars, quotes, padding, and a title above its header.
"""
