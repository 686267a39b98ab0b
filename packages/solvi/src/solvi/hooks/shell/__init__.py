"""Shell text read as bash, and never run: what it would start and what it would write."""
