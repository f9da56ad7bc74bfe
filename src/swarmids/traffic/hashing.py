"""64-bit hashes that never change, unlike those of Polars and Python, and so can be stored."""

from typing import Any

import numpy as np
import polars as pl
from numba import njit


def text_hashes(texts: pl.Series) -> np.ndarray:
    """A hash for each text; 0 for an empty or missing one."""
    hashes = np.zeros(len(texts), np.uint64)
    if texts.null_count() < len(texts):
        joined = np.frombuffer(texts.str.join("").cast(pl.Binary).item(), np.uint8)
        _hash_texts(joined, readonly(texts.str.len_bytes().fill_null(0).to_numpy()), hashes)
    return hashes


def combined(*columns: np.ndarray) -> np.ndarray:
    """A hash for each row of these columns of numbers. It is never 0."""
    hashes = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        if column.dtype.kind == "f":
            column = column.astype(np.float64, copy=False).view(np.uint64)
        _mix_in(hashes, readonly(column.astype(np.uint64, order="C", copy=False)))
    return hashes


def small(hashes: np.ndarray) -> np.ndarray:
    """The hashes cut to the 52 bits that a float holds exactly."""
    return hashes >> np.uint64(12)


def readonly(array: np.ndarray) -> np.ndarray:
    """Polars lends read-only arrays and NumPy writable ones. Numba would compile for each."""
    view = array.view()
    view.flags.writeable = False
    return view


@njit(inline="always")
def _mixed(value: Any) -> Any:
    """The finalizer of SplitMix64."""
    value = (value ^ (value >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    value = (value ^ (value >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return value ^ (value >> np.uint64(31))


@njit(cache=True, nogil=True)
def _mix_in(hashes: np.ndarray, column: np.ndarray) -> None:
    for i in range(len(hashes)):
        mixed = _mixed(hashes[i] * np.uint64(0x9E3779B97F4A7C15) + column[i] + np.uint64(1))
        hashes[i] = max(mixed, np.uint64(1))


@njit(cache=True, nogil=True)
def _hash_texts(joined: np.ndarray, lengths: np.ndarray, hashes: np.ndarray) -> None:
    """FNV-1a, mixed so that its low bits serve as a table's index."""
    at = 0
    for i in range(len(lengths)):
        if lengths[i]:
            value = np.uint64(0xCBF29CE484222325)
            for byte in joined[at : at + lengths[i]]:
                value = (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)
            hashes[i] = _mixed(value)
            at += lengths[i]
