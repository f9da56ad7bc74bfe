import ipaddress

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from swarmids.traffic.addresses import parse_addresses, spell_addresses

BAD = (None, 0, 0)
GROUPS = st.lists(st.sampled_from([0, 0, 1, 0xAB, 0xFFFF, 0x2001]), min_size=8, max_size=8)


def naive(text):
    try:
        address = ipaddress.ip_address(text)
    except ValueError:
        return BAD
    number = int(address) | (0xFFFF << 32 if address.version == 4 else 0)
    return str(getattr(address, "ipv4_mapped", None) or address), number >> 64, number % 2**64


def parsed(*texts):
    return parse_addresses(pl.Series(texts, dtype=pl.String)).rows()


@settings(deadline=None, derandomize=True)
@given(st.lists(GROUPS), st.lists(st.ip_addresses()))
def test_every_spelling_agrees_with_ipaddress(groups, addresses):
    addresses += [ipaddress.ip_address(":".join(f"{g:x}" for g in eight)) for eight in groups]
    texts = [text for a in addresses for text in (str(a), a.exploded.upper())]
    assert parsed(*texts) == [naive(text) for text in texts]
    text, high, low = parse_addresses(pl.Series(texts, dtype=pl.String))
    assert spell_addresses(high.to_numpy(), low.to_numpy()).to_list() == text.to_list()


@settings(deadline=None, derandomize=True, max_examples=300)
@given(st.lists(st.sampled_from([":", "::", "1", "ffff", "1.2.3.4", ".", "256", "g", "1:2:3:"])))
def test_near_misses_agree_with_ipaddress(pieces):
    text = "".join(pieces)
    assert parsed("10.0.0.1", text, None) == [naive("10.0.0.1"), naive(text), BAD]


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("::ffff:203.0.113.9", "203.0.113.9"),
        ("::FFFF:cb00:7109", "203.0.113.9"),
        ("203.000.113.009", "203.0.113.9"),
        (" 203.0.113.9 ", "203.0.113.9"),
        ("[2001:db8::1]", "2001:db8::1"),
        ("fe80::1%eth0", "fe80::1"),
    ],
)
def test_a_host_is_one_host_however_it_is_spelt(text, host):
    assert parsed(text) == [naive(host)]


@pytest.mark.parametrize("text", ["203.0.", "", "1.2.3.4.5", "00:1d:09:5b:d6:84", "é", "1" * 999])
def test_what_is_no_address_is_null(text):
    assert parsed(text) == [BAD]
