import hashlib
import io
import json
import zipfile

import numpy as np
import pytest

from swarmids import Detector, InputError
from swarmids.classifiers.registry import CLASSIFIERS
from swarmids.cli.inspect import inspect
from swarmids.cli.train import train
from swarmids.detector import model_file
from swarmids.detector.explanation import Explainer
from tests.estimators.test_detector import traffic
from tests.fuzz.damage import damaged_array, damaged_json, rounds


def saved(folder, classifier="forest"):
    detector = Detector(classifier=classifier, optimizer="none", false_alarms=None)
    detector.fit(*traffic(0, 150, ("dos", "probe"))).save(folder / "model")
    return folder / "model"


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def reseal(path, members):
    """Write these members with a right checksum, as anyone could."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, member in members.items():
            archive.writestr(name, member)
        archive.comment = bytes(64)
    body = content.getvalue()[:-64]
    path.write_bytes(body + hashlib.sha256(body).hexdigest().encode())


def npy(array):
    content = io.BytesIO()
    np.save(content, array)
    return content.getvalue()


def test_any_cut_or_changed_byte_is_refused(tmp_path):
    path = saved(tmp_path)
    content = path.read_bytes()
    for place in [*range(0, len(content), len(content) // 40), len(content) - 1]:
        flipped = content[:place] + bytes([content[place] ^ 1]) + content[place + 1 :]
        for damaged in (content[:place], flipped):
            path.write_bytes(damaged)
            with pytest.raises(InputError, match=r"checksum|not a swarmids model"):
                model_file.load(path)


def test_a_sealed_tree_that_points_outside_itself_is_refused(tmp_path):
    path = saved(tmp_path)
    members = members_of(path)
    nodes = np.load(io.BytesIO(members["fitted/nodes.npy"]))
    nodes[0, 2] = len(nodes)
    reseal(path, members | {"fitted/nodes.npy": npy(nodes)})
    with pytest.raises(InputError, match="points outside"):
        model_file.load(path)


def test_a_pickled_array_is_refused(tmp_path):
    path = saved(tmp_path)
    reseal(path, members_of(path) | {"fitted/nodes.npy": npy(np.array([{}]))})
    with pytest.raises(InputError, match="pickle"):
        model_file.load(path)


def test_a_later_format_asks_for_an_upgrade(tmp_path):
    path = saved(tmp_path)
    reseal(path, members_of(path) | {"swarmids.json": json.dumps({"format": 99})})
    with pytest.raises(InputError, match="Upgrade"):
        model_file.load(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("classifier", CLASSIFIERS)
def test_a_fuzzed_model_is_refused_or_runs(classifier, tmp_path):
    path = saved(tmp_path, classifier)
    members, (X, _), outcomes = members_of(path), traffic(1, 20), set()
    for rng in rounds(60):
        name = rng.choice(list(members)) if rng.random() < 0.6 else "swarmids.json"
        if name == "swarmids.json":
            changed = json.dumps(damaged_json(json.loads(members[name]), rng))
        else:
            changed = npy(damaged_array(np.load(io.BytesIO(members[name])), rng))
        reseal(path, members | {name: changed})
        try:
            assert len(model_file.load(path).predict(X).score) == 20
            outcomes.add("ran")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}


def test_a_damaged_card_is_refused_or_shown(tmp_path):
    X, y = traffic(0, 600, ("dos", "probe"))
    X.with_columns(label=y).write_csv(tmp_path / "table")
    train([str(tmp_path / "table")], tmp_path / "trained", target="attack", jobs=1)
    outcomes = set()
    for path in (tmp_path / "trained", saved(tmp_path)):
        members = members_of(path)
        for rng in rounds(60):
            manifest = json.loads(members["swarmids.json"])
            manifest["card"] = damaged_json(manifest["card"], rng)
            reseal(path, members | {"swarmids.json": json.dumps(manifest)})
            try:
                assert len(Detector.load(path).predict(X[:5])) == 5
                inspect([str(path)])
                outcomes.add("ran")
            except InputError:
                outcomes.add("refused")
    assert outcomes == {"ran", "refused"}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_a_fuzzed_profile_or_correction_is_refused_or_runs(tmp_path):
    path, (X, y) = saved(tmp_path, "tree"), traffic(1, 60)
    Detector.load(path).adapt(X, range(60), y).save(path)
    members, outcomes = members_of(path), set()
    arrays = [name for name in members if name.startswith(("profile", "correction"))]
    for rng in rounds(120):
        name = rng.choice(arrays) if rng.random() < 0.7 else "swarmids.json"
        if name == "swarmids.json":
            manifest, part = json.loads(members[name]), rng.choice(["profile", "correction"])
            changed = json.dumps(manifest | {part: damaged_json(manifest[part], rng)})
        else:
            changed = npy(damaged_array(np.load(io.BytesIO(members[name])), rng))
        reseal(path, members | {name: changed})
        try:
            detector = Detector.load(path)
            detector.drift(X)
            assert len(detector.predict(X)) == 60
            assert len(Explainer(detector.model_).reasons(X[:2])) == 2
            outcomes.add("ran")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"ran", "refused"}
