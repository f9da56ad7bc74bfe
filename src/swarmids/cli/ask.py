"""`swarmids ask`: the new records that are most worth a label."""

from pathlib import Path
from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.cli.terminal import say, show, show_json
from swarmids.support.errors import InputError

Out = Annotated[
    Path,
    typer.Option("--out", metavar="FILE", help="The CSV file to write, for a person to fill in."),
]
Count = Annotated[
    int, typer.Option("--count", metavar="N", help="How many records to ask about, up to 1,000.")
]


def ask(
    model_path: o.ModelPath, data: o.Data, out: Out, count: Count = 25, json: o.Json = False
) -> None:
    """Pick the records of a new network that are most worth a label.

    For models of tables. Fill in the file's label column, and give it to adapt.
    """
    from swarmids.detector import model_file
    from swarmids.detector.adaptation.sheet import has_new_answers
    from swarmids.sources import adapting
    from swarmids.support.output import check_writable
    from swarmids.tables.named.store import with_set_files

    check_writable(out, [model_path, *with_set_files(data)])
    tuning.spare_numba_scipy()
    model = model_file.load(model_path)
    if out.is_file() and has_new_answers(out, model):
        raise InputError(
            f"{out} holds answers that {model_path} has not learnt, and they would be lost. "
            "Run swarmids adapt on them first, or give another --out."
        )
    counts = adapting.ask(model, data, count, out)
    if json:
        show_json(counts)
    else:
        show(f"{counts['questions']:,} questions about {counts['rows']:,} records")
    say(f"Saved {out}. Write normal or attack under label, and then run swarmids adapt.")
