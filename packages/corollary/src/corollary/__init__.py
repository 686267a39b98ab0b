"""corollary."""
