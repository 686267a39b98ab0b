"""Small helpers that know nothing of decisions."""
