"""Reading figures, dates and quotes in text: the one matcher that solvi and corollary share.

`normalise` gives texts that a reader would call the same one spelling, and all else works on that.
`figures` and `dates` find what a text writes, and `signs` says which signs a figure can have there.
`passage` answers "does this span state this value?", and `quotes` finds a quote in a long text.
"""

from .dates import read_dates
from .figures import EXACT, MONEY, POWERS, Figure, as_number, find_figures, parse_number
from .normalise import flatten, normalise
from .passage import Passage, is_same_number, items_of, span_is_value
from .quotes import INDEXED_FROM, QuoteIndex
from .signs import signs_of

__all__ = [
    "EXACT",
    "INDEXED_FROM",
    "MONEY",
    "POWERS",
    "Figure",
    "Passage",
    "QuoteIndex",
    "as_number",
    "find_figures",
    "flatten",
    "is_same_number",
    "items_of",
    "normalise",
    "parse_number",
    "read_dates",
    "signs_of",
    "span_is_value",
]
