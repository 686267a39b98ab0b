"""Visiting the candidates of a space."""
