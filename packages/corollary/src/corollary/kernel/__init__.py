"""The truth maintenance kernel. `BeliefBase` is its one public class.

Its methods are in `queries` (reading), `operations` (changing) and `base` (making and storing). A change runs
inside a `transaction`: a module of `ops` decides what is to happen and says so in `events`, and `state`
applies each event to the graph in `tms`, keeping what it needs to undo it. `persist` does the storing.
"""

from ..changes import Derived, Event, Rederivation
from .base import BeliefBase

__all__ = ["BeliefBase", "Derived", "Event", "Rederivation"]
