"""Search: put candidates to a System's checks, keep the best, and say whether that result is exact.

`api.search` is the way in. It checks its `options`, and `prepare` turns them into a `problem` and one of the
`spaces`. `walk/` visits the space until one of the `limits` is reached, `parallel/` does so on many workers,
and `evaluate/` gives each candidate one of the `outcomes`. A `tally` counts those, with the best candidates
in `kept` and the nodes already expanded in `keys`. `result/` makes the record of the run, and `mistakes`
warns of what the caller probably did not mean.
"""

from .api import search
from .limits import Stop
from .mistakes import SearchWarning
from .progress import Progress
from .result.run import SearchRun
from .spaces import Tree
from .tally import Broken, Nearest

__all__ = ["Broken", "Nearest", "Progress", "SearchRun", "SearchWarning", "Stop", "Tree", "search"]
