"""The record of a search, and taking a stopped one up again.

`conclude` fills in a `run` (whose fields are in `record`) and asks the winner in full. `summary` puts it into
words. A `cursor` saves where the search stopped, with a tree's nodes as `places`, and `resume` goes on from
there.
"""
