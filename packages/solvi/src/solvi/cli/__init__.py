"""The `solvi` command.

`app` puts the verbs together, and each other module holds a verb or a few that belong together. All of them
read their arguments through `inputs`, print through `output`, and end through `errors`.
"""

from .app import app, main

__all__ = ["app", "main"]
