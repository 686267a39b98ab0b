"""tracecore."""
