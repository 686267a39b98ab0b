"""Putting the guard into an agent's settings, and checking that it works."""
