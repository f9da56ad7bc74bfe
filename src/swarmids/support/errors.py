"""The error for bad input, which the command shows without a traceback."""


class InputError(ValueError):
    """A file, option or setting cannot be used. The message says where, and how to fix it.

    It is a ValueError. The command prints its message and exits with status 2.

    Examples
    --------
    >>> from swarmids import InputError, load_dataset
    >>> try:
    ...     load_dataset("nsl-kdd", target="family")
    ... except InputError as error:
    ...     print(error)
    Unknown target 'family'. Choose from: binary, category, attack.
    """


def missing_extra(extra: str, needed_for: str) -> InputError:
    return InputError(
        f"{needed_for} needs the '{extra}' extra. "
        f"In the swarmids source folder, run: pip install '.[{extra}]'"
    )
