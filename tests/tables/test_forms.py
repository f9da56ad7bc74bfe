"""One table, saved in every way, reads the same for training and for detection."""

import bz2
import csv
import gzip
import io
import lzma
import os
import subprocess
import sys
import tarfile
import threading
import zipfile

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from swarmids import InputError, load_dataset
from swarmids.tables.formats import cells, files
from tests.tables.samples import FEATURES, FRAME, HEADER, ROWS, as_csv, detected, saved

CLEAN = as_csv()
LINES = CLEAN.splitlines(keepends=True)
GERMAN = [[str(a).replace(".", ","), f"{b:,}".replace(",", "."), *rest] for a, b, *rest in ROWS]


def inserted(line, at=20):
    return "".join([*LINES[:at], line, *LINES[at:]])


def zipped(members):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content.encode())
            archive.addfile(member, io.BytesIO(content.encode()))
    return data.getvalue()


def parquet():
    data = io.BytesIO()
    FRAME.cast({"proto": pl.Categorical}).write_parquet(data)
    return data.getvalue()


def workbook(stray=None, cut=None):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data) as book:
        book.add_worksheet("Notes").write(0, 0, "The records are on the next sheet")
        sheet = book.add_worksheet("Records")
        sheet.write(0, 0, "Traffic in March")
        for at, row in enumerate([HEADER, *ROWS[:cut]], 2):
            sheet.write_row(at, 1, row)
        if stray:
            sheet.write(stray, "x")
        if cut:
            sheet = book.add_worksheet("More records")
            for at, row in enumerate([HEADER, *ROWS[cut:]]):
                sheet.write_row(at, 0, row)
    return data.getvalue()


def arff():
    kinds = ["real", "integer", "{tcp, udp, 'café'}", "numeric", "{normal, scan, flood}"]
    names = "".join(f"@ATTRIBUTE '{n}' {kind}\n" for n, kind in zip(HEADER, kinds, strict=True))
    records = as_csv(header=None, quotechar="'", quoting=csv.QUOTE_NONNUMERIC)
    return f"% made up\n@relation traffic\n{names}\n@data\n% first\n{records}% end\n"


