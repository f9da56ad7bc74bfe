"""Mending a detector for a new network: which records to label, and learning from them."""
