"""A file for each kind of attack: its statistics, its rule, its reason and how its events group.

Each file's docstring says what makes an incident. A count makes a lead at 0.7 of that figure, and a
window of two hours looks back between one and two. The figures, and the choice of signs, were set
by judgement with the benchmark's real cases and the simulated office in view.
"""
