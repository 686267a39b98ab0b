"""The rules file and its pattern languages."""
