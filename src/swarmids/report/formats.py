"""A page as HTML, and its tables as Markdown and LaTeX."""

import re
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmids.report.page import Notes, Page, Table
from swarmids.support.output import printable, written_whole

LATEX_ROWS = 36  # a float cannot break across pages

_MARKDOWN = str.maketrans(
    {"&": "&amp;", "<": "&lt;", ">": "&gt;"} | {c: f"\\{c}" for c in "\\`*_[]|~$"}
)
_LATEX = str.maketrans(
    {c: f"\\{c}" for c in "&%$#_{}"}
    # After the end of a row, LaTeX would read a bracket or a star as an argument.
    | {c: f"{{{c}}}" for c in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


def write_text(path: Path, text: str) -> None:
    with written_whole(path) as file:
        file.write(text.encode(errors="replace"))


def html(page: Page, template: str = "page.html", **more: object) -> str:
    """One file that needs no other, and no script."""
    templates = Environment(
        loader=PackageLoader("swarmids.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["text"] = printable
    return templates.get_template(template).render(page=page, version=version("swarmids"), **more)


def markdown(block: Table | Notes) -> str:
    def text(words: str) -> str:
        return printable(words).translate(_MARKDOWN)

    lines = [f"**{text(block.title)}**", ""]
    if isinstance(block, Notes):
        return "\n".join([*lines, *(f"- {text(line)}" for line in block.lines), ""])
    rule = ["---"] * block.left + ["---:"] * (len(block.header) - block.left)
    header, *rows = _joined([block.header, *block.rows], text, " | ")
    lines += [f"| {row} |" for row in (header, " | ".join(rule), *rows)]
    return "\n".join([*lines, *(["", text(block.note)] if block.note else []), ""])


def latex(table: Table) -> str:
    """Floats for a document that loads booktabs. With graphicx, they shrink to fit the line."""

    def text(words: str) -> str:
        return re.sub("-(?=-)", "-{}", printable(words).translate(_LATEX))  # two make a dash

    header, *rows = (rf"{row} \\" for row in _joined([table.header, *table.rows], text, " & "))
    columns = "l" * table.left + "r" * (len(table.header) - table.left)
    lines = []
    for start in range(0, len(rows), LATEX_ROWS):
        caption = f"{table.title}, continued." if start else f"{table.title}. {table.note}"
        lines += [
            r"\begin{table}[htbp]",
            r"\centering",
            rf"\caption{{{text(caption.strip())}}}",
            r"\providecommand{\resizebox}[3]{#3}",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{columns}}}",
            *(r"\toprule", header, r"\midrule", *rows[start : start + LATEX_ROWS], r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _joined(rows: Sequence[Sequence[str]], text: Callable[[str], str], gap: str) -> list[str]:
    return [gap.join(map(text, row)) for row in rows]
