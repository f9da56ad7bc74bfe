"""Small Zeek logs whose rows are told apart by number, and ways to read them."""

import gzip

import polars as pl

from swarmids.traffic.inputs.reader import Reader
from swarmids.traffic.monitor.state import State

START = 1_800_000_000
_ENDS = "ts uid id.orig_h id.orig_p id.resp_h id.resp_p proto"
_FIELDS = {
    "conn": f"{_ENDS} duration conn_state orig_pkts orig_ip_bytes resp_pkts resp_ip_bytes",
    "dns": f"{_ENDS} trans_id query qtype_name rcode_name answers",
    "weird": "ts uid id.orig_h id.orig_p id.resp_h id.resp_p name addl notice peer",
}
_RESTS = {
    "conn": "443 tcp 0.25 SF 5 400 4 900",
    "dns": "53 udp 7 www.example.org A NOERROR 192.0.2.7",
    "weird": "443 bad_TCP_checksum - F zeek",
}


def header(kind="conn"):
    fields = _FIELDS[kind].replace(" ", "\t")
    return f"#separator \\x09\n#unset_field\t-\n#path\t{kind}\n#fields\t{fields}\n".encode()


def row(number, time=None, kind="conn"):
    """Unless told otherwise, there is a row a second."""
    start = START + 0.125 + (number if time is None else time)
    text = f"{start:.6f} C{number} 10.0.0.1 {1024 + number % 60000} 192.0.2.7 {_RESTS[kind]}\n"
    return text.replace(" ", "\t").encode()


def rows(numbers, kind="conn"):
    return b"".join(row(number, kind=kind) for number in numbers)


def log(numbers, kind="conn"):
    return header(kind) + rows(numbers, kind)


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(content) if path.suffix == ".gz" else content)
    return path


def append(path, content):
    with path.open("ab") as file:
        file.write(content)


def table(batches):
    """The events of all kinds, in order."""
    empty = pl.DataFrame(schema={"order": pl.Int64, "uid": pl.String, "source": pl.String})
    parts = [each.select(empty.columns) for events in batches for _, each in events.items()]
    return pl.concat([empty, *parts]).sort("order")


def numbers(batches):
    return [int(uid[1:]) for uid in table(batches)["uid"]]


def read(*sources, **options):
    reader = Reader(sources, **options)
    found = numbers(reader)
    reader.check()
    return found


class Runs:
    """Runs that go on from one another, through a stored state."""

    def __init__(self, folder, *sources, **options):
        self.folder, self.sources, self.options = folder, sources, options
        self.order = 0

    def __call__(self, batches=None):
        """Gives the new rows. With `batches`, the run is killed after so many."""
        with State(self.folder) as state:
            reader = Reader(self.sources, snapshot=state.load(), resumable=True, **self.options)
            self.reader, taken, coming = reader, [], iter(reader)
            while len(taken) != batches and (events := next(coming, None)) is not None:
                taken.append(events)
            state.save(reader.snapshot())
            coming.close()
        reader.check()
        orders = table(taken)["order"].to_list()
        assert orders == list(range(self.order, self.order + len(orders)))
        self.order += len(orders)
        return numbers(taken)
