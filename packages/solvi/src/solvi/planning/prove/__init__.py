"""Proving that no plan is cheaper, or that none exists, by covering all plans.

A `Trial` (in `trial`) judges pieces with exact arithmetic and keeps what one search has learned. `grid`,
`assign` and `sequences` each cover the plans of a shape, and `repair` those with few changes from an earlier
plan. `prover` chooses among them, and cuts a refutation down to a conflict with nothing spare.

Every search is a generator that pauses after each small step, so that it can take turns with the annealing.
"""
