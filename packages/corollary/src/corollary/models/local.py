"""Models that run in this process: a script for tests, and any function."""

from __future__ import annotations

import json
from collections import deque
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from ..errors import ModelError


@dataclass(frozen=True)
class Call:
    """One exchange with a `ScriptedModel`."""

    system: str
    prompt: str
    response: str


class ScriptedModel:
    """Gives prepared responses in order, and keeps each exchange in `calls`.

    A response is a string, a dict or list (sent as JSON), or a function from the prompt to one of those.
    """

    def __init__(self, responses: Iterable[Any] = (), *, name: str = "scripted") -> None:
        self.name = name
        self.calls: list[Call] = []
        self._responses = deque([responses] if isinstance(responses, (str, dict)) else responses)

    @property
    def remaining(self) -> int:
        """How many responses are still to be given."""
        return len(self._responses)

    def add(self, *responses: Any) -> ScriptedModel:
        """Queue more responses, and return this model."""
        self._responses.extend(responses)
        return self

    def complete(self, system: str, prompt: str) -> str:
        """The next response. Raises `ModelError` once the script has run out."""
        try:
            response = self._responses.popleft()
        except IndexError:
            raise ModelError(f"model {self.name!r} has no responses left; queue more with add()") from None
        if callable(response):
            response = response(prompt)
        text = response if isinstance(response, str) else json.dumps(response)
        self.calls.append(Call(system, prompt, text))
        return text


class CallableModel:
    """Makes a model of `fn(system, prompt) -> str`."""

    def __init__(self, fn: Callable[[str, str], str], name: str = "callable") -> None:
        self.fn = fn
        self.name = name

    def complete(self, system: str, prompt: str) -> str:
        """What the function returns. Raises `ModelError` if that is not a string."""
        text = self.fn(system, prompt)
        if not isinstance(text, str):
            raise ModelError(f"model {self.name!r} returned a {type(text).__name__}, not a str")
        return text
