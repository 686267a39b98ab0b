"""Putting the guard into an agent's settings, and checking that it works.

`install` decides which hooks an agent gets, and `settings` rewrites the agent's file around them. `doctor`
runs the installed hooks on a sample, and asks `codex_trust` whether Codex would start them at all.
"""
