"""The allow file: rules that silence what is harmless, each with a reason."""

import logging
import re
import tomllib
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial
from ipaddress import IPv6Network, ip_network
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name

log = logging.getLogger(__name__)

_ENDS = {"network": ("src", "dst"), "source": ("src",), "target": ("dst",)}
_CONDITIONS = (*_ENDS, "port", "domain", "class")
_IPV4 = IPv6Network("::ffff:0:0/96")  # where events keep IPv4 addresses
DOMAIN = re.compile(r"[^\s/:*.][^\s/:*]*(?<!\.)")
_EXAMPLE = (
    'Write each rule as [[allow]], then lines such as source = "10.0.0.5" and reason = "...".'
)


@dataclass(frozen=True, eq=False)
class Rule:
    reason: str
    condition: pl.Expr
    expires: datetime | None


class AllowList:
    """The rules of a file, which is read again whenever it changes."""

    def __init__(self, path: Path, classes: Sequence[str]) -> None:
        self._path, self._classes = path, classes
        self._lock = Lock()  # analyzers run side by side
        self._content = path.read_bytes()
        self._rules = self._parse()
        self.silenced = Counter({rule.reason: 0 for rule in self._current()})  # flows by reason
        self._in_batch: list[pl.DataFrame] = []

    def covers(self, rows: pl.DataFrame, kind: str) -> pl.Series:
        """Marks the rows that a rule would silence if they were of this class. None is counted."""
        with self._lock:
            conditions = [rule.condition for rule in self._current()]
        rows = rows.with_columns(pl.lit(kind).alias("class"))
        return rows.with_columns(covered=pl.any_horizontal(False, *conditions))[
            "covered"
        ].fill_null(False)

    def silence(self, rows: pl.DataFrame) -> np.ndarray:
        """Marks the rows that a rule silences, and notes them for `count_batch`.

        A row has its event's `order` and the halves of its addresses, `dst_port`, `class`, and a
        host `name` or null.
        """
        with self._lock:
            rules = self._current()
        if not rules or rows.is_empty():
            return np.zeros(len(rows), bool)
        first = pl.coalesce(pl.when(rule.condition).then(i) for i, rule in enumerate(rules))
        reasons = dict(enumerate(rule.reason for rule in rules))
        matched = rows.select("order", rule=first)
        found = matched.drop_nulls().with_columns(reason=pl.col("rule").replace_strict(reasons))
        if len(found):
            with self._lock:
                self._in_batch.append(found)
        return matched["rule"].is_not_null().to_numpy()

    def count_batch(self) -> None:
        """Count each silenced flow once, under its first rule, however many analyzers met it."""
        found, self._in_batch = self._in_batch, []
        if found:
            flows = pl.concat(found).sort("rule").unique("order", keep="first")
            self.silenced.update(dict(flows["reason"].value_counts().iter_rows()))

    def _current(self) -> list[Rule]:
        try:
            if self._path.is_file() and (content := self._path.read_bytes()) != self._content:
                self._content = content
                self._rules = self._parse()
        except (InputError, OSError) as error:
            log.warning(f"{error} The earlier rules stay in force.")
        now = datetime.now().astimezone()
        expired = [rule for rule in self._rules if rule.expires and rule.expires < now]
        for rule in expired:
            log.warning(f"{self._path}: the rule {rule.reason!r} has expired, and is ignored.")
        self._rules = [rule for rule in self._rules if rule not in expired]
        return self._rules

    def _parse(self) -> list[Rule]:
        try:
            document = tomllib.loads(self._content.decode("utf-8-sig"))
        except ValueError as error:
            raise InputError(f"{self._path} is not TOML in UTF-8: {error}. {_EXAMPLE}") from None
        tables = as_list(document.pop("allow", []))
        if document or not all(isinstance(table, dict) for table in tables):
            raise InputError(f"{self._path} holds something other than rules. {_EXAMPLE}")
        rules = []
        for number, table in enumerate(tables, 1):
            try:
                rules.append(_rule(table, self._classes))
            except ValueError as error:
                raise InputError(f"{self._path}, rule {number}: {error}") from None
        return rules


