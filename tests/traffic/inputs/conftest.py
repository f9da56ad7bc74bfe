import pytest

from swarmids.traffic.inputs import merge, reader


@pytest.fixture
def in_blocks(monkeypatch):
    """Sets the bytes that are read at a time, and the events in a batch."""

    def use(block, batch):
        monkeypatch.setattr(merge, "BLOCK", block)
        monkeypatch.setattr(reader, "BATCH", batch)

    return use
