"""The tables of a log."""

from __future__ import annotations

import sqlalchemy as sa

from ..chain import ID_LENGTH

_Position = sa.BigInteger().with_variant(sa.Integer(), "sqlite")  # there, INTEGER is the table's own key
schema = sa.MetaData()
heads = sa.Table(
    "tracecore_head",
    schema,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("count", sa.BigInteger, nullable=False),
    sa.Column("hash", sa.Text, nullable=False),
)
rows = sa.Table(
    "tracecore_entries",
    schema,
    sa.Column("seq", _Position, primary_key=True, autoincrement=False),
    sa.Column("time", sa.Double, nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("more", sa.Integer, nullable=False),
    *(sa.Column(name, sa.Text, nullable=False) for name in ("prev", "digest", "hash", "salt", "tags")),
    sa.Column("body", sa.Text),  # not JSONB, which rewrites numbers and the order of keys
    sa.Index("ix_tracecore_entries_kind", "kind", "seq"),
)
tags = sa.Table(
    "tracecore_tags",
    schema,
    sa.Column("tag", sa.Text, primary_key=True),
    sa.Column("seq", _Position, primary_key=True),
    sqlite_with_rowid=False,
)
# Literal numbers, or a query would not be seen to match the index.
entry_id = sa.func.substr(rows.c.hash, sa.literal_column("1"), sa.literal_column(str(ID_LENGTH)))
sa.Index("ix_tracecore_entries_id", entry_id)

# Not part of the log: a cache, which PostgreSQL gets when the log is first sealed.
tree = sa.Table(
    "tracecore_tree",
    sa.MetaData(),
    sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)
