"""A base as a snapshot, or as events in a log."""
