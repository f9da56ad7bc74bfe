import tomllib
from collections import Counter
from ipaddress import ip_address

import polars as pl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from swarmids.support.errors import InputError
from swarmids.traffic.incidents.allow import AllowList
from swarmids.traffic.outputs.allow_rule import rule_for
from tests.findings import HOSTILE, finding


def rows(*flows):
    def halves(address):
        return divmod(int(ip_address(address if ":" in address else f"::ffff:{address}")), 2**64)

    schema = dict.fromkeys(["src_high", "src_low", "dst_high", "dst_low"], pl.UInt64)
    schema |= {"dst_port": pl.Int32, "class": pl.String, "name": pl.String, "order": pl.Int64}
    values = [(*halves(src), *halves(dst), *rest, i) for i, (src, dst, *rest) in enumerate(flows)]
    return pl.DataFrame(values, schema, orient="row")


FLAGGED = rows(
    ("10.0.0.5", "192.0.2.1", 443, "beacon", "cdn.example.net"),
    ("192.0.2.1", "10.0.0.200", 22, "port-scan", None),
    ("2001:db8::1", "::a00:5", 8050, "beacon", "badexample.net"),
    ("fe80::1", "a00:5::", 80, "port-scan", "xn--bcher-kva.example"),
)


def allow_list(path, text, classes=("beacon", "port-scan")):
    (path / "allow.toml").write_text(text, encoding="utf-8")
    return AllowList(path / "allow.toml", classes)


@pytest.mark.parametrize(
    ("rule", "silenced"),
    [
        ('network = "10.0.0.0/24"', [0, 1]),
        ('source = "10.0.0.5"', [0]),
        ('target = ["10.0.0.128/25", "192.0.2.1"]', [0, 1]),
        ('network = "2001:db8::/32"', [2]),
        ('network = "0.0.0.0/0"', [0, 1]),
        ('network = "::/0"', [2, 3]),
        ('source = "fe80::/10"', [3]),
        ('source = "::ffff:10.0.0.5"', [0]),
        ('domain = "example.net"', [0]),
        ('domain = "CDN.Example.net."', [0]),
        ('domain = ["*.example.net", "badexample.net"]', [0, 2]),
        ('domain = "bücher.example"', [3]),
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
    assert rules.silence(FLAGGED).nonzero()[0].tolist() == silenced
    rules.silence(FLAGGED)  # as a second analyzer would
    rules.count_batch()
    assert rules.silenced["ours"] == len(silenced)
    assert ("has expired" in caplog.text) == (not silenced)
    assert not len(rules.silence(FLAGGED.clear()))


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
        ('[[allow]]\nreason = "r"\ndomain = "https://example.net/"', "not a domain"),
        ('[[allow]]\nreason = "r"\ndomain = "."', "not a domain"),
        ('[[allow]]\nreason = "r"\nport = 1\nexpires = "01/02/2030"', "not a date"),
    ],
)
def test_faults_are_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        allow_list(tmp_path, text)


def test_a_changed_file_applies_unless_it_is_broken(tmp_path, caplog):
    rules = allow_list(tmp_path, "")
    assert not rules.silence(FLAGGED).any()
    for text in ('[[allow]]\nreason = "r"\nport = 22', "[[allow"):
        (tmp_path / "allow.toml").write_text(text)
        assert rules.silence(FLAGGED).tolist() == [False, True, False, False]
    assert "earlier rules stay" in caplog.text


MANY = Counter(f"198.51.100.{host}" for host in range(50))
PEERS = ["192.0.2.1", "192.0.2.2"]


@pytest.mark.parametrize(
    ("changes", "keys"),
    [
        ({}, {"source": "10.0.0.5", "domain": "example.net"}),
        ({"evidence": {}}, {"source": "10.0.0.5", "target": PEERS, "port": 443}),
        ({"evidence": {"domain": "*.net"}}, {"source": "10.0.0.5", "target": PEERS, "port": 443}),
        ({"kind": "port-scan"}, {"source": "10.0.0.5"}),
        ({"kind": "host-scan"}, {"source": "10.0.0.5", "port": 443}),
        ({"kind": "ping-sweep", "ports": Counter("0")}, {"source": "10.0.0.5"}),
        (
            {"kind": "flood", "role": "victim", "evidence": {}, "peers": MANY},
            {"target": "10.0.0.5", "port": 443},
        ),
    ],
)
def test_the_rule_for_a_finding_is_narrow(changes, keys):
    found = finding(**changes)
    (rule,) = tomllib.loads(rule_for(found))["allow"]
    assert rule.pop("reason")
    assert rule == {"class": found.kind, **keys}


@given(name=st.text(min_size=1), kind=st.text(min_size=1))
@example(name=HOSTILE, kind=HOSTILE)
@example(name='a"\\\U0001f41d#].example', kind='"\n[[allow]]\nreason = "r"\nport = "0-65535')
def test_the_rule_silences_its_finding_and_no_other_whatever_the_names(
    tmp_path_factory, name, kind
):
    text = rule_for(finding(kind=kind, evidence={"domain": [name]}))
    assert text.isascii()
    rules = allow_list(tmp_path_factory.mktemp("allow"), text, [kind])
    flows = rows(
        ("10.0.0.5", "192.0.2.1", 443, kind, f"www.{name}"),
        ("10.0.0.6", "192.0.2.1", 443, kind, f"www.{name}"),
        ("10.0.0.5", "192.0.2.9", 443, kind, None),
    )
    assert rules.silence(flows).tolist() == [True, False, False]
