"""Finding texts by their words and by their meaning. Not a public API.

`words` splits a text into words. `index` ranks any items by them, from the `bitmaps` of which items have
which word, and by the `vectors` of an embedding function if there is one. `beliefs` says what text stands
for a belief, and `passages` cuts documents into pieces that can be ranked. `finder` keeps both up
to date for a base.
"""
