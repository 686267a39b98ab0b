"""The record of a decision, and the ways to check it and lay it out."""
