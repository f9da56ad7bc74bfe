"""`swarmids adapt`: a saved model, improved by the answers to `swarmids ask`."""

from pathlib import Path
from typing import Annotated

import typer

from swarmids.cli import options as o
from swarmids.cli import tuning
from swarmids.cli.terminal import say, show, show_json

AnswersFile = Annotated[
    Path,
    typer.Option(
        "--answers",
        metavar="FILE",
        exists=True,
        dir_okay=False,
        help="The file that ask wrote, with labels filled in. Empty ones are passed over.",
    ),
]


def adapt(
    model_path: o.ModelPath,
    data: o.Data,
    answers: AnswersFile,
    out: o.ModelOut,
    normal: o.Normal = None,
    json: o.Json = False,
) -> None:
    """Teach a saved model the answers to its questions.

    DATA must be what ask read. The new model remembers its answers, so rounds add up.
    """
    from swarmids.detector import model_file
    from swarmids.sources import adapting
    from swarmids.support.output import check_writable
    from swarmids.tables.named.store import with_set_files

    check_writable(out, [model_path, answers, *with_set_files(data)])
    before = model_file.load(model_path)
    tuning.spare_sklearn_pandas()
    model = adapting.adapt(before, data, answers, normal)
    model_file.save(model, out)
    summary = model.card["adaptation"]
    if json:
        show_json(summary | {"features": model.features})
    else:
        show(f"{summary['answers']:,} answers so far, {summary['attacks']:,} of them attacks")
        if len(model.columns) > len(before.columns):
            show(f"It now reads {len(model.columns):,} features, not {len(before.columns):,}.")
    say(f"Saved {out}")
