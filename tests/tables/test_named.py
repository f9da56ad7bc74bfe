"""Downloads, from a server on this machine."""

import hashlib
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from swarmids import InputError, load_dataset
from swarmids.support.progress import shown_on
from swarmids.tables.named.catalog import SETS, DataFile, NamedSet
from tests.tables.samples import ROWS, as_csv

TRAIN, TEST = as_csv(ROWS[:40]).encode(), as_csv(ROWS[40:]).encode()


@pytest.fixture
def declare(tmp_path, monkeypatch):
    """Declares the set "made-up", to be fetched from a port. Gives its folder."""
    monkeypatch.setenv("SWARMIDS_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def at(port):
        train, test = (
            DataFile(
                name, f"http://127.0.0.1:{port}/{name}", rows, hashlib.sha256(data).hexdigest()
            )
            for name, rows, data in [("train.csv", 40, TRAIN), ("test.csv", 20, TEST)]
        )
        monkeypatch.setitem(SETS, "made-up", NamedSet("made-up", train, test, "its makers", "free"))
        (tmp_path / "made-up").mkdir()
        return tmp_path / "made-up"

    return at


@pytest.fixture
def server(declare):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            httpd.asked.append(self.path)
            body = httpd.files[self.path]
            self.send_response(httpd.status)
            self.send_header("Content-Length", str(len(body) + httpd.withheld))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as httpd:
        httpd.files = {"/train.csv": TRAIN, "/test.csv": TEST}
        httpd.asked, httpd.status, httpd.withheld = [], 200, 0
        httpd.folder = declare(httpd.server_port)
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield httpd
        httpd.shutdown()


def sizes():
    data = load_dataset("made-up")
    return len(data.train), len(data.test)


def test_a_set_is_downloaded_once_with_progress_and_credit(server, caplog):
    totals = {}

    @contextmanager
    def display(description, total):
        totals[description] = total
        yield lambda amount: None

    with shown_on(display), caplog.at_level("INFO"):
        assert sizes() == sizes() == (40, 20)
    assert server.asked == ["/train.csv", "/test.csv"]
    assert totals["Downloading train.csv"] == len(TRAIN)
    assert "its makers" in caplog.text


@pytest.mark.parametrize(
    ("fault", "value", "message"),
    [
        ("files", {"/train.csv": TEST}, "another checksum"),
        ("withheld", 100, "connection failed"),
        ("status", 404, "answered 404"),
    ],
)
def test_a_failed_download_leaves_nothing_and_starts_again(server, fault, value, message):
    healthy = getattr(server, fault)
    setattr(server, fault, value)
    with pytest.raises(InputError, match=message):
        sizes()
    assert not list(server.folder.iterdir())
    setattr(server, fault, healthy)
    assert sizes() == (40, 20)


def test_offline_the_message_says_which_file_goes_where(declare):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        folder = declare(closed.getsockname()[1])
        (folder / "test.csv").write_bytes(TEST)
        with pytest.raises(InputError, match=f"/train.csv and save it as {folder}/train.csv"):
            sizes()


def test_swapped_names_are_told_by_content(server):
    (server.folder / "train.csv").write_bytes(TEST.replace(b"\n", b"\r\n"))
    (server.folder / "test.csv").write_bytes(TRAIN)
    assert sizes() == (40, 20)
    assert not server.asked


def test_a_misnamed_file_is_neither_trained_on_nor_overwritten(server):
    (server.folder / "train.csv").write_bytes(TEST)
    assert sizes() == (40, 20)
    assert (server.folder / "train.csv").read_bytes() == TEST


def test_another_file_never_stands_in_for_the_official_one(server):
    (server.folder / "train.csv").write_text(as_csv(ROWS[:33]))
    with pytest.raises(InputError, match="not the official train"):
        sizes()
