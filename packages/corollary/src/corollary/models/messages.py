"""What passes between an agent and a model. Both are strings, so any `complete` can take and give them."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Usage:
    """The tokens that calls to a model used. `cached_tokens` is the part of the input read from a cache."""

    input_tokens: int = 0
    output_tokens: int = 0
    cached_tokens: int = 0

    @property
    def total_tokens(self) -> int:
        """Input and output together."""
        return self.input_tokens + self.output_tokens

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
        )


class Prompt(str):
    """The prompt that an agent passes to `complete`. `schema()` makes a JSON Schema of the valid replies."""

    schema: Callable[[], dict[str, Any]]

    def __new__(cls, text: str, schema: Callable[[], dict[str, Any]]) -> Prompt:
        """Attach to `text` the function that makes its schema."""
        prompt = super().__new__(cls, text)
        prompt.schema = schema
        return prompt

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # a cache or another process gets the text alone


class Completion(str):
    """A reply with the tokens that it used. `complete` may return one in place of a plain string."""

    usage: Usage

    def __new__(cls, text: str, usage: Usage | None = None) -> Completion:
        """Attach `usage` to `text`."""
        completion = super().__new__(cls, text)
        completion.usage = usage or Usage()
        return completion
