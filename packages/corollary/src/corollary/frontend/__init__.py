"""What the command line and the MCP server share. Not a public API."""
