"""Labels, leaks and samples in tables of no known layout."""

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids import InputError, load_dataset
from swarmids.sources.records import stream_records
from swarmids.tables.encoding import learn_columns
from swarmids.tables.formats import files
from swarmids.tables.inspection import inspect_dataset
from swarmids.tables.layouts import layout
from swarmids.tables.reading import leaks, sample
from swarmids.traffic.simulator import write_demo_log
from tests.tables.samples import FEATURES, FRAME, saved

LABEL = FRAME["label"]
IS_ATTACK = LABEL != "normal"
BINARY = ["attack" if attack else "normal" for attack in IS_ATTACK]
N = len(FRAME)
RNG = np.random.default_rng(0)


def table(folder, name="table", **columns):
    return saved(folder, FEATURES.with_columns(**columns).write_csv(), name)


def two_words(attack, normal):
    return pl.Series([attack if flag else normal for flag in IS_ATTACK])


@pytest.mark.parametrize(
    ("name", "attack", "normal"),
    [
        ("Class", "anomaly", "BENIGN"),
        ("is_attack", "1.0", "0.0"),
        ("y", "1.000000000000000000e+00", "0.000000000000000000e+00"),
        ("target", "True", "False"),
        ("verdict", "dos", "Normal"),
        ("answer", "malicious", "benign"),
    ],
)
def test_an_evident_label_is_found(tmp_path, name, attack, normal):
    records = load_dataset(table(tmp_path, **{name: two_words(attack, normal)})).train
    assert records.y.to_list() == BINARY
    assert (records.options.label, records.X.columns) == (name, FEATURES.columns)


def test_a_label_that_is_not_evident_is_asked_for(tmp_path):
    path = table(tmp_path, priority=two_words("high", "normal"))
    with pytest.raises(InputError, match=r"--label.*duration"):
        load_dataset(path)
    assert load_dataset(path, label="PRIORITY").train.y.to_list() == BINARY
    assert load_dataset(path, label="5").train.y.to_list() == BINARY


@pytest.mark.parametrize("option", ["label", "normal", "ignore", "keep"])
def test_an_unknown_name_is_refused_with_the_choices(tmp_path, option):
    with pytest.raises(InputError, match=f"'nope'.*--{option} one of"):
        load_dataset(table(tmp_path, label=LABEL), **{option: "nope"})


@pytest.mark.parametrize(
    ("name", "attack", "normal"), [("label", "bad", "good"), ("is_normal", "0", "1")]
)
def test_without_a_normal_class_the_classes_keep_their_names(tmp_path, name, attack, normal):
    path = table(tmp_path, **{name: two_words(attack, normal)})
    records = load_dataset(path, label=name).train
    assert (records.target, set(records.y)) == ("attack", {attack, normal})
    assert load_dataset(path, label=name, normal=normal).train.y.to_list() == BINARY


@pytest.mark.parametrize("name", ["attack_type", "type", "what"])
def test_a_second_column_names_the_attacks(tmp_path, name):
    path = table(tmp_path, label=IS_ATTACK.cast(int), **{name: LABEL})
    records = load_dataset(path, "category").train
    assert records.y.to_list() == records.labels["attack"].to_list() == LABEL.to_list()
    assert records.excluded == {name: layout.SECOND_LABEL}


def test_a_label_whose_zero_is_the_attack_is_not_read_backwards(tmp_path):
    path = table(tmp_path, label=(~IS_ATTACK).cast(int), attack_type=LABEL)
    with pytest.raises(InputError, match="Give --normal 1"):
        load_dataset(path)
    assert load_dataset(path, "attack", normal=1).train.y.to_list() == LABEL.to_list()


def test_records_without_a_label_are_skipped_aloud(tmp_path, caplog):
    path = table(tmp_path, label=LABEL.clone().scatter([3, 4, 5], [None, "?", "Unknown"]))
    assert len(load_dataset(path).train) == N - 3
    assert "3 record(s) have no label" in caplog.text


