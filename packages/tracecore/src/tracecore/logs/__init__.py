"""Append-only, hash-chained logs, in a file of JSON lines, in SQLite or in PostgreSQL.

`chain` defines an entry and its hashes. A backend (`jsonl`, `sql`) only moves entries, through the interface
in `backend`, and `verifier` judges them all alike. `log` is what callers hold: `opening` makes one, and
`transaction` is how it is written to. `archive` moves old entries to another log and leaves their links
behind in a `manifest`. `salvage` rescues what is sound in a damaged log, and `seals` lets
outsiders check one.
"""