FORMS = {
    "clean": CLEAN,
    "tabs": as_csv(delimiter="\t"),
    "bars": as_csv(delimiter="|"),
    "aligned with spaces": CLEAN.replace(",", "   "),
    "decimal commas and thousands points": as_csv(GERMAN, delimiter=";"),
    "quoted decimal commas": as_csv(GERMAN),
    "thousands commas": as_csv([[a, f"{b:,}", *rest] for a, b, *rest in ROWS]),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "spaces before quotes": as_csv(quoting=csv.QUOTE_ALL).replace(",", ", "),
    "padded": CLEAN.replace(",", " , "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows code page": CLEAN.encode("cp1252"),
    "titles": "Traffic in March,,,,\nRecords,60,,,\n\n" + CLEAN,
    "a title full of commas": "Traffic of Bonn, Kiel, Jena, Ulm, Trier, Mainz\n" + CLEAN,
    "a rule under the header": inserted("---,---:,---,---,---\n", 1),
    "separator line": "sep=;\n" + as_csv(delimiter=";"),
    "groups above the header": "Size,,Kind,,\n" + CLEAN,
    "units": inserted("s,bytes,,,\n", 1),
    "empty rows": inserted("\n  \n,,,,\n") + ",,,,\n\n",
    "repeated header": inserted(LINES[0].upper().replace("GRÖSSE", "GRÖßE")),
    "joined files": ("\ufeff" + inserted("\ufeff" + LINES[0])),
    "comment": inserted("# checked up to here\n"),
    "totals": CLEAN + "Total,99,,,\n",
    "separator at each line's end": CLEAN.replace("\n", ",\n"),
    "separator at each record's end": LINES[0] + "".join(LINES[1:]).replace("\n", ",\n"),
    "one value in capitals": CLEAN.replace("udp", "UDP", 1).replace("normal", " Normal.", 1),
    "R's row names": LINES[0] + "".join(f"{i},{line}" for i, line in enumerate(LINES[1:])),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "bzip2 at its fastest": bz2.compress(CLEAN.encode(), 1),
    "zstd": files.zstd.compress(CLEAN.encode()),
    "tar of two": tarred({"./b.csv": as_csv(ROWS[25:]), "./a.csv": as_csv(ROWS[:25]), "._a": "x"}),
    "xz": lzma.compress(CLEAN.encode()),
    "zip of two": zipped(
        {"a.csv": as_csv(ROWS[:25]), "b.csv": as_csv(ROWS[25:]), "__MACOSX/._a": "x", "README": "y"}
    ),
    "parquet": parquet(),
    "zipped parquet": zipped({"a.parquet": parquet()}),
    "json lines": FRAME.write_ndjson(),
    "json lines with a comment": "// March\n" + FRAME.write_ndjson(),
    "workbook": workbook(),
    "workbook with a far cell": workbook(stray="XFD1048576"),
    "workbook of two sheets": workbook(cut=20),
    "arff": arff(),
    "arff with comments": arff().replace("'scan'\n", "'scan' % it's 5\n% a, b, c, d, e\n"),
    "arff with weights": arff().replace("'scan'\n", "'scan', {2.5}\n"),
    "arff with both quotes": arff().replace("'scan'\n", '"scan"\n'),
    "header in the middle": "".join([*LINES[1:30], LINES[0], *LINES[30:]]),
    "header at the end": "".join([*LINES[1:], LINES[0]]),
    "header again with a new name": inserted(LINES[0].replace("duration", "seconds")),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_reads_as_the_clean_table(tmp_path, form):
    path = saved(tmp_path, FORMS[form])
    records = load_dataset(path, "attack").train
    assert_frame_equal(records.X, FEATURES, rel_tol=1e-14, abs_tol=0)
    assert records.y.to_list() == FRAME["label"].to_list()
    assert_frame_equal(detected(path), records.X, check_exact=True)


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(files, "CHUNK_BYTES", 1000)


@pytest.mark.parametrize("form", ["crlf", "utf-16", "empty rows", "repeated header", "json lines"])
def test_the_cuts_between_blocks_change_nothing(tmp_path, small_blocks, form):
    assert_frame_equal(detected(saved(tmp_path, FORMS[form])), FEATURES)


def test_quoted_line_breaks_survive_the_cuts(tmp_path, small_blocks):
    rows = [[*row, 'one,\n"two"\nthree'] for row in ROWS]
    assert_frame_equal(detected(saved(tmp_path, as_csv(rows, [*HEADER, "note"]))), FEATURES)


WESTERN = ["Überprüfung der Größe", "café", "µs", "temp °C", "£5", "user\u2019s", "§ 3", "½", "9 €"]
SAVED_WORDS = [
    *(("cp1252", word) for word in WESTERN),
    ("utf-8", "łącze"),
    ("utf-8", "£5"),
    ("cp1250", "łącze"),
    ("cp1251", "сканирование портов"),
    ("cp1253", "επίθεση"),
    ("koi8_r", "сканирование портов"),
    ("mac_roman", "Größe"),
    ("shift_jis", "ポートスキャン攻撃"),
    ("gbk", "端口扫描攻击"),
]


@pytest.mark.parametrize(("encoding", "word"), SAVED_WORDS)
def test_a_label_reads_as_it_was_saved(tmp_path, encoding, word):
    rows = [[i / 8, ("normal", word)[i % 2]] for i in range(400)]
    path = saved(tmp_path, as_csv(rows, ["size", "label"]).encode(encoding))
    assert set(load_dataset(path, "attack").train.y) == {"normal", word}


@pytest.mark.parametrize(("encoding", "word"), SAVED_WORDS)
@pytest.mark.parametrize("chunk", [1000, files.CHUNK_BYTES])
def test_the_first_accent_may_come_late(tmp_path, monkeypatch, encoding, word, chunk):
    monkeypatch.setattr(files, "CHUNK_BYTES", chunk)
    rows = [[0.5, "normal"]] * (min(chunk, 10_000) * 3) + [[1.5, word]]
    path = saved(tmp_path, as_csv(rows, ["size", "label"]).encode(encoding))
    assert load_dataset(path, "attack").train.y[-1] == word


def test_words_among_numbers_count(tmp_path):
    ports = [("https", "telnet")[i % 2] if i % 6 == 0 or i == 1 else i * i % 97 for i in range(60)]
    for cells_ in (ports, ["ssh"] * 20 + ports[20:]):
        path = saved(tmp_path, as_csv(zip(cells_, FRAME["label"], strict=True), ["port", "label"]))
        X = load_dataset(path).train.X
        assert X.columns == ["port (numbers)", "port (words)"]
        assert X.rows() == [(None, c) if isinstance(c, str) else (c, "(a number)") for c in cells_]
        for like in (X, X[:, :1], X[:, 1:]):
            assert_frame_equal(detected(path, like), like)


@pytest.mark.parametrize("note", ["垢吏按揽", "\x1b[31mred\x1b[0m", "é; charset=windows-1251"])
def test_odd_cells_do_not_garble_utf8(tmp_path, note):
    path = saved(tmp_path, as_csv([[*row, note] for row in ROWS], [*HEADER, "note"]))
    assert_frame_equal(load_dataset(path).train.X, FEATURES.with_columns(note=pl.lit(note)))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("op,a,b\nmin,inf,NaN\nmax,1,2\nmean,3,4\n", [float("inf"), 1, 3]),
        ("op,a,b\nmax,1,2\nsum,3,4\nsum,5,6\n", [1, 3, 5]),
        ("a\n1.500\n12.250\n", [1.5, 12.25]),
    ],
    ids=["like units", "like totals", "one column"],
)
def test_odd_records_are_records(tmp_path, content, values):
    assert detected(saved(tmp_path, content), pl.DataFrame({"a": [0.0]}))["a"].to_list() == values


