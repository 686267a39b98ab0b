"""Tools: functions that the runtime executes for a model, and whose results become premises."""

from .definition import Tool, tool

__all__ = ["Tool", "tool"]
