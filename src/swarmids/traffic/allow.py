"""The allow file: rules that silence flagged flows, each with a reason."""

import logging
import socket
import tomllib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time
from functools import partial
from ipaddress import ip_network
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from swarmids.support.errors import InputError
from swarmids.support.settings import unknown_name

log = logging.getLogger(__name__)

_ENDS = {"network": ("src", "dst"), "source": ("src",), "target": ("dst",)}
_CONDITIONS = (*_ENDS, "port", "class")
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
        self._content = path.read_bytes()
        self._rules = self._parse()
        self.silenced = Counter({rule.reason: 0 for rule in self._current()})  # flows by reason

    def matches(self, flagged: pl.DataFrame) -> np.ndarray:
        """Marks the flows that a rule silences, and counts each under the first that does."""
        rules = self._current()
        if not rules:
            return np.zeros(len(flagged), bool)
        numbered = flagged.with_columns(_as_numbers(flagged[end]) for end in ("src", "dst"))
        reasons = numbered.select(
            reason=pl.coalesce(pl.when(rule.condition).then(pl.lit(rule.reason)) for rule in rules)
        ).to_series()
        self.silenced.update(dict(reasons.drop_nulls().value_counts().iter_rows()))
        return reasons.is_not_null().to_numpy()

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
        tables = _several(document.pop("allow", []))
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
        "class": partial(_of_class, classes=classes),
    }
    given = {key: _several(table[key]) for key in _CONDITIONS if key in table}
    if not given or not all(given.values()):
        raise InputError(
            f"It matches on nothing. Give a value for one of {', '.join(_CONDITIONS)}."
        )
    condition = pl.all_horizontal(
        pl.any_horizontal(map(tests[key], values)) for key, values in given.items()
    )
    return Rule(table["reason"], condition, _expiry(table.get("expires")))


def _several(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _in_network(value: Any, ends: Sequence[str]) -> pl.Expr:
    try:
        network = ip_network(str(value).strip(), strict=False)
    except ValueError:
        raise InputError(
            f'{value!r} is not an address or a network such as "10.0.0.0/8".'
        ) from None
    first, last = (pl.lit(_packed(str(network[place]))) for place in (0, -1))
    return pl.any_horizontal(pl.col(end).is_between(first, last) for end in ends)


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
    return pl.col("class") == known[str(value).casefold()]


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


def _as_numbers(addresses: pl.Series) -> pl.Series:
    distinct = addresses.unique()
    packed = pl.Series([_packed(address) for address in distinct.to_list()], dtype=pl.Binary)
    return addresses.replace_strict(distinct, packed, return_dtype=pl.Binary)


def _packed(address: str) -> bytes | None:
    """Bytes that sort as addresses do, with IPv4 and IPv6 apart."""
    version, family = (b"6", socket.AF_INET6) if ":" in address else (b"4", socket.AF_INET)
    try:
        return version + socket.inet_pton(family, address)
    except (OSError, ValueError):
        return None
