"""The dependency graph, and the labels and indexes kept over it. Nothing here knows of events or storage.

`cells` are the revisions and justifications, `graph` holds them, and `labeling` says which are `IN`. From the
labels follow `supports`, `confidence`, `constraints` and the `changelog`. `watches` notices the new keys that
tracked rules must hear of, by way of `key_index`. `past` describes what a durable base has left in its log.
"""
