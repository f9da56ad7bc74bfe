"""From a sensor's logs to a few explained incidents.

`inputs` reads files and streams, which `sensors` turn into `events`. `context` enriches those, and
`analyzers` score them on running `aggregates`. `incidents` groups them into `findings`, which
`outputs` writes. `monitor` runs it all. `model` trains on flows, and `simulator` invents traffic.
"""
