"""How beliefs are written into a conversation, and read back from it.

Everything is in the messages themselves, so it lasts through whatever a framework does to store them.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from ..belief import Belief, parse_ref
from ..projector.prompt import as_json

# An entry begins a line. Line breaks within a value are escaped, so no text in one can pass for an entry.
_ENTRY = re.compile(r'^\{"belief": ("(?:[^"\\\n]|\\["\\])*"), "(value|withdrawn)": ', re.M)


def shown(belief: Belief) -> str:
    """The line that tells a model of a belief."""
    return f'{{"belief": {as_json(belief.ref)}, "value": {as_json(belief.value)}}}'


def withdrawn(ref: str, why: str) -> str:
    """The line that tells a model not to rely on a belief."""
    return f'{{"belief": {as_json(ref)}, "withdrawn": {as_json(why)}}}'


@dataclass(frozen=True)
class Transcript:
    """What the user has said, and the ref that the model was last told of for each key."""

    prompts: list[str]
    refs: dict[str, str]

    @classmethod
    def of(cls, prompts: Iterable[str], told: Iterable[object]) -> Transcript:
        """Read the user's prompts, and the contents of the tool results and retry messages, in order."""
        refs: dict[str, str] = {}
        for text in told:
            for quoted, kind in _ENTRY.findall(text) if isinstance(text, str) else ():
                ref = json.loads(quoted, strict=False)
                key = parse_ref(ref)[0]
                if kind == "value":
                    refs[key] = ref
                else:
                    refs.pop(key, None)
        return cls(list(prompts), refs)

    @property
    def task(self) -> str:
        """All that the user has said, whose figures the model may repeat."""
        return "\n".join(self.prompts)
