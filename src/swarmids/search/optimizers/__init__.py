"""The optimizers, one to a file. Each class's docstring gives its rule and its paper."""
