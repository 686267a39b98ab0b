"""A base as a snapshot, or as events in a log.

`snapshot` defines the one-file format, which `snapshot_text` writes and `snapshot_records` reads quickly.
`rebuild` makes a state from records, wherever they come from.

A durable base changes inside `durable`'s transactions. `journal` writes each call's events (`event_codec`) as
log entries (`calls`), and now and then an `outline` of what is live as a checkpoint, from which `loading`
opens the base. `upkeep` shortens a log and leaves a `start` in place of what it took. `audit` compares
checkpoints and starts with the events, and `sealed` makes proofs that can be checked without the log.
"""