def test_test_records_may_label_themselves_another_way(tmp_path):
    train = table(tmp_path, "train", state=LABEL.replace("normal", "ok"))
    test = table(tmp_path, "test", Class=LABEL.replace("normal", "benign").str.to_uppercase())
    data = load_dataset(train, "attack", label="state", normal="OK", test=test)
    assert data.test.y.to_list() == LABEL.to_list()
    flags = table(tmp_path, "flags", label=IS_ATTACK.cast(int))
    (block,) = stream_records([flags], learn_columns(FEATURES), data.train.options)
    assert (block.y != "normal").to_list() == IS_ATTACK.to_list()


STAGED = (IS_ATTACK.to_numpy() + RNG.random(N)) * 1000  # the attacks came last
LEAKS = {
    "Unnamed: 0": (RNG.permutation(10 * N)[:N], layout.ROW_NUMBER),
    "counter": (np.arange(N) + 500, layout.ROW_NUMBER),
    "shuffled": (RNG.permutation(N), layout.ROW_NUMBER),
    "Flow ID": (RNG.integers(5, size=N), layout.IDENTIFIER),
    "token": ([f"C{n:x}z" for n in RNG.integers(1 << 40, size=N)], layout.IDENTIFIER),
    "srcIP": (RNG.integers(1 << 32, size=N), layout.ADDRESS),
    "peer": ([f"10.0.0.{n}" for n in RNG.integers(4, size=N)], layout.ADDRESS),
    "peer6": ([f"fe80::{n}" for n in RNG.integers(4, size=N)], layout.ADDRESS),
    "id.orig_p": (RNG.integers(65536, size=N), layout.SOURCE_PORT),
    "seen": ([f"0{n}/07/2017 3:30" for n in RNG.integers(1, 4, size=N)], layout.TIMESTAMP),
    "at": (1.7e12 + RNG.integers(10**8, size=N), layout.TIMESTAMP),
    "time": (RNG.random(N).cumsum(), layout.TIMESTAMP),
    "code": (LABEL.replace_strict({"normal": 7, "scan": 3, "flood": 5}), layout.SECOND_LABEL),
    "colour": (two_words("red", "green"), layout.SECOND_LABEL),
    "y_multi": (IS_ATTACK.to_numpy() * RNG.integers(1, 4, size=N), layout.SECOND_LABEL),
    "NAT Source Port": (RNG.integers(32768, 61000, size=N), layout.SOURCE_PORT),
    "src_ip_int": (3_232_235_520 + RNG.integers(9, size=N), layout.ADDRESS),
    "dip": (RNG.integers(9, size=N), layout.ADDRESS),
    "reply_ms": ((1.7e12 + RNG.integers(10**8, size=N)) * (np.arange(N) % 3 > 0), layout.TIMESTAMP),
    "stamp": (20_240_101_000_000 + RNG.integers(235_959, size=N), layout.TIMESTAMP),
    "t": (np.tile(RNG.random(N // 2).cumsum(), 2), layout.TIMESTAMP),
    "seq": (RNG.integers(1, 9, size=N).cumsum(), layout.ROW_NUMBER),
    "Time": (STAGED * 0.37, layout.TIMESTAMP),
    "rel_time_s": (RNG.random(N) * 3000, layout.TIMESTAMP),
    "pkt_no": (RNG.permutation(1000 * N)[:N], layout.ROW_NUMBER),
    "hour": (8 + IS_ATTACK.to_numpy() * 4 + RNG.integers(4, size=N), layout.TIMESTAMP),
    "in step with Time": (STAGED * 11.5 + 3, layout.TIMESTAMP),
    "drawn": (RNG.permutation(N + 40)[:N], layout.ROW_NUMBER),
    "origin": (RNG.choice(["monday.pcap", "friday.pcap"], N), leaks.FILE_NAME),
}
REAL_FEATURES = {
    "dst_port": RNG.choice([22, 80, 443], N),
    "Idle Mean": RNG.random(N) * 1e8,
    "Flow IAT Max": RNG.integers(10**8, size=N),
    "response_time": RNG.random(N),
    "elapsed_ms": RNG.lognormal(0, 2, N),
    "weekday": RNG.integers(7, size=N),
    "class_of_service": RNG.integers(2, size=N),
    "root_shell": IS_ATTACK.to_numpy() * RNG.integers(2, size=N),
    "sequence_base": RNG.integers(1 << 32, size=N),
    "dst_host_count": RNG.integers(256, size=N),
    "vlan_id": RNG.integers(3, size=N),
    "predictive": IS_ATTACK.to_numpy() * 10 + RNG.random(N),
    "failed_logins": IS_ATTACK.to_numpy() * RNG.integers(1, 5, size=N),
    "type": RNG.choice(["query", "reply"], N),
    "constant": np.zeros(N),
    "link_speed": np.full(N, 1e9),
    "n_labels": RNG.integers(1, 6, size=N),
    "same_src_port_rate": RNG.random(N),
    **{flag: RNG.integers(2, size=N) for flag in ("SIP", "local", "has_timestamp", "up_to_date")},
    # These tell the classes apart without a fault, and are measurements all the same.
    "window": np.where(IS_ATTACK, 1024, 65535),
    "server_port": np.where(IS_ATTACK, 22, 443),
    "protocol": two_words("icmp", "tcp"),
    "sent_bytes": 100 + np.arange(N),
}


@pytest.fixture
def leaky(tmp_path):
    columns = {name: values for name, (values, _) in LEAKS.items()} | REAL_FEATURES
    return table(tmp_path, label=LABEL, **{name: pl.Series(v) for name, v in columns.items()})


def test_leaks_are_left_out_and_real_features_stay(leaky):
    records = load_dataset(leaky).train
    assert records.excluded == {name: reason for name, (_, reason) in LEAKS.items()}
    assert records.X.columns == [*FEATURES.columns, *REAL_FEATURES]


@pytest.mark.parametrize(
    "names",
    [
        {"normal": "attack_cat_Normal", "scan": "attack_cat_A", "flood": "attack_cat_B"},
        {"flood": "label=B"},
        {"normal": "type_normal", "scan": "type_a"},
        {"scan": "PortScan"},
        {"scan": "v1", "flood": "v2"},
    ],
    ids=str,
)
@pytest.mark.parametrize(("on", "off"), [(1, 0), (1.7, -0.4), ("yes", "no")])
def test_a_label_spread_over_indicators_is_left_out(tmp_path, names, on, off):
    flags = {names[c]: pl.Series([on if label == c else off for label in LABEL]) for c in names}
    records = load_dataset(table(tmp_path, label=IS_ATTACK, **flags)).train
    assert records.excluded == dict.fromkeys(flags, layout.SECOND_LABEL)


def test_test_labels_that_cannot_be_told_are_refused(tmp_path):
    train, test = table(tmp_path, label=LABEL), table(tmp_path, "test", label=two_words("x", "ok"))
    with pytest.raises(InputError, match=r"'ok'.*--normal"):
        load_dataset(train, test=test)
    assert set(load_dataset(train, test=test, normal="none").test.y) == {"attack"}


def test_what_rises_through_a_file_is_a_clock_under_any_name(tmp_path):
    frame = pl.DataFrame({"Uhr": RNG.random(200).cumsum(), "x": RNG.random(200), "y": [0, 1] * 100})
    assert list(load_dataset(saved(tmp_path, frame.write_csv())).train.excluded) == ["Uhr"]


def test_keep_and_ignore_override(leaky):
    records = load_dataset(leaky, keep=["flow_id", "colour"], ignore="DURATION").train
    assert {"Flow ID", "colour"} <= set(records.X.columns)
    assert "--ignore" in records.excluded["duration"]


def test_a_folder_is_matched_by_name_and_a_column_of_one_file_is_left_out(tmp_path):
    saved(tmp_path, FRAME[:30].with_columns(extra=1.5).write_csv(), "a.csv")
    FRAME[30:, ::-1].rename(str.title).write_parquet(tmp_path / "b.parquet")
    saved(tmp_path, "Notes on these files", "README.txt")
    records = load_dataset(tmp_path).train
    assert_frame_equal(records.X, FEATURES)
    assert "b.parquet" in records.excluded["extra"]
    assert records.labels["file"].n_unique() == 2


def test_a_sample_keeps_rare_classes_whatever_the_blocks(tmp_path, monkeypatch, caplog):
    labels = np.where(np.arange(5000) % 500 == 499, "rare", ["normal", "flood"] * 2500)
    frame = pl.DataFrame({"n": np.arange(5000), "x": RNG.random(5000), "label": labels})
    path = saved(tmp_path, frame.write_csv())
    monkeypatch.setattr(sample, "MAX_CELLS", 4000)
    data = load_dataset(path, "attack", test=path)
    assert (len(data.train), data.train.sampled_from) == (400, 5000)
    assert (data.train.y == "rare").sum() == 10
    assert data.train.excluded == {"n": layout.ROW_NUMBER}
    assert data.test.sampled_from == 5000
    assert "keeps every rare class" in caplog.text
    assert "swarmids evaluate" in caplog.text
    monkeypatch.setattr(files, "CHUNK_BYTES", 9000)
    assert_frame_equal(load_dataset(path).train.X, data.train.X)


def test_inspection_counts_duplicates_conflicts_and_overlap(tmp_path):
    train = saved(tmp_path, "x,label\n1,normal\n1,normal\n2,normal\n2,scan\n3,scan\n", "train")
    test = saved(tmp_path, "x,label\n3,scan\n4,worm\n", "test")
    found = inspect_dataset(load_dataset(train, test=test))
    assert (found["rows"], found["duplicates"], found["conflicting"]) == (5, 2, 2)
    assert (found["classes"], found["features"]) == ({"normal": 3, "attack": 2}, {"x": "number"})
    assert (found["test"]["overlap"], found["test"]["unseen_attacks"]) == (1, {"worm": 1})


def test_inspection_names_the_feature_that_nearly_is_the_label(tmp_path):
    label = RNG.random(2000) < 0.1
    frame = pl.DataFrame({"noise": RNG.random(2000), "ttl": label + RNG.random(2000), "y": label})
    found = inspect_dataset(load_dataset(saved(tmp_path, frame.write_csv())))
    assert list(found["giveaways"]) == ["ttl"]


def test_a_sensors_folder_gives_its_flows_alone(tmp_path):
    write_demo_log(tmp_path / "conn.log", 0)
    saved(tmp_path, "#separator \\x09\n#fields\tts\tquery\n1\texample.org\n", "dns.log")
    assert load_dataset(tmp_path).train.layout == "flows"
    with pytest.raises(InputError, match="files of one kind"):
        load_dataset([tmp_path / "conn.log", table(tmp_path, label=LABEL)])


def test_scaled_clocks_and_indicators_with_empty_cells_are_left_out(tmp_path):
    rng = np.random.default_rng(0)
    kind, clock = np.sort(rng.choice(["normal", "dos", "scan"], 400)), rng.random(400).cumsum()
    leaks = {
        "pkt_no": np.arange(400) / 400,
        "Timestamp_scaled": clock / 200,
        "sysUpTime": clock * 1000 // 1,
        "FIRST_SWITCHED": clock * 900 // 1,
        **{f"c{i}": np.where(kind == name, "x", "") for i, name in enumerate(["dos", "scan"])},
    }
    kept = {"size": rng.normal(size=400), "conn_num": rng.normal(size=400)}
    table = pl.DataFrame(kept | leaks | {"label": kind}).sample(400, shuffle=True, seed=0)
    table.write_csv(tmp_path / "table.csv")
    assert load_dataset(tmp_path / "table.csv").train.X.columns == list(kept)
