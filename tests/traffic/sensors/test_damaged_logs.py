"""A damaged log is read, or refused with a message. SWARMIDS_FUZZ_ROUNDS asks for more."""

import json
import random
from contextlib import suppress

import numpy as np
import polars as pl
import pytest

from swarmids.support.errors import InputError
from swarmids.traffic.incidents import Incidents
from swarmids.traffic.inputs.files import is_flow_log, read_flows
from swarmids.traffic.model.features import FEATURES, Extractor
from swarmids.traffic.outputs.eve import as_alert
from tests.flow_logs import FIELDS, HEADER, port_scan
from tests.tables.test_fuzz import ROUNDS, damaged

EVENT = {
    **{"event_type": "flow", "flow_id": 7, "proto": "TCP", "src_ip": "10.0.0.1"},
    **{"src_port": 4000, "dest_ip": "10.0.0.2", "dest_port": 80},
    "flow": {
        **dict.fromkeys(("start", "end"), "2026-01-05T08:00:00.000001+0100"),
        **{"pkts_toserver": 2, "pkts_toclient": 1, "bytes_toserver": 120, "bytes_toclient": 60},
    },
    "tcp": {"tcp_flags_ts": "02", "tcp_flags_tc": "14"},
}
LOGS = {
    "zeek": HEADER + port_scan(ports=8),
    "zeek as csv": (HEADER.partition("#fields\t")[2] + port_scan(ports=8)).replace("\t", ","),
    "zeek as json": f"{json.dumps(FIELDS)}\n" * 8,
    "suricata": f"{json.dumps(EVENT)}\n" * 8,
    "argus": "StartTime,Dur,Proto,SrcAddr,Sport,Dir,DstAddr,Dport,State,TotPkts,TotBytes\n"
    + "2026/01/05 08:00:00.5,0.1,tcp,10.0.0.1,4000,  ->,10.0.0.2,0x0050,S_RA,2,120\n" * 8,
}


@pytest.mark.parametrize("form", LOGS)
def test_a_damaged_log_gives_sound_alerts_or_is_refused(tmp_path, form):
    path, extract, alerts = tmp_path / "log", Extractor(), 0
    for seed in range(ROUNDS):
        path.write_bytes(damaged(LOGS[form].encode(), random.Random(seed)))
        with suppress(InputError):
            is_flow_log(path)
            for flows in map(extract, filter(len, read_flows(path))):
                assert np.isfinite(flows.select(FEATURES[2:]).fill_null(0).to_numpy()).all()
                incidents = Incidents()
                incidents.add(flows.with_columns(pl.lit("scan").alias("class"), row=1, score=1.0))
                for incident in incidents.take_due().iter_rows(named=True):
                    json.dumps(as_alert(incident, dict.fromkeys(FEATURES, 1)), allow_nan=False)
                    alerts += 1
    assert alerts
