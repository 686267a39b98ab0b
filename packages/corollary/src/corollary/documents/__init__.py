"""Documents as a reader sees them: text with sentences, pages and tables.

A base stores each document as one text, in which tables are Markdown. `readers` makes such a text from a
file. `document` indexes it, `tables` finds its tables, and `cells` finds the cell that labels name.
`scales` and `periods` read what headers say: "in millions", "Q2 2019".
"""
