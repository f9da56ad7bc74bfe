"""A page as HTML, its tables as Markdown and LaTeX, and its charts as SVG files."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from html import escape
from importlib.metadata import version
from pathlib import Path
from textwrap import wrap

from jinja2 import Environment, PackageLoader, StrictUndefined

from swarmids.report.page import Chart, Notes, Page, ReportTable
from swarmids.support.output import atomic_write, printable, spreadsheet_text

LATEX_ROWS = 36  # a float cannot break across pages
_CAPTION_CHAR_WIDTH, _CAPTION_LINE = 3.9, 10  # points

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
        "†": r"$\dagger$",
    }
)


def write_text(path: Path, text: str) -> None:
    with atomic_write(path) as file:
        file.write(text.encode(errors="replace"))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        (spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row) for row in rows
    )
    return text.getvalue()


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


def svg(chart: Chart) -> str:
    """The chart as a file of its own, with its title and its note beneath."""
    size = re.search(r'viewBox="0 0 ([\d.]+) ([\d.]+)"', chart.svg)
    assert size is not None
    width, height = map(float, size.groups())
    lines = wrap(printable(f"{chart.title}. {chart.note}"), int((width - 12) / _CAPTION_CHAR_WIDTH))
    whole = height + _CAPTION_LINE * (len(lines) + 1)
    texts = "".join(
        f'<text x="6" y="{height + _CAPTION_LINE * number:g}">{escape(line)}</text>\n'
        for number, line in enumerate(lines, 1)
    )
    drawing = chart.svg[chart.svg.index(">") + 1 : chart.svg.rindex("</svg>")]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{width:g}pt" height="{whole:g}pt" viewBox="0 0 {width:g} {whole:g}">\n'
        f'<rect width="100%" height="100%" fill="#fff"/>{drawing}'
        f'<g id="caption" font-family="Arial, sans-serif" font-size="7.5">\n{texts}</g>\n</svg>\n'
    )


def markdown(block: ReportTable | Notes) -> str:
    def text(words: str) -> str:
        return printable(words).translate(_MARKDOWN)

    lines = [f"**{text(block.title)}**", ""]
    if isinstance(block, Notes):
        return "\n".join([*lines, *(f"- {text(line)}" for line in block.lines), ""])
    rule = ["---"] * block.left + ["---:"] * (len(block.header) - block.left)
    header, *rows = _joined([block.header, *block.rows], text, " | ")
    lines += [f"| {row} |" for row in (header, " | ".join(rule), *rows)]
    return "\n".join([*lines, *(["", text(block.note)] if block.note else []), ""])


def latex(table: ReportTable) -> str:
    """Floats for a document that loads booktabs. With graphicx, they shrink to fit the line."""

    def text(words: str) -> str:
        return re.sub(
            "-(?=-)", "-{}", printable(words).translate(_LATEX)
        )  # LaTeX joins -- to a dash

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
