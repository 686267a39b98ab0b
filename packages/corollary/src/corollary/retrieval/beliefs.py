"""What a search sees of a belief."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice

from ..belief import Belief
from .words import name_of, words

MATCHED_CHARS = 2000  # of a value; a longer one would match nearly any query
MATCHED_PARTS = 100  # of a list or mapping
_AS_SPACES = str.maketrans(":_", "  ")


def searchable(belief: Belief) -> str:
    """A belief's key and claim, the texts in its value, and its source's quote or arguments."""
    return " ".join(dict.fromkeys([belief.key.translate(_AS_SPACES), *_texts(belief)]))


def terms(belief: Belief) -> tuple[set[str], set[str]]:
    """The words of its `searchable` text, and the tag of each name in its key."""
    found, tags = set(), set()
    for name in belief.key.split(":"):
        own, tag = _terms_of_name(name)
        found |= own
        tags.add(tag)
    for text in _texts(belief):
        found |= words(text)
    return found, tags


# Keys share most of their names. Nothing else of a belief is kept here, since it may be erased.
@lru_cache(maxsize=4096)
def _terms_of_name(name: str) -> tuple[set[str], str]:
    return words(name), name_tag(name)


def _texts(belief: Belief) -> Iterable[str]:
    parts = [belief.claim]
    if not isinstance(belief.value, (int, float)) and belief.value is not None:
        found = (
            text for name, leaf in leaves(belief.value) for text in (name, leaf) if isinstance(text, str)
        )
        parts.append(" ".join(filter(None, found))[:MATCHED_CHARS])
    if belief.source.detail:
        given = (str(leaf) for _, leaf in leaves(belief.source.args) if type(leaf) in (str, int))
        parts.append(" ".join([belief.source.quote or "", *given]).strip()[:MATCHED_CHARS])
    return filter(None, parts)


def leaves(value: object) -> Iterator[tuple[str, object]]:
    """The first plain parts of a value, each with the name of its field, if it has one."""
    queue: list[tuple[str, object]] = [("", value)]
    for name, part in queue:
        room = MATCHED_PARTS - len(queue)
        if isinstance(part, Mapping):
            queue += ((str(field), item) for field, item in islice(part.items(), room))
        elif isinstance(part, (list, tuple)):
            queue += ((name, item) for item in part[:room])
        else:
            yield name, part


def name_tag(name: str) -> str:
    """The tag of the beliefs whose key has this name between its colons."""
    return "=" + name_of(name)