def test_a_header_may_be_mostly_numbers(tmp_path):
    path = saved(tmp_path, as_csv(header=["80", "443", "53", "22", "verdict"]))
    assert load_dataset(path).train.X.rows() == FEATURES.rows()


def test_another_coding_of_a_category_is_refused(tmp_path, caplog):
    with pytest.raises(InputError, match="numbers such as 6 in the column 'proto'"):
        detected(saved(tmp_path, FRAME.with_columns(proto=6).write_csv()))
    detected(saved(tmp_path, FRAME.with_columns(proto=pl.lit("gre")).write_csv()))
    assert "'proto' has values such as 'gre', and none that training saw" in caplog.text


def test_detection_matches_names_and_categories_in_any_spelling(tmp_path):
    shouted = as_csv([row[-2::-1] for row in ROWS], [f" {name} " for name in HEADER[-2::-1]])
    assert_frame_equal(detected(saved(tmp_path, shouted.upper())), FEATURES)


@pytest.mark.parametrize("line", ["1,2\n", "1,2,tcp,true,scan,7\n", '1,2,"tcp,true\n', "cut off\n"])
def test_a_bad_record_keeps_its_row_and_is_reported(tmp_path, caplog, line):
    path = saved(tmp_path, inserted(line))
    rows = detected(path)
    assert rows.row(19) == (None,) * 4
    assert_frame_equal(pl.concat([rows[:19], rows[20:]]), FEATURES)
    assert "1 record(s) do not have the table's 5 fields, the first on line 21" in caplog.text
    assert_frame_equal(load_dataset(path).train.X, FEATURES)


@pytest.mark.parametrize("block", [1000, files.CHUNK_BYTES])
@pytest.mark.parametrize("closed_at", [6, 50])
def test_stray_quotes_swallow_no_records(tmp_path, monkeypatch, block, closed_at):
    monkeypatch.setattr(files, "CHUNK_BYTES", block)
    notes = {0: "note", 5: '"a', closed_at: 'b"'}
    text = "".join(f"{notes.get(at, 'c')},{line}" for at, line in enumerate(LINES))
    assert_frame_equal(detected(saved(tmp_path, text)), FEATURES)


def test_a_short_and_a_long_record_do_not_hide_each_other(tmp_path):
    path = saved(tmp_path, inserted("1,2,tcp,true\n1,2,tcp,true,scan,7\n"))
    assert detected(path, FEATURES[["duration"]])["duration"].null_count() == 2


def test_a_bad_json_line_keeps_its_row(tmp_path, caplog):
    lines = FRAME.write_ndjson().splitlines()
    rows = detected(saved(tmp_path, "\n".join([*lines[:5], lines[5][:20], *lines[6:]])))
    assert rows.row(5) == (None,) * 4
    assert_frame_equal(rows[6:], FEATURES[6:])
    assert "line 6" in caplog.text


def test_nested_fields_become_columns(tmp_path):
    nested = FRAME.select("label", flow=pl.struct("duration", "proto"))
    features = load_dataset(saved(tmp_path, nested.write_ndjson())).train.X
    assert features.columns == ["flow.duration", "flow.proto"]


