"""The record of a decision, and checking it again.

A `trace` chains a decision's steps by their hashes; `replay` checks a trace, with allowances for what an
`earlier` release recorded differently. `codegen` writes a much-used plan out as functions that do both
faster. `audit` says what an answer rests on.
"""
