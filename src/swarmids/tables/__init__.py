"""Tables of records: their formats, labels, layouts and the named data sets."""
