"""The operations that change a base."""
