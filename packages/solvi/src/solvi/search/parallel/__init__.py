"""Sharing a search out among workers."""
