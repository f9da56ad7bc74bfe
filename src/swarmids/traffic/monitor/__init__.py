"""One run over logs or a stream, from the inputs to the alerts.

The `monitor` feeds batches of events to the `pipeline`, saves the `state`, and keeps the run's
`coverage`. `learning` and `evaluation` are the same run, for a baseline and against labels.
"""
