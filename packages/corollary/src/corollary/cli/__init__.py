"""The `corollary` command. Not a public API."""
