"""Visiting the candidates of a space.

What is left of a space is a `frontier` of pieces, or a `beam` of them, and `walk` takes them in turn. In a
Tree, `depth` follows a piece all the way down, and `breadth` opens just one level of it. Both ask `cuts`
whether a key or a bound rules a node out, and hold what they find against the bounds above it (`ceilings`).
After the walk, `audit` and `conflict` use `explore` to look below the nodes that were cut.
"""
