"""The server behind `corollary mcp`. Not a public API.

`verbs` has the server's own tools, `served` runs the user's, and `server` offers both to a client.
"""

from .server import make_server as make_server
