"""`detect` reads a damaged log, capture or allow file, or else refuses it with a message."""

import bz2
import gzip
import lzma

import pytest

from swarmids.tables.formats.files import zstd
from tests import captures
from tests.fuzz.damage import damaged, rounds, with_odd_bytes, with_odd_values
from tests.fuzz_captures import MIXED
from tests.traffic import scenes
from tests.traffic.sensors.samples import WRITERS, log

LOGS = [log(write, 12).encode() for forms in WRITERS.values() for write in forms.values()]
PACKINGS = (gzip.compress, bz2.compress, lzma.compress, zstd.compress)
OUTPUTS = (["--json"], *(["--format", form] for form in ("table", "eve", "ecs", "ocsf", "csv")))
# Every kind of event, and findings of several analyzers.
SCENE = scenes.text_of(
    [
        *scenes.scan(),
        *scenes.slow_beacon(),
        *(
            scenes.query(at, f"{name}.example.net")
            for at, name in enumerate(scenes.letters(150, 40))
        ),
        *(scenes.tls(at * 60, "a.example.org") for at in range(20)),
        *(scenes.http(at * 60, "b.example.org") for at in range(20)),
        *(scenes.ping(at, scenes.PC, f"10.0.3.{at}") for at in range(60)),
    ]
).encode()
RULES = b"""
[[allow]]
reason = "Our scanner"
source = ["203.0.113.9", "2001:db8::/32"]
target = "10.0.0.0/8"
port = [443, "1000-2000"]
class = "port-scan"
expires = 2999-12-31

[[allow]]
reason = "Updates"
network = "10.0.0.1"
domain = "*.example.net"
expires = "2999-12-31T10:00:00+01:00"
"""


@pytest.fixture
def detect(accepts, tmp_path):
    """Run it on a folder of these files, since a run costs more than a file does."""

    def run(rng, contents, *options):
        folder = tmp_path / str(rng.random())
        folder.mkdir()
        for number, content in enumerate(contents):
            (folder / f"{number}.log").write_bytes(content)
        return accepts("detect", folder, "--leads", "--jobs", 1, *rng.choice(OUTPUTS), *options)

    return run


def test_the_logs_of_every_sensor(detect):
    for rng in rounds(4):
        detect(rng, [damaged(text, rng) for text in LOGS])
        detect(rng, [with_odd_values(text, rng, rng.choice([0.003, 0.03])) for text in LOGS])
        detect(rng, [damaged(rng.choice(LOGS), rng)])


def test_compressed_logs(detect):
    for rng in rounds(4):
        packed = [pack(rng.choice(LOGS)) for pack in PACKINGS * 2]
        packed += [gzip.compress(packed[-1]), rng.choice(LOGS).decode().encode("utf-16")]
        detect(rng, [rng.choice([damaged, with_odd_bytes])(each, rng) for each in packed])


def test_odd_values_in_findings(detect, tmp_path):
    for rng in rounds(6):
        files = ["--metrics", tmp_path / "metrics", "--state", tmp_path / str(rng.random())]
        options = rng.choice([[], files, ["--report", tmp_path / "report.html"]])
        detect(rng, [with_odd_values(SCENE, rng, rng.choice([0.002, 0.02]))], *options)


def test_captures(detect):
    def capture(rng):
        frames = [(at, with_odd_bytes(frame, rng)) for at, frame in captures.timed(MIXED)]
        whole = rng.choice([captures.pcap, captures.pcapng])(rng.choice([MIXED, frames]))
        return rng.choice([damaged, with_odd_bytes])(whole, rng)

    for rng in rounds(5):
        detect(rng, [capture(rng) for _ in range(rng.choice([1, 12]))])


def test_the_allow_file(detect, tmp_path):
    path = tmp_path / "allow.toml"
    for number, rng in enumerate(rounds(40)):
        changed = rng.choice([damaged(RULES, rng), with_odd_values(RULES, rng, 0.05)])
        path.write_bytes(changed if number else RULES)
        assert detect(rng, [SCENE], "--allow", path) or number
