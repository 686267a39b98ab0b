"""The `corollary` command. Not a public API."""

__all__: list[str] = []
