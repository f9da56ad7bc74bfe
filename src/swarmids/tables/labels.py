"""The one reading of labels, for tables, flow logs and `Detector`: normal, attack or no label."""

import re
from collections.abc import Iterable

import polars as pl

from swarmids.support.errors import InputError
from swarmids.tables.formats.cells import PLACEHOLDERS, fold

# Whole labels, as keys.
NORMAL_WORDS = frozenset(
    word + ending for word in ("normal", "benign", "legitimate") for ending in ("", "traffic")
)
FALSE_WORDS = frozenset({"0", "false", "no"})
TRUE_WORDS = frozenset({"1", "true", "yes"})
ATTACK_WORDS = frozenset(
    {"attack", "anomaly", "anomalous", "abnormal", "malicious", "intrusion", "attacker", "victim"}
)
_NO_LABEL = re.compile(
    r"(no|missing|without|needs?(manual)?)label(yet)?|label(missing|needed|pending)"
    r"|(un|not(yet)?|tobe)(labell?ed|classified|assigned|defined|determined|specified|reviewed|set)"
    r"|not(applicable|available|known|sure)|unavailable|n\.a|unk"
    r"|tbd|todo|pending|unsure|undecided|nil|missing|#[a-z/0]+[!?]|[\W_]*"
)

# Words within a label, such as Argus's `flow=From-Normal-V42-Grill`.
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_NORMAL = {"normal", "benign", "legitimate", "legit"}
_ATTACK = ATTACK_WORDS | {"attacks", "malware", "botnet", "threat", "suspicious"}
_NO_TRUTH = {"background", "unknown", "unlabelled", "unlabeled"}
_NEGATIONS = {"no", "non", "not"}
_KIND_OF_ATTACK = re.compile(
    r"dos|scan|sweep|probe|recon|flood|brute|guess|patator|exploit|inject|xss|spoof|mitm|spam"
    r"|backdoor|trojan|worm|ransom|phish|filtrat|tunnel|beacon|mirai|c&c|^(bot|c2|cc|r2l|u2r)$"
)

# CIC-IDS2017's dash was a byte of a Windows code page, which copies have garbled in several ways.
_DASH = re.compile("\xef\xbf\xbd|[\x96\ufffd\u2013\u2014]")
_BYTES = re.compile(r"^b'(.*)'$")  # as pandas saves what SciPy read from ARFF
_JOINT = re.compile(r"(?<=\w)[ _-]+(?=[^\W\d])|(?<=[^\W\d])[ _-]+(?=\w)")


def plain_label(value: str) -> str:
    """A label without the marks that Argus, KDD99, CIC-IDS2017 and Python's bytes put on it."""
    plain = _BYTES.sub(r"\1", _DASH.sub("-", value).strip())
    return plain.removeprefix("flow=").removesuffix(".")


def label_key(value: str) -> str:
    """The form that all spellings of a label share."""
    return _JOINT.sub("", fold(plain_label(value)))


class LabelRule:
    """Tells normal records from attacks, given the user's `normal` and the label column's name.

    A value means the same whatever stands beside it, so a stream may be read batch by batch.

    >>> rule = LabelRule()
    >>> [rule.is_normal(value) for value in ("BENIGN", False, "not-normal", "dos", "No Label")]
    [True, True, False, False, None]
    """

    def __init__(self, normal: object = None, column: str = "") -> None:
        self.normal = None if normal is None else label_key(str(normal))
        self.seen: dict[str, bool | None] = {}
        name = column.lower()
        self._numbered = (self.normal or "").lstrip("-").isdecimal()
        if self.normal in FALSE_WORDS:
            self._also_normal = FALSE_WORDS
        elif self.normal in TRUE_WORDS:
            self._also_normal = TRUE_WORDS
        elif self._numbered or re.search("(?<!ab)normal|benign|legit", name):
            # Where the normal class is 2, or the column is named `is_normal`, 0 marks an attack.
            self._also_normal = frozenset()
        else:
            self._also_normal = FALSE_WORDS | ({"none"} if "attack" in name else set())

    def is_normal(self, label: object) -> bool | None:
        """True for a normal record, False for an attack, and None for what is no label."""
        value = str(label)
        if value not in self.seen:
            self.seen[value] = self._read(value)
        return self.seen[value]

    def marks(self, labels: pl.Series) -> pl.Series:
        """`is_normal` for a column of text."""
        known = {value: self.is_normal(value) for value in labels.drop_nulls().unique().sort()}
        return labels.replace_strict(known, default=None, return_dtype=pl.Boolean)

    def check(self, source: str, attacks: Iterable[str] = ()) -> None:
        """Refuse labels of which none is normal, unless all are plainly attacks or in `attacks`."""
        if any(self.seen.values()) or self.normal == "none":
            return
        known = set(map(label_key, attacks)) | TRUE_WORDS
        if self._numbered or self.normal in TRUE_WORDS | FALSE_WORDS:
            known |= FALSE_WORDS | {key for key in map(label_key, self.seen) if key.isdecimal()}
        doubtful = [
            value.strip()
            for value, normal in self.seen.items()
            if normal is False and label_key(value) not in known and not names_an_attack(value)
        ]
        if doubtful:
            raise InputError(
                f"No label of {source} says normal, and it is not evident that "
                f"{', '.join(map(repr, doubtful[:10]))} mark attacks. Name the normal one with "
                "--normal. If all are attacks, give --normal none."
            )

    def _read(self, value: str) -> bool | None:
        key = label_key(value)
        if key == self.normal or key in NORMAL_WORDS or key in self._also_normal:
            return True
        if key in PLACEHOLDERS or _NO_LABEL.fullmatch(key):
            return None
        normal, attack = _claims(value)
        if normal and attack and self.normal is None:
            raise InputError(
                f"The label {value.strip()!r} says both normal and attack. Name the normal label "
                "with --normal, or rename this one."
            )
        words = _words(value)
        # "Unknown DoS" is an attack of an unknown sort, where "Background" is anyone's guess.
        if attack or ("unknown" in words and any(map(_KIND_OF_ATTACK.search, words))):
            return False
        return None if _NO_TRUTH.intersection(words) else normal


def _words(value: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(value)]


def _claims(value: str) -> tuple[bool, bool]:
    """Whether a label's words say normal, and whether attack. "Not normal" says attack."""
    words = _words(value)
    said = set()
    for before, word, after in zip(["", *words], words, [*words[1:], ""], strict=False):
        joined = re.sub("^(not|non|no)(?=normal|benign|legit|attack|malicious|anomal)", "", word)
        if joined in _NORMAL | _ATTACK:
            negated = before in _NEGATIONS or after == "free" or joined != word
            said.add((joined in _NORMAL) != negated)
    return True in said, False in said


def names_an_attack(value: str) -> bool:
    """Whether a name has a word such as "malicious", "DoS" or "scan" in it."""
    return _claims(value)[1] or bool(_KIND_OF_ATTACK.search(label_key(value)))