def test_a_stray_word_is_missing_and_reported(tmp_path, caplog):
    features = load_dataset(saved(tmp_path, inserted("oops,2,tcp,true,scan\n"))).train.X
    assert features["duration"].dtype == pl.Float64
    assert features["duration"].is_null().arg_true().to_list() == [19]
    assert "'oops' in record 20" in caplog.text


@pytest.mark.parametrize(
    ("early", "late", "kinds"), [("7", "ftp", [pl.String]), ("x", "7", [pl.Float64, pl.String])]
)
def test_all_records_decide_a_column_kind(tmp_path, early, late, kinds):
    rows = [[early if i < 2000 else late, ("normal", "scan")[i % 2]] for i in range(12_000)]
    features = load_dataset(saved(tmp_path, as_csv(rows, ["service", "label"]))).train.X
    assert features.dtypes == kinds


def test_a_table_may_be_wider_than_it_is_long(tmp_path):
    rows = [[*(i + j / 2 for j in range(1100)), label] for i, label in enumerate("010")]
    path = saved(tmp_path, as_csv(rows, [*(f"x{j}" for j in range(1100)), "label"]))
    assert load_dataset(path).train.X.shape == (3, 1100)


@pytest.mark.parametrize(
    ("cell", "decimal", "number"),
    [
        ("  2.1 M", ".", 2.1e6),
        ("0x000b", ".", 11),
        ("Infinity", ".", float("inf")),
        ("45%", ".", 0.45),
        ("(12)", ".", -12),
        ("1,234", ".", 1234),
        ("1,234", ",", 1.234),
        ("1.234", ",", 1234),
        ("0.125", ",", 0.125),
        ("1\xa0234,5", ",", 1234.5),
        ("192.168.100.149", ",", None),
        ("NaN", ".", None),
    ],
)
def test_spellings_of_numbers(cell, decimal, number):
    assert cells.numbers(pl.Series([cell]), decimal)[0].to_list() == [number]


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=5))
def test_any_number_comes_back_from_either_decimal_mark(values):
    for mark in ".,":
        written = pl.Series([f" {value!r} ".replace(".", mark) for value in values])
        assert cells.numbers(written, mark)[0].to_list() == values


