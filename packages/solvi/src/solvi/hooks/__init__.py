"""The guard behind `solvi hook`: it checks a coding agent's edits and commands against a rules file.

Its interface is the command line. An agent starts it anew for every edit and waits for it, so the
modules here import what only some calls need at the place that needs it.
"""

__all__: list[str] = []
