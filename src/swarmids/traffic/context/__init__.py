"""What the rows so far say about an event: the time, which end is ours, and the server's name."""
