"""Tools: functions that the runtime executes for a model, and whose results become premises.

`definition` has `Tool` and its decorator. `signature` fits a model's arguments to a function's parameters,
and `annotations` converts each one to its declared type.
"""

from .definition import Tool, tool

__all__ = ["Tool", "tool"]