REFUSED = {
    "is empty": b"",
    "no records with a label": LINES[0],
    "decimals or thousands": "bytes;label\n1,234;normal\n2,345;scan\n",
    "cannot be read": gzip.compress(CLEAN.encode())[:-40],
    "damaged Parquet": parquet()[:-40],
    "not a table": bytes(range(256)) * 9 + b"\x81",
    "sparse ARFF": "@relation r\n@attribute a real\n@data\n{0 1}\n",
    "JSON array": FRAME.write_json(),
    "the limit is 20,000": "1," * 20_001 + "normal\n",
    "line of more than 4 MB": b"a" * (5 << 20),
    "holds no data files": zipped({"README.md": "x"}),
    "header on line 21, with its columns in another order": inserted(as_csv([], HEADER[::-1])),
    "damaged workbook": zipped({"xl/workbook.xml": "<"}),
    "Mend those lines": CLEAN + CLEAN[len(LINES[0]) :] + "1,2\n" * 150,
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_cannot_be_read_is_refused_by_name(tmp_path, message):
    with pytest.raises(InputError, match=f"(?s)(?=.*odd-file).*{message}"):
        load_dataset(saved(tmp_path, REFUSED[message], "odd-file"))


@pytest.mark.parametrize("pack", [gzip.compress, lambda data: zipped({"a.csv": data})])
def test_a_file_that_unpacks_too_far_is_refused(tmp_path, monkeypatch, pack):
    monkeypatch.setattr(files, "SMALL_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to more than"):
        load_dataset(saved(tmp_path, pack(b"\n" * 3_000_000)))


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_TEXT_BYTES"])
def test_a_huge_workbook_is_refused(tmp_path, monkeypatch, limit):
    monkeypatch.setattr(f"swarmids.tables.formats.workbook.{limit}", 100)
    with pytest.raises(InputError, match=r"the limit\. Save it as CSV"):
        load_dataset(saved(tmp_path, FORMS["workbook"]))


@pytest.mark.parametrize("stray", ["J3000", "XFD1048576"], ids=["whole", "streamed"])
def test_both_readers_of_workbooks_give_the_same_cells(tmp_path, stray):
    with xlsxwriter.Workbook(path := tmp_path / "cells.xlsx") as book:
        sheet = book.add_worksheet()
        for at, row in enumerate([[7, "note", "label"], [1 / 3, 'a,\n"b"', 0], [1e-12, 80, 1]]):
            sheet.write_row(at, 0, row)
        sheet.write(stray, "x")
    records = load_dataset(path).train
    assert records.X.columns[0] == "7" and records.y.to_list() == ["normal", "attack"]
    assert records.X["7"].to_list() == pytest.approx([1 / 3, 1e-12], rel=1e-14, abs=0)


def test_a_workbook_that_repeats_a_long_text_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr("swarmids.tables.formats.workbook.MAX_BYTES", 200_000)
    with xlsxwriter.Workbook(path := tmp_path / "long.xlsx") as book:
        book.add_worksheet().write_column(0, 0, ["x" * 30_000] * 100)
    with pytest.raises(InputError, match="too large to read as a workbook"):
        load_dataset(path)


def test_a_parquet_column_of_an_extension_type_is_read(tmp_path):
    import pyarrow as pa
    from pyarrow.parquet import write_table

    ids = pa.array([bytes([row, 255]) * 8 for row in range(len(FRAME))], pa.uuid())
    write_table(FRAME.to_arrow().append_column("key", ids), tmp_path / "table.parquet")
    assert_frame_equal(load_dataset(tmp_path / "table.parquet").train.X, FEATURES)


def test_no_folder_is_passed_over_for_its_name(tmp_path):
    data = ["in/license-server/a.csv", "in/license_log.csv", "in/readme/b.csv", "out/c.csv"]
    for name in [*data, "in/LICENSE", "in/readme/README.txt", "in/.git/config"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "in/to").symlink_to(tmp_path / "out")
    (tmp_path / "out/back").symlink_to(tmp_path / "in")
    found = files.list_files(tmp_path / "in")
    assert [path.resolve() for path in found] == [tmp_path / name for name in data]


def test_a_missing_column_is_named(tmp_path):
    with pytest.raises(InputError, match="lacks columns that the model needs: proto"):
        detected(saved(tmp_path, FRAME.drop("proto").write_csv()))


def test_text_in_the_place_of_numbers_is_refused(tmp_path):
    with pytest.raises(InputError, match="'duration' held numbers in training"):
        detected(saved(tmp_path, FRAME.with_columns(duration="proto").write_csv()))


@pytest.mark.parametrize("read", [detected, lambda path: load_dataset(path).train.X])
def test_a_named_pipe_is_read(tmp_path, read):
    pipe = tmp_path / "pipe"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[FORMS["gzip"]], daemon=True).start()
    assert_frame_equal(read(pipe), FEATURES)


def test_standard_input_is_read(monkeypatch):
    stream = io.TextIOWrapper(io.BufferedReader(io.BytesIO(CLEAN.encode())))
    monkeypatch.setattr(sys, "stdin", stream)
    assert_frame_equal(detected("-"), FEATURES)


def test_the_readers_import_nothing_heavy():
    code = "import sys, swarmids.sources.records; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"pooch", "openpyxl", "pyarrow", "chardet", "sklearn", "scipy", "numba"} & set(
        modules
    )


def test_numbers_with_units_do_not_become_categories_unnoticed(tmp_path, caplog):
    timed = FRAME.with_columns(duration=pl.format("{} ms", "duration"))
    load_dataset(saved(tmp_path, timed.write_csv()))
    assert "'duration' is read as categories" in caplog.text


def test_the_command_gives_equal_scores_for_a_table_that_excel_saved(tmp_path, swarmids):
    excel = "Traffic in March\n\n" + as_csv(GERMAN, delimiter=";").upper()
    paths = [saved(tmp_path, CLEAN, "clean"), saved(tmp_path, excel.encode("utf-16"), "excel")]
    verdicts = []
    for trained, run in (paths, paths[::-1]):
        swarmids("train", trained, "--evaluations", 20, "--out", tmp_path / "model")
        verdicts.append(swarmids("detect", tmp_path / "model", run, "--format", "csv").stdout)
    assert verdicts[0] == verdicts[1]
    assert len(verdicts[0].splitlines()) == len(ROWS) + 1
