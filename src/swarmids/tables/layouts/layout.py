"""What a layout declares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

# Why a column is no feature.
ROW_NUMBER = "a row number, which tells where a record stands in its file"
IDENTIFIER = "an identifier, which names a record and says nothing of new ones"
ADDRESS = "an address, which tells the test bed's attackers and not their behaviour"
SOURCE_PORT = "a source port, which the sender picks in sequence or at random"
TIMESTAMP = "a timestamp, which tells when the attacks were staged"
SECOND_LABEL = "a second label, which gives the answer away"


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Sequence[str]  # in the order of a file without a header; "a|b" gives two spellings
    text: Sequence[str] = ()  # the columns that hold categories
    left_out: Mapping[str, str] = field(default_factory=dict)  # column to reason
    families: Mapping[str, Sequence[str]] = field(default_factory=dict)  # to attacks, also as "a|b"
    family_column: str | None = None  # where attacks' names tell them apart only within a family
    labelled_by_name: bool = False  # a file with no label column is named after its class
    marks: Sequence[str] = ()  # a header must hold one of these, where the columns are common
    record: str | None = None  # a pattern for a record, with commas, where files have no header
    optional: int = 0  # how many of the last columns such a file may lack
    traffic: bool = True  # False for a set that has no normal class
