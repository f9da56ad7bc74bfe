"""Active learning on a new network: which records to label, and learning from the labels."""
