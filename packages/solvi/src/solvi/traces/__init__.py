"""The record of a decision, and the ways to check it and lay it out.

`trace` chains the steps of a decision by their hashes, and `audit` lays a trace out for a reader. `replay`
checks the hashes and runs each step again, allowing for what solvi 0.1 recorded differently (`earlier`).
Two modules only save time, and the tests hold each equal to the plain way: `codegen` writes a much-used
plan out as one function, and `rerun` uses that function to replay a store's decisions in bulk.
"""
