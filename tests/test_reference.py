"""The docstrings are the reference of the library, and the help texts that of the command."""

import inspect

import pytest
import typer
from numpydoc.docscrape import NumpyDocString

import swarmids
from swarmids.cli.app import app


def own_methods(cls):
    """The public ones, also if inherited, but not from a library."""
    for name, member in inspect.getmembers(cls, inspect.isroutine):
        module = getattr(member, "__module__", None) or ""
        if not name.startswith("_") and module.startswith("swarmids."):
            yield name, member


def untyped(subject):
    """The parameters of a signature that lack an entry with a type and a description."""
    entries = NumpyDocString(inspect.cleandoc(subject.__doc__))["Parameters"]
    typed = {name.strip(" *\\") for e in entries if e.type and e.desc for name in e.name.split(",")}
    return set(inspect.signature(subject).parameters) - typed - {"self"}


@pytest.mark.parametrize("name", swarmids.__all__)
def test_a_public_name_has_typed_parameters_and_an_example(name):
    subject = getattr(swarmids, name)
    assert subject.__doc__
    examples = NumpyDocString(inspect.cleandoc(subject.__doc__))["Examples"]
    assert any(line.startswith(">>> ") for line in examples)
    if subject is not swarmids.InputError:  # an exception has no signature
        assert not untyped(subject)


ESTIMATORS = [
    name for name in swarmids.__all__ if ".estimators." in getattr(swarmids, name).__module__
]


@pytest.mark.parametrize("name", ESTIMATORS)
def test_an_estimator_documents_its_attributes_and_methods(name):
    cls = getattr(swarmids, name)
    attributes = NumpyDocString(inspect.cleandoc(cls.__doc__))["Attributes"]
    assert attributes and all(each.type and each.desc for each in attributes)
    for method, member in own_methods(cls):
        assert member.__doc__ and not untyped(member), method
        assert NumpyDocString(inspect.cleandoc(member.__doc__))["Returns"], method


def test_every_option_and_argument_has_a_help_text():
    commands = typer.main.get_command(app).commands
    assert "train" in commands
    unexplained = [
        (name, parameter.name)
        for name, command in commands.items()
        for parameter in command.params
        if not (parameter.help or "").endswith(".")
    ]
    assert not unexplained
