import polars as pl

from swarmids.traffic.simulator import write_demo_log
from swarmids.traffic.simulator.demo import simulate_day


def test_quiet_attacks_lie_on_hosts_that_have_no_label(tmp_path):
    write_demo_log(tmp_path / "conn.log", 0)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["conn.log", "dns.log", "ssl.log"]
    conn, dns, ssl = (
        pl.read_csv(
            tmp_path / f"{log}.log",
            separator="\t",
            comment_prefix="#",
            has_header=False,
            infer_schema=False,
        )
        for log in ("conn", "dns", "ssl")
    )
    uid, src, dst, label = pl.nth(1), pl.nth(2), pl.nth(4), pl.nth(-2)
    labelled, unknown = conn.filter(label != "Unknown"), conn.filter(label == "Unknown")
    assert labelled.height == simulate_day(0).height
    hosts = [{*part.select(src).to_series()} for part in (labelled, unknown)]
    assert hosts[0].isdisjoint(hosts[1])
    assert {*dns.select(uid).to_series()} <= {*unknown.select(uid).to_series()}
    assert dns.filter(pl.nth(8) == "TXT", src == "10.1.0.13").height == 400
    beacon = ssl.filter(pl.nth(6) == "-")
    assert beacon.select(src, dst).n_unique() == 1
    assert 85 < beacon.height < 95
