"""What the command line and the MCP server share. Not a public API."""

__all__: list[str] = []
