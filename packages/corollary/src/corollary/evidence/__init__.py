"""The rules of evidence, which a base applies when something is written and a verifier applies again.

`citations` judges a value against its quote or cell, `citing` makes the source of a new citation, and
`restatement` says whether one outlives a change of its document. `conclusions` judges the figures in a
model's words, with the scales that `lending` carries from citations through arithmetic, and `literals` those
in its formulas.

Each rule gives its objections as sentences. A strict base refuses on any of them, and on another base
they are the warnings of `verify`.
"""
