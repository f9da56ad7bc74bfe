import polars as pl
import pytest

from swarmids.support.errors import InputError
from swarmids.traffic.allow import AllowList

FLAGGED = pl.DataFrame(
    [
        ("10.0.0.5", "192.0.2.1", 443, "beacon"),
        ("192.0.2.1", "10.0.0.200", 22, "port-scan"),
        ("2001:0db8:0:0:0:0:0:1", "::a00:5", 8050, "beacon"),
        ("no address", "a00:5::", 80, "port-scan"),
    ],
    ["src", "dst", "dst_port", "class"],
    orient="row",
)


def allow_list(path, text):
    (path / "allow.toml").write_text(text)
    return AllowList(path / "allow.toml", ("beacon", "port-scan"))


@pytest.mark.parametrize(
    ("rule", "silenced"),
    [
        ('network = "10.0.0.0/24"', [0, 1]),
        ('source = "10.0.0.5"', [0]),
        ('target = ["10.0.0.128/25", "192.0.2.1"]', [0, 1]),
        ('network = "2001:db8::/32"', [2]),
        ('network = "0.0.0.0/0"', [0, 1]),
        ('port = [22, "8000-8100"]', [1, 2]),
        ('Class = "Beacon"', [0, 2]),
        ('class = "beacon"\nport = 443', [0]),
        ("port = 443\nexpires = 2999-01-01", [0]),
        ('port = 443\nexpires = "2020-01-01"', []),
        ("port = 443\nexpires = 2020-01-01T10:00:00Z", []),
    ],
)
def test_rules(tmp_path, caplog, rule, silenced):
    rules = allow_list(tmp_path, f'[[allow]]\nreason = "ours"\n{rule}\n')
    assert rules.matches(FLAGGED).nonzero()[0].tolist() == silenced
    assert rules.silenced["ours"] == len(silenced)
    assert ("has expired" in caplog.text) == (not silenced)
    assert not len(rules.matches(FLAGGED.clear()))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("10.0.0.5 our scanner", "not TOML"),
        ("port = 1", "other than rules"),
        ("[[allow]]\nport = 1", "rule 1: It has no reason"),
        ('[[allow]]\nreason = "r"', "matches on nothing"),
        ('[[allow]]\nreason = "r"\nprot = 1', "Did you mean port"),
        ('[[allow]]\nreason = "r"\nport = "9-1"', "not a port"),
        ('[[allow]]\nreason = "r"\nsource = "10.0.0"', "not an address"),
        ('[[allow]]\nreason = "r"\nclass = "scan"', "Unknown class"),
        ('[[allow]]\nreason = "r"\nport = 1\nexpires = "01/02/2030"', "not a date"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        allow_list(tmp_path, text)


def test_a_changed_file_applies_unless_it_is_broken(tmp_path, caplog):
    rules = allow_list(tmp_path, "")
    assert not rules.matches(FLAGGED).any()
    for text in ('[[allow]]\nreason = "r"\nport = 22', "[[allow"):
        (tmp_path / "allow.toml").write_text(text)
        assert rules.matches(FLAGGED).tolist() == [False, True, False, False]
    assert "earlier rules stay" in caplog.text
