"""From the analyzers' scores to leads and incidents.

`matches` runs an analyzer and picks the events that score, less those that the `allow` file
silences. The `tracker` groups them into findings, each an `open_finding` until it goes quiet.
`corroboration` adds up a host's leads, and a `baseline` ranks them by what is usual at the site.
"""
