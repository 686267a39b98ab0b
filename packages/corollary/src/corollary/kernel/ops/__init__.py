"""The operations that change a base. Each checks a request and turns it into events for `State.apply`.

`premises` asserts, `conclusions` records what was derived, and `withdrawal` and `erasure` take things back.
`rederive` is `propagate`. `tracking` runs the rules of `compute`, and `families` keeps those of `for_each`.
`conflicts` finds and resolves disagreements, `outcomes` tells the ledger, and `strictness` checks figures.
"""
