"""The rules file and its pattern languages.

`rulefile` reads a file, through the cache in `parsed`, switches on the `packs` that it names and layers it
over the user's. `rule` validates one rule. Paths are matched by `globs`, lines by `regexes`, and commands and
Python calls by `patterns`, with `programs` for what is known of each program's options.
"""
