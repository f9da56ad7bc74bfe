import numpy as np
import polars as pl

from swarmids.traffic.hashing import combined, text_hashes


def mixed(value):
    value = (value ^ value >> 30) * 0xBF58476D1CE4E5B9 % 2**64
    value = (value ^ value >> 27) * 0x94D049BB133111EB % 2**64
    return value ^ value >> 31


def naive(text):
    value = 0xCBF29CE484222325
    for byte in text.encode():
        value = (value ^ byte) * 0x100000001B3 % 2**64
    return mixed(value)


def test_texts_keep_the_hashes_that_stored_states_hold():
    texts = ["a", None, "łącze.example", "", "a"]
    assert text_hashes(pl.Series(texts)).tolist() == [naive(t) if t else 0 for t in texts]
    assert text_hashes(pl.Series([None], dtype=pl.String)).tolist() == [0]


def test_rows_keep_the_hashes_that_stored_states_hold():
    first = mixed(3 + 1)
    both = mixed((first * 0x9E3779B97F4A7C15 + 5 + 1) % 2**64)
    hashes = combined(np.array([3, 5], np.int32), np.array([5, 3]))
    assert hashes[0] == both != hashes[1]
