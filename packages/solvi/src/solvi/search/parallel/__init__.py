"""Sharing a search out among workers.

The `leader` hands shares of the frontier to a `pool` of processes, or to the caller's executor, and adds up
what each `worker` sends back. `shipping` pickles what goes between them.
"""
