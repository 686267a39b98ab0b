"""The record of a search, and taking a stopped one up again."""
