"""solvi."""
