from ipaddress import ip_address, ip_network

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from swarmids import InputError
from swarmids.traffic.context.clock import Clock
from swarmids.traffic.context.domains import registered_domain
from swarmids.traffic.context.enricher import Enricher
from swarmids.traffic.context.home import parse_networks
from tests.traffic.scenes import OUTSIDE, PC, SYN, conn, events_of, http, query, tls


def ticks(times):
    times = np.array(times, float)
    return Clock().read(times, times, np.arange(len(times)))


def described(rows, home=()):
    enricher = Enricher(parse_networks(home))
    return enricher, enricher.names.with_names(enricher.enrich(events_of(rows)).connections)


def test_a_stray_time_does_not_move_the_clock():
    read = ticks([0, 1, 2, 86_400, 3, 4, -86_400, 5, 6, 7])
    assert read["now"].max() == read["clock"].max() == 5


@pytest.mark.parametrize("step", [-86_400, 365 * 86_400])
def test_the_clock_follows_a_step_without_ageing_the_aggregates_by_it(step):
    read = ticks([*range(100), *(step + np.arange(100, 200))])
    assert read["now"][-1] == step + 197
    assert (np.diff(read["clock"]) >= 0).all()
    assert 150 < read["clock"][-1] < 1500


@given(st.ip_addresses(v=4) | st.ip_addresses(v=6), st.integers(0, 32), st.integers(-2, 2))
def test_named_networks_hold_what_ipaddress_says(address, host_bits, off):
    network = ip_network((address, address.max_prefixlen - host_bits), strict=False)
    number = (int(network[-1 if off > 0 else 0]) + off) % 2**address.max_prefixlen
    near = type(address)(number)
    enricher, flows = described([conn(0, str(near), OUTSIDE)], [str(network)])
    if not flows["multicast"].item() and not getattr(near, "ipv4_mapped", None):
        assert flows["src_home"].item() == (ip_address(near) in network)
    assert enricher.home.networks == [str(network)]


def test_a_public_network_is_home_once_it_has_dealt_with_all_the_world():
    knocks = [conn(i, f"{11 + i}.1.1.1", "192.0.2.10", 22, **SYN) for i in range(9)]
    sweep = [conn(10 + i, "203.0.113.9", f"192.0.2.{i}", 22, **SYN) for i in range(50)]
    enricher, flows = described([*knocks, *sweep, conn(99, PC, "192.0.2.10")])
    assert enricher.home.networks == ["10.0.0.0/8", "192.0.2.0/24"]
    assert flows["outsider"].to_list() == [False] * 4 + [True] * 55 + [False]


def test_a_network_that_is_none_is_refused():
    with pytest.raises(InputError, match=r"10\.0\.0\.0/33"):
        parse_networks(["192.0.2.0/24,10.0.0.0/33"])


@pytest.mark.parametrize(
    ("name", "domain"),
    [
        ("a.b.example.co.uk", "example.co.uk"),
        ("x.d111.cloudfront.net", "d111.cloudfront.net"),
        ("data.tunnel.nosuchsuffix", "tunnel.nosuchsuffix"),
    ],
)
def test_names_group_by_registered_domain(name, domain):
    assert registered_domain(name) == domain


def test_a_connection_takes_its_own_sessions_name_and_else_the_latest_answer():
    rows = [
        conn(0),
        query(1, "one.rare.example", "10.0.0.9", answers=["alias.example.net", OUTSIDE]),
        conn(2),
        *(tls(3, "www.microsoft.com"), conn(3)),
        *(http(4, "far.example.net:443", dst="10.0.0.3", port=3128, method="CONNECT"),),
        conn(4, dst="10.0.0.3", port=3128),
    ]
    _, flows = described(rows)
    assert flows.select("name", "popular", "proxied", "dns_logged").rows() == [
        (None, False, False, False),
        ("one.rare.example", False, False, True),
        ("www.microsoft.com", True, False, True),
        ("far.example.net", False, True, True),
    ]
