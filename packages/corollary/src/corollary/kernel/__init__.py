"""The truth maintenance kernel. `BeliefBase` is its one public class."""

from ..changes import Derived, Event, Rederivation
from .base import BeliefBase

__all__ = ["BeliefBase", "Derived", "Event", "Rederivation"]
