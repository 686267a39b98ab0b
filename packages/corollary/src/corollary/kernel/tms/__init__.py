"""The dependency graph, and the labels and indexes kept over it."""
