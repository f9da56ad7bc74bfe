"""What a reader must know of the records before trusting a figure that was measured on them."""

import hashlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from swarmids.tables.inspection import conflicts, giveaways, overlap
from swarmids.tables.reading.label_columns import listing
from swarmids.tables.records import Records

_FINGERPRINT_BYTES = 1 << 20


def caveats(train: Records, test: Records | None = None) -> list[str]:
    """Sentences to print beside figures. `test` is for records that no split of ours drew."""
    return sentences(warning_signs(train, test))


def warning_signs(train: Records, test: Records | None = None) -> dict[str, Any]:
    """What `inspect` warns of, under its keys. Simulated records are passed over."""
    train = train.real() if train.simulated else train
    hashes = train.X.hash_rows()
    signs: dict[str, Any] = {
        "rows": len(train),
        "sampled_from": train.sampled_from,
        "giveaways": giveaways(train),
        "conflicting": conflicts(train, hashes),
        "test": None,
    }
    # Later traffic that repeats earlier traffic is what a detector will meet, and no leak.
    if test is not None and test.latest is None and not test.simulated:
        test_hashes = test.X.hash_rows()
        signs["test"] = {
            "rows": len(test),
            "sampled_from": test.sampled_from,
            "overlap": overlap(test_hashes, hashes),
            "conflicting": conflicts(test, test_hashes),
        }
    return signs


def sentences(signs: Mapping[str, Any]) -> list[str]:
    test = signs["test"]
    parts = {"training records": signs, "test records": test} if test else {"records": signs}
    said = [
        f"The {name} are a sample: {part['rows']:,} of {part['sampled_from']:,}."
        for name, part in parts.items()
        if part["sampled_from"]
    ]
    if test and test["overlap"]:
        said.append(
            f"{_part(test['overlap'], test, 'test records')} are also among the training records. "
            "On those, the figures measure memory and not detection."
        )
    said += giveaway_sentences(signs["giveaways"])
    return said + [
        f"{_part(part['conflicting'], part, name)} have an identical twin of another class, "
        "so no model can get them all right."
        for name, part in parts.items()
        if part["conflicting"]
    ]


def giveaway_sentences(scores: Mapping[str, float]) -> list[str]:
    if not scores:
        return []
    named = listing([f"{name} ({score:.1%})" for name, score in scores.items()], 5)
    return [
        f"Each of these alone nearly gives the label away (balanced accuracy): {named}. "
        "If that is an artefact of how the data was made, so are the figures."
    ]


def fingerprints(files: Iterable[str]) -> dict[str, str]:
    """For each file, a digest of its size and start, by which it is known under any name."""
    found = {}
    for name in files:
        if (path := Path(name)).is_file():  # not a pipe, nor a part of an archive
            with path.open("rb") as file:
                start = b"%d " % path.stat().st_size + file.read(_FINGERPRINT_BYTES)
            found[name] = hashlib.sha256(start).hexdigest()[:16]
    return found


def _part(count: int, whole: Mapping[str, Any], name: str) -> str:
    return f"{count:,} of the {whole['rows']:,} {name} ({count / whole['rows']:.2%})"
