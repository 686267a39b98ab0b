"""Hash-chained logs, and the backends that store them."""
