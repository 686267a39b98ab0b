"""What `solve` and `review` return.

`review` holds the record of one plan, and `run` adds how the search for it went. `stop` lists the ways a
search can end, `summary` puts a record into words, and `replay` checks one again.
"""
