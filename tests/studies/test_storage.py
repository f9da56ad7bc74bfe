import pytest

from swarmids.studies.storage import open_storage
from swarmids.support.errors import InputError

STUDY = ({"evaluations": 5}, {"traffic": "digest"})


@pytest.fixture
def path(tmp_path):
    with open_storage(tmp_path, *STUDY) as storage:
        storage.add("a", {"search": {"fitness": 0.1}})
        storage.add("b", {"search": {}, "fits": {"tree": {"error": "no memory"}}})
        storage.add("c", {"search": {"fitness": 0.3}})
    return tmp_path / "journal.jsonl"


def done(folder):
    with open_storage(folder, *STUDY) as storage:
        return [key for key in "abcd" if storage.is_done(key, "tree")]


def test_a_journal_cut_at_any_byte_keeps_its_whole_lines(path, monkeypatch):
    monkeypatch.setattr("os.fsync", lambda file: None)
    whole = path.read_bytes()
    for length in range(len(whole) + 1):
        path.write_bytes(whole[:length])
        with open_storage(path.parent, *STUDY) as storage:
            storage.add("d", {"search": {}})
        kept = [[], [], ["a"], ["a"], ["a", "c"]][whole[:length].count(b"\n")]
        assert done(path.parent) == [*kept, "d"]


def test_a_running_study_never_writes_to_the_journal_that_replaced_its_own(path):
    with open_storage(path.parent, *STUDY) as running:
        path.unlink()
        with open_storage(path.parent, *STUDY) as later:
            later.add("a", {"search": {}})
        running.add("d", {"search": {}})
    assert done(path.parent) == ["a"]


def test_a_damaged_line_is_said_and_the_rest_is_kept(path, caplog):
    path.write_bytes(path.read_bytes().replace(b'{"task": "a"', b"\xff\x00"))
    assert done(path.parent) == ["c"]
    assert "Line 2" in caplog.text


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"evaluations": 5', '"evaluations": 6', "specification has changed.*: evaluations"),
        ('"digest"', '"other"', "data has changed.*: traffic"),
        ('"swarmids_study": 1', '"swarmids_study": 2', "of another format"),
        ('{"swarmids_study"', "my own notes", "not a study's journal"),
    ],
)
def test_another_studys_journal_is_refused_and_left_as_it_is(path, old, new, message):
    path.write_text(text := path.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        done(path.parent)
    assert path.read_text() == text
