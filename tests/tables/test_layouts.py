"""The field's real files."""

import gzip

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from swarmids import InputError, load_dataset
from swarmids.sources.records import stream_records
from swarmids.tables.encoding import Column
from swarmids.tables.layouts.registry import LAYOUTS, column_key, column_keys, name_key
from swarmids.tables.records import ReadOptions
from tests.tables.samples import detected, saved

CIC_2017 = "cic-ids2017/cic_ids2017_multiclass.csv.gz"
CIC_2018 = "cic-ids2018/sample1000.csv"
CIC_CORRECTED = "cic-ids2017/corrected/Botnet_736.csv"
CIC_FLOWS = "cic-ids2017/Friday-DDos.LabelledFlows.first299.csv"
PORTMAP = "cic-ddos2019/portmap.sample.csv.gz"
UNSW = "unsw-nb15/UNSW_NB15_testing-set.csv"
UNSW_49 = "unsw-nb15/UNSW-NB15_1.first3000.csv"


def counts(labels):
    return dict(labels.value_counts().iter_rows())


@pytest.fixture(scope="module")
def kdd_lines(real):
    return real("nsl-kdd/KDDTest+.txt").read_text().splitlines()[:200]


@pytest.mark.parametrize("layout", LAYOUTS, ids=lambda layout: layout.name)
def test_each_spelling_belongs_to_one_column(layout):
    assert len(column_keys(layout.columns)) == len(layout.columns)
    for first, *others in (column.split("|") for column in layout.columns):
        assert {column_key(name) for name in (first, *others)} == {name_key(first)}


@pytest.mark.parametrize(
    ("file", "layout", "shape", "attacks", "excluded"),
    [
        ("nsl-kdd/KDDTest+.txt", "nsl-kdd", (22_544, 41), 12_833, 1),
        ("nsl-kdd/KDDTest+.arff", "nsl-kdd", (22_544, 41), 12_833, 0),
        (UNSW, "unsw-nb15", (82_332, 42), 45_332, 2),
        (UNSW_49, "unsw-nb15", (3000, 42), 98, 6),
        (CIC_2017, "cic-ids", (9971, 77), 5971, 1),
        (CIC_FLOWS, "cic-ids", (299, 78), 0, 6),
        (CIC_CORRECTED, "cic-ids", (736, 83), 736, 7),
        (CIC_2018, "cic-ids", (1000, 78), 279, 0),
        ("cidds-001/external-week1.excerpt.csv", "cidds-001", (28, 8), 12, 7),
        ("netflow-v2/NF-BoT-IoT-v2.first200.csv", "netflow-v2", (200, 39), 198, 6),
        ("bot-iot/bot_iot_sample.csv", "bot-iot", (999, 11), 999, 7),
        (PORTMAP, "cic-ddos2019", (2000, 78), 1000, 9),
    ],
)
def test_a_layout_is_known_by_content(
    real, tmp_path, caplog, file, layout, shape, attacks, excluded
):
    records = load_dataset(saved(tmp_path, real(file).read_bytes())).train
    assert (records.layout, records.X.shape, len(records.excluded)) == (layout, shape, excluded)
    assert (records.y == "attack").sum() == attacks
    assert not [entry for entry in caplog.records if entry.levelname == "WARNING"]


def test_kdd99_families_give_the_contests_totals(real):
    records = load_dataset(real("kdd99/corrected.gz"), "category").train
    totals = {"normal": 60_593, "probe": 4166, "dos": 229_853, "u2r": 228, "r2l": 16_189}
    assert (records.layout, counts(records.y)) == ("kdd99", totals)


def test_bot_iot_names_attacks_within_their_families(real):
    labels = load_dataset(real("bot-iot/bot_iot_sample.csv")).train.labels
    assert labels[:2, :2].rows() == [("DoS UDP", "DoS"), ("DDoS TCP", "DDoS")]


def test_both_days_of_cic_ddos_name_an_attack_alike(real, tmp_path):
    text = gzip.decompress(real(PORTMAP).read_bytes()).replace(b"Portmap", b"DrDoS_LDAP", 9)
    labels = load_dataset(saved(tmp_path, text.replace(b"Portmap", b"LDAP"))).train.labels
    assert set(labels[:, :2].rows()) == {("LDAP", "Reflection"), ("normal", "normal")}


