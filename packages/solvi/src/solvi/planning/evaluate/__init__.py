"""Judging single pieces of a plan, for the search and for the proofs.

`terms` sorts a catalog's checks and costs into families that share their pieces, with every fact filled in.
`codegen` turns a family into one lean function for the search's inner loop.
"""
