"""The record of a decision, and checking it again.

A `trace` chains a decision's steps by their hashes; `codegen` writes a much-used plan out as one function
that makes the same trace faster. `replay` checks a trace, with allowances for what an `earlier` release
recorded differently. `audit` says what an answer rests on.
"""
