"""The agent: a model proposes, the runtime checks, and answers repair themselves."""

from .agent import Agent
from .records import Dependencies, NarrowResult, Report, StepRecord

__all__ = ["Agent", "Dependencies", "NarrowResult", "Report", "StepRecord"]