def _rule(table: dict[str, Any], classes: Sequence[str]) -> Rule:
    table = {key.lower(): value for key, value in table.items()}
    for key in table.keys() - {*_CONDITIONS, "reason", "expires"}:
        raise unknown_name("key", key, (*_CONDITIONS, "reason", "expires"))
    if not isinstance(table.get("reason"), str) or not table["reason"].strip():
        raise InputError('It has no reason. Add reason = "why this is harmless".')
    tests: dict[str, Callable[[Any], pl.Expr]] = {
        **{key: partial(_in_network, ends=ends) for key, ends in _ENDS.items()},
        "port": _on_port,
        "domain": _in_domain,
        "class": partial(_of_class, classes=classes),
    }
    given = {key: as_list(table[key]) for key in _CONDITIONS if key in table}
    if not given or not all(given.values()):
        raise InputError(
            f"It matches on nothing. Give a value for one of {', '.join(_CONDITIONS)}."
        )
    condition = pl.all_horizontal(
        pl.any_horizontal(map(tests[key], values)) for key, values in given.items()
    )
    return Rule(table["reason"], condition, _expiry(table.get("expires")))


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _in_network(value: Any, ends: Sequence[str]) -> pl.Expr:
    try:
        network = ip_network(str(value).strip(), strict=False)
    except ValueError:
        raise InputError(
            f'{value!r} is not an address or a network such as "10.0.0.0/8".'
        ) from None
    offset = int(_IPV4[0]) if network.version == 4 else 0
    first, last = offset + int(network[0]), offset + int(network[-1])
    if first < int(_IPV4[0]) <= last:  # "::/0" is all of IPv6, and none of IPv4
        ipv4 = int(_IPV4[0]), int(_IPV4[-1])
        return pl.any_horizontal(_within(end, first, last) & ~_within(end, *ipv4) for end in ends)
    return pl.any_horizontal(_within(end, first, last) for end in ends)


def _within(end: str, first: int, last: int) -> pl.Expr:
    """A network's addresses share a prefix, so each half has a range of its own."""
    halves = zip(("high", "low"), divmod(first, 1 << 64), divmod(last, 1 << 64), strict=True)
    return pl.all_horizontal(
        pl.col(f"{end}_{half}").is_between(pl.lit(least, pl.UInt64), pl.lit(most, pl.UInt64))
        for half, least, most in halves
    )


def _in_domain(value: Any) -> pl.Expr:
    domain = str(value).strip().lower().removeprefix("*.").strip(".")
    if not isinstance(value, str) or not DOMAIN.fullmatch(domain):
        raise InputError(f'{value!r} is not a domain such as "example.com".')
    spellings = {domain}
    with suppress(UnicodeError):
        spellings.add(domain.encode("idna").decode())  # as it travels: xn--...
    name = "." + pl.col("name").cast(pl.String).str.to_lowercase()
    return pl.any_horizontal(name.str.ends_with(f".{spelling}") for spelling in spellings)


def _on_port(value: Any) -> pl.Expr:
    ends = [end.strip() for end in str(value).split("-")]
    ports = [int(end) for end in ends if end.isdecimal()]
    if not (len(ports) == len(ends) <= 2 and ports[0] <= ports[-1] <= 65535):
        raise InputError(f'{value!r} is not a port such as 443, or a range such as "8000-8100".')
    return pl.col("dst_port").is_between(ports[0], ports[-1])


def _of_class(value: Any, classes: Sequence[str]) -> pl.Expr:
    known = {name.casefold(): name for name in classes}
    if str(value).casefold() not in known:
        raise unknown_name("class", value, classes)
    return pl.col("class").cast(pl.String) == known[str(value).casefold()]


def _expiry(value: Any) -> datetime | None:
    """The last moment of a rule, by this machine's clock. A date counts in full."""
    if value is None:
        return None
    try:
        text = str(value).strip()
        whole_day = len(text) <= len("2030-12-31")
        if whole_day:
            return datetime.combine(date.fromisoformat(text), time.max).astimezone()
        return datetime.fromisoformat(text).astimezone()
    except (ValueError, OverflowError):
        raise InputError(f"The expiry {value!r} is not a date such as 2030-12-31.") from None
