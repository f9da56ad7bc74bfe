import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from markdown_it import MarkdownIt

from swarmids.report import charts, detection, formats
from swarmids.report.page import ReportTable

NAMES = ["<script>", "a_b%", r"$\frac{$", "_x*|`y`", "[1](z)&amp;", "攻撃"]
TABLE = ReportTable("a_b%", ["Name", "Share"], [[name, "1 ± 2"] for name in NAMES], note="<b>")


def texts(svg):
    return [node.text for node in ElementTree.fromstring(svg).findall(".//{*}text")]


def test_markdown_keeps_text_as_text():
    tokens = MarkdownIt("commonmark").enable("table").parse(formats.markdown(TABLE))
    cells = [token.children for token in tokens if token.type == "inline"][3:]
    assert all([part.type for part in cell] == ["text"] for cell in cells)
    assert [cell[0].content for cell in cells[::2]] == [*NAMES, "<b>"]


def test_latex_keeps_text_as_text():
    rows = [line.removesuffix(r" & 1 $\pm$ 2 \\") for line in formats.latex(TABLE).splitlines()]
    assert rows[9:14] == [
        r"\textless{}script\textgreater{}",
        r"a\_b\%",
        r"\$\textbackslash{}frac\{\$",
        r"\_x{*}\textbar{}`y`",
        r"{[}1{]}(z)\&amp;",
    ]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not on PATH")
@pytest.mark.parametrize("packages", ["booktabs", "booktabs,graphicx"])
def test_a_large_latex_table_compiles_and_fits_the_page(packages, tmp_path):
    names = [*NAMES[:-1], "--full", "#~^"] * (3 if "graphicx" in packages else 0) or ["a"]
    table = formats.latex(ReportTable("a_b%", names, [names] * 100))
    start = rf"\documentclass{{article}}\usepackage{{{packages}}}\begin{{document}}"
    (tmp_path / "t.tex").write_text(start + table + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "t.tex"]
    said = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    assert "Overfull" not in said and "too large" not in said


def test_a_line_break_in_a_name_does_not_break_a_row():
    table = ReportTable("t", ["a"], [["one\ntwo"]])
    assert r"| one\\ntwo |" in formats.markdown(table)
    assert r"one\textbackslash{}ntwo \\" in formats.latex(table)


@pytest.mark.parametrize(
    "draw",
    [
        lambda names: charts.bars([(name, 0.5) for name in names], "Share"),
        lambda names: charts.convergence({name: [np.zeros(1), np.zeros(3)] for name in names}),
        lambda names: charts.precision(dict.fromkeys(names, (0.01, 0.0))),
        lambda names: charts.critical_difference(dict.fromkeys(names, 2.0), 1.0),
    ],
)
def test_charts_keep_text_as_text_and_are_the_same_each_time(draw):
    svg = draw([*NAMES, "bell\a"])
    assert all(any(name in text for text in texts(svg)) for name in [*NAMES, r"bell\x07"])
    assert svg == draw([*NAMES, "bell\a"])


def test_bars_join_the_methods_within_the_critical_difference():
    assert charts.rank_groups([1, 1.5, 2.2, 4, 6, 6], 1) == [(1, 1.5), (1.5, 2.2), (6, 6)]


def test_right_answers_lie_on_the_diagonal_whatever_each_model_knew():
    counts = {"normal": {"normal": 5, "b": 1}, "a": {"b": 2, "a": 7}, "b": {"normal": 0, "b": 9}}
    table = detection.confusion_table("t", counts)
    assert table.header[1:] == ["normal", "a", "b"]
    assert [row[1:] for row in table.rows] == [["5", "0", "1"], ["0", "7", "2"], ["0", "0", "9"]]


def test_the_roc_curve_and_its_area():
    is_attack, score = np.array([False, False, True, True]), np.array([0.1, 0.6, 0.4, 0.9])
    curve, area = detection.roc_curve(is_attack, score)
    assert area == 0.75
    assert curve.tolist() == np.where(charts.FALSE_ALARM_RATES < 0.5, 0.5, 1).tolist()
    assert detection.roc_curve(is_attack[:2], score[:2]) is None
