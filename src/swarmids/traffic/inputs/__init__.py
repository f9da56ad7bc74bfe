"""Files, folders and streams, read as one run of events."""
