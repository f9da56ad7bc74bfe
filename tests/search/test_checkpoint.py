import numpy as np
import pytest

from benchmarks.problems import hidden_subset, search_masks
from swarmids import InputError
from swarmids.search.checkpoint import Checkpoint


def search(path, name="auto", fingerprint="abc"):
    scored = []

    def cost(masks):
        scored.extend(masks)
        return np.where(masks[:, 3], np.nan, (masks != hidden_subset(0)).sum(axis=1) / 7)

    return search_masks(cost, 41, name, 200, checkpoint=Checkpoint(path, fingerprint)), len(scored)


@pytest.mark.parametrize("name", ["auto", "gwo", "mabc-epso", "cascade:mvo,bat", "sfsm"])
@pytest.mark.parametrize("kept", [0.002, 0.5, 1])
def test_resumed_equals_unbroken_wherever_the_file_is_cut(tmp_path, name, kept):
    path = tmp_path / "search"
    unbroken, scored = search(path, name)
    whole = path.read_bytes()
    cut = whole[: int(len(whole) * kept)]
    path.write_bytes(cut)
    resumed, rescored = search(path, name)
    assert np.array_equal(resumed.masks, unbroken.masks) and resumed.best == unbroken.best
    assert np.array_equal(resumed.history, unbroken.history, equal_nan=True)
    assert rescored == scored - max(cut.count(b"\n") - 1, 0)
    assert path.read_bytes() == whole


def test_other_files_are_refused_and_left_alone(tmp_path):
    path = tmp_path / "search"
    search(path)
    whole = path.read_bytes()
    for content, fingerprint, message in [
        (whole, "xyz", "other data"),
        (b"my notes", "abc", "not a checkpoint"),
        (whole + b"[3]\n" + whole[-9:], "abc", "damaged"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=message):
            search(path, fingerprint=fingerprint)
        assert path.read_bytes() == content


def test_an_unwritable_path_is_an_error(tmp_path):
    for path in (tmp_path, tmp_path / "missing" / "search"):
        with pytest.raises(InputError, match="cannot be written"):
            search(path)


@pytest.mark.parametrize("code", [b'"code": "other", ', b""], ids=["another", "0.1.0"])
def test_the_scores_of_other_code_are_not_used(tmp_path, caplog, code):
    path = tmp_path / "search"
    _, scored = search(path)
    whole = path.read_bytes()
    path.write_bytes(whole.replace(b'"code": "", ', code).replace(b", 1.", b", 9."))
    assert search(path)[1] == scored and "starts afresh" in caplog.text
    assert path.read_bytes() == whole


def test_a_running_search_never_writes_to_the_checkpoint_that_replaced_its_own(tmp_path):
    path, others = tmp_path / "search", []

    def cost(masks):
        if not others:
            path.unlink()  # as the refusal of a second search advises
            search(path, fingerprint="xyz")
            others.append(path.read_bytes())
        return masks.sum(axis=1)

    search_masks(cost, 41, "gwo", 60, checkpoint=Checkpoint(path, "abc"))
    assert path.read_bytes() == others[0]


def test_a_full_disk_is_an_error_and_what_was_saved_resumes(tmp_path):
    resource = pytest.importorskip("resource")
    path, limits = tmp_path / "search", resource.getrlimit(resource.RLIMIT_FSIZE)
    unbroken, scored = search(tmp_path / "unbroken")
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(InputError, match="cannot be written"):
            search(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    saved = path.read_bytes().count(b"\n") - 1
    resumed, rescored = search(path)
    assert np.array_equal(resumed.masks, unbroken.masks)
    assert saved > 0 and rescored == scored - saved
