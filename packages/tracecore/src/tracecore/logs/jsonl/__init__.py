"""A log in a file of JSON lines, with its head in a second file beside it.

`lines` is the format, and `tail` finds where the committed entries end. `backend` reads, `writer` locks and
writes, and `files` names and opens the files for both.
"""
