"""One reading of labels, for tables and flow logs alike."""

import polars as pl
import pytest

from swarmids import InputError, load_dataset
from swarmids.tables.labels import LabelRule
from tests.flow_logs import HEADER, row
from tests.tables.samples import saved

NORMAL = ["normal.", " BENIGN", "Legitimate", "0", "0.0", "False", "no", "BenignTraffic"]
NORMAL += ["flow=From-Normal-V42-Grill", "non-attack", "NotMalicious", "nonattack", "No Attack"]
ATTACKS = ["attack", "1", "True", "Abnormal", "not-normal", "NON_BENIGN", "nonbenign", "neptune"]
ATTACKS += ["flow=From-Botnet-V42-IRC-Not-Encrypted", "unknown attack", "Normalizer", "-1"]
ATTACKS += ["unknown_dos", "Port Scan (unknown)", "UnknownTrojan"]
NO_LABEL = ["<NA>", "unlabeled", "background"]
NO_LABEL += ["No Label", "NeedManualLabel", "Unknown", "flow=To-Background-UDP", "?", "-", "TBD"]
NO_LABEL += ["not labelled", "N/A", "None", "#REF!", "(empty)", "???"]
NO_LABEL += ["n.a.", "to be labelled", "label missing", "Not Applicable", "no_label_yet", "UNK"]
NORMAL += ["attack-free", "b'0'"]
MEANINGS = dict.fromkeys(NORMAL, True) | dict.fromkeys(ATTACKS, False) | dict.fromkeys(NO_LABEL)


def as_table(folder, labels):
    return saved(folder, pl.DataFrame({"bytes": 1.5, "label": labels}).write_csv())


def as_flow_log(folder, labels):
    rows = (f"{row(at).rstrip()}\t{label}\n" for at, label in enumerate(labels))
    return saved(folder, f"{HEADER.rstrip()}\tlabel\n{''.join(rows)}", "conn.log")


def test_each_value_has_one_meaning():
    assert {value: LabelRule().is_normal(value) for value in MEANINGS} == MEANINGS


@pytest.mark.parametrize("write", [as_table, as_flow_log])
def test_tables_and_flow_logs_agree(tmp_path, write):
    classes = load_dataset(write(tmp_path, list(MEANINGS))).train.y.to_list()
    assert classes == ["normal"] * len(NORMAL) + ["attack"] * len(ATTACKS)


@pytest.mark.parametrize(
    ("normal", "column", "expected"),
    [
        (1, "", [False, True, True, False, None]),
        (2, "", [False, False, False, True, None]),
        (None, "is_normal", [False, False, False, False, None]),
        (None, "attack_type", [True, False, False, False, True]),
        ("None", "", [True, False, False, False, True]),
    ],
)
def test_the_users_word_and_the_columns_name_decide(normal, column, expected):
    labels = pl.Series(["0", "1", "true", "2", "none"])
    assert LabelRule(normal, column).marks(labels).to_list() == expected


def test_what_cannot_be_told_is_refused(tmp_path):
    with pytest.raises(InputError, match="both normal and attack"):
        LabelRule().is_normal("From_benign-To_malicious")
    path = as_flow_log(tmp_path, ["green", "red"])
    with pytest.raises(InputError, match=r"'green', 'red'.*--normal"):
        load_dataset(path)
    assert load_dataset(path, normal="Green").train.y.to_list() == ["normal", "attack"]
    assert len(load_dataset(as_flow_log(tmp_path, ["Malicious", "PortScan"])).train) == 2


@pytest.mark.parametrize("write", [as_table, as_flow_log])
@pytest.mark.parametrize("labels", [["ok", "scan"], ["benign", "ok", "scan"]])
def test_a_mistyped_normal_label_is_refused(tmp_path, write, labels):
    path = write(tmp_path, labels * 3)
    assert load_dataset(path, normal="OK").train.y.to_list().count("attack") == 3
    with pytest.raises(InputError, match=r"has the label 'okk'\. Give --normal one of: .*ok, scan"):
        load_dataset(path, normal="okk")
