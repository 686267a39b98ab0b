"""Search: put candidates to a System's checks, keep the best, and say whether that result is exact."""

from .api import search
from .limits import Stop
from .problem import SearchWarning
from .progress import Progress
from .result.run import SearchRun
from .spaces import Tree
from .tally import Broken, Nearest

__all__ = ["Broken", "Nearest", "Progress", "SearchRun", "SearchWarning", "Stop", "Tree", "search"]
