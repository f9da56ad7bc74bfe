"""The `swarmids` command.

Commands import the layers below inside their functions, so that `--help` answers at once.
"""

import atexit
import gc
import io
import signal
import sys
from typing import Annotated

import typer

from swarmids.cli import (
    adapt,
    ask,
    calibrate,
    demo,
    detect,
    evaluate,
    inspect,
    select,
    study,
    train,
)
from swarmids.cli.terminal import messages, say
from swarmids.support.errors import InputError

app = typer.Typer(
    help="Network intrusion detection on the few features that a swarm search finds.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    demo.demo,
    inspect.inspect,
    select.select,
    train.train,
    evaluate.evaluate,
    detect.detect,
    calibrate.calibrate,
    ask.ask,
    adapt.adapt,
    study.study,
):
    app.command()(messages()(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"swarmids {version('swarmids')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    # Exiting by an exception removes the draft of a half-written output.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):  # its code page may lack a letter of some name
        sys.stdout.reconfigure(errors="backslashreplace")
    # Imports make many lasting objects, which Python would search for cycles again and again.
    gc.set_threshold(200_000, 5, 5)
    atexit.register(gc.freeze)
    try:
        app(prog_name="swarmids")
    except InputError as error:
        say(f"Error: {error}")
        sys.exit(2)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        say(f"Error: {place}{error.strerror or error}.")
        sys.exit(2)