def test_ciciot_is_labelled_by_its_files_names(real, tmp_path):
    text = real("ciciot2023/Backdoor_Malware.pcap.csv").read_bytes()
    for name in ("BenignTraffic2.pcap.csv", "DDoS-SYN_Flood11.pcap.csv", "XSS.csv"):
        saved(tmp_path, text, name)
    records = load_dataset(tmp_path, "category").train
    assert (records.layout, records.X.width) == ("ciciot2023", 39)
    assert counts(records.y) == {"normal": 300, "DDoS": 300, "Web": 300}
    with pytest.raises(InputError, match="no evident label"):
        load_dataset(saved(tmp_path, text, "monday.csv"))


def test_a_name_brings_its_test_split(real):
    real("nsl-kdd/KDDTrain+.txt"), real("nsl-kdd/KDDTest+.txt")
    data = load_dataset("nsl-kdd", "attack")
    assert (len(data.train), len(data.test)) == (125_973, 22_544)
    assert data.train.X.schema == data.test.X.schema
    assert (~data.test.y.is_in(data.train.y.unique().implode())).sum() == 3750


@pytest.mark.parametrize(
    ("name", "shape", "classes"),
    [
        ("iris", (150, 4), 3),
        ("glass", (214, 9), 6),
        ("cmc", (1473, 9), 3),
        ("zoo", (101, 16), 7),
        ("balance-scale", (625, 4), 3),
        ("ecoli", (336, 7), 8),
        ("lung-cancer", (32, 56), 3),
    ],
)
def test_the_uci_sets(real, name, shape, classes):
    real(f"uci/{name}.data")
    records = load_dataset(name).train
    assert (records.X.shape, records.y.n_unique(), records.target) == (shape, classes, "attack")
    assert set(records.X.dtypes) == {pl.Float64}


@pytest.mark.parametrize("fields", [41, 42, 43])
@pytest.mark.parametrize("german", [False, True])
def test_kdd_records_need_no_header_label_or_difficulty(tmp_path, kdd_lines, fields, german):
    whole = load_dataset(saved(tmp_path, "\n".join(kdd_lines))).train.X
    text = "\n".join(",".join(line.split(",")[:fields]) for line in kdd_lines)
    text = text.replace(",", ";").replace(".", ",").upper() if german else text
    assert_frame_equal(detected(saved(tmp_path, text), whole), whole)
    assert_frame_equal(detected(saved(tmp_path, text.split()[0]), whole), whole[:1])


def test_arff_and_text_give_the_same_features(real):
    text, arff = (load_dataset(real(f"nsl-kdd/KDDTest+.{end}")).train.X for end in ("txt", "arff"))
    assert_frame_equal(text, arff)


def test_an_attack_without_a_family_stays_an_attack(tmp_path, kdd_lines, caplog):
    path = saved(tmp_path, "\n".join(kdd_lines).replace("neptune", "zero-day"))
    assert {"zero-day", "dos", "normal"} <= set(load_dataset(path, "category").train.y)
    assert "No family is published for zero-day" in caplog.text


@pytest.mark.parametrize(
    ("trained", "run"),
    [(CIC_2018, CIC_FLOWS), (CIC_2018, CIC_CORRECTED), (CIC_2017, CIC_2018), (UNSW, UNSW_49)],
)
def test_a_model_reads_another_spelling_of_its_columns(real, trained, run):
    like = load_dataset(real(trained)).train.X.drop("rate", strict=False)
    found, own = detected(real(run), like), load_dataset(real(run)).train.X
    assert found.columns == like.columns
    if trained != UNSW:  # the releases of CICFlowMeter keep one order of columns
        added = ["Fwd RST Flags", "Bwd RST Flags", *(["Protocol"] if trained == CIC_2017 else [])]
        assert found.rows() == own.drop(added, strict=False)[:, : like.width].rows()


@pytest.mark.parametrize("dash", [b"\x96", "\ufffd".encode(), "\xef\xbf\xbd".encode(), b"-"])
def test_the_garbled_dash_in_cic_labels(real, tmp_path, dash):
    text = real(CIC_FLOWS).read_bytes().replace(b"BENIGN", b"Web Attack %s XSS" % dash, 3)
    labels = load_dataset(saved(tmp_path, text)).train.labels
    assert labels.row(0)[:2] == ("Web Attack - XSS", "Web Attack")


def test_a_table_of_just_the_chosen_columns_still_gets_its_families(tmp_path):
    path = saved(tmp_path, "src_bytes,label\n0,NEPTUNE.\n9,normal.\n")
    options = ReadOptions(target="category")
    (block,) = stream_records([path], [Column("src_bytes")], options, ["normal", "dos", "probe"])
    assert block.y.to_list() == ["dos", "normal"]
