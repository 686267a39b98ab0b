"""Small helpers that know nothing of decisions.

`fields` is a base for records, `jsonfile` reads what users type, `source` writes generated functions, and
`wording` puts values into messages.
"""
