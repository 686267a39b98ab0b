"""Beliefs for an agent that another framework runs: see `pydantic_ai` and `langgraph` in this package.

Both leave the work to `recorder`, which reads from a `transcript` what the model has been shown.
"""

from .recorder import UnsupportedAnswer

__all__ = ["UnsupportedAnswer"]
