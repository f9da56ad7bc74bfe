"""A module for each sensor, which turns what it writes into the common flow record."""
