"""Seals and receipts, in the formats that transparency logs use.

`notes` has the keys and signs, `merkle` is the tree of RFC 6962, and `tree` keeps a log's tree between
seals. `checking` holds a log against a seal, and `receipts` proves single entries
to someone who has no store.
"""
