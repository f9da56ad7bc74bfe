"""A file for each kind of attack: its statistics, its rule, its reason and how its events group."""
