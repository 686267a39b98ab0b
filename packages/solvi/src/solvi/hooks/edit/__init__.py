"""Applying an agent's edit in memory, to see what it adds and removes.

`edits` reads the edit tools' input and `patch` reads Codex's patches. Both hand a file's old and new text to
`changes`, which finds the added lines (`linediff`) and the Python calls on them (`python_calls`, which parses
only the `python_excerpt` that matters). `folders` names the guarded files that a whole folder stands for.
"""
