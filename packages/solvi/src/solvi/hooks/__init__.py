"""The guard behind `solvi hook`: it checks a coding agent's edits and commands against a rules file.

Its interface is the command line. A call comes in at `entry`, and `guard` takes it to an answer:

1. `agents` reads the agent's JSON, and `project` finds the root, the `rules` and the log.
2. `calls` turns the tool's input into an `action`, through `edit` for edits, or `shell` and `effects` for
   commands. This is the only step that looks at the disk.
3. `judge` applies the rules to the action and logs the verdict, which `audit` can judge again later.

`turn` holds what spans several calls, such as the check of what really changed on disk, and `setup` installs
the hooks. An agent starts a process for every call and waits for it, so the modules here import what only
some calls need at the place that needs it.
"""

__all__: list[str] = []
