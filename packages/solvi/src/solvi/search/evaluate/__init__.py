"""Judging candidates.

`judge` runs the plan on a candidate with the engine's own steps, and is what defines the outcome. `codegen`
writes the same judgement out as plain lines of Python, and `sieve` puts those lines inside the loop over a
space, so that a candidate which is ruled out costs no call of ours.

The lines depend only on a search's `shape`. They spare `exact` values their validation, and leave anything
unusual to the Judge by way of `detours`.
"""
