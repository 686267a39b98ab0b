"""Models: anything with a `name` and `complete(system, prompt)`, and four ready ones.

`anthropic` and `openai` speak to those SDKs, and share their handling of failures in `hosted`. `local` has
the models that run in this process. `messages` lets a prompt carry its schema and a reply its token counts.
"""

from __future__ import annotations

import json
from typing import Any, Protocol, runtime_checkable
from urllib.parse import parse_qsl

from .anthropic import AnthropicModel
from .local import Call, CallableModel, ScriptedModel
from .messages import Completion, Prompt, Usage
from .openai import OpenAIModel

__all__ = [
    "AnthropicModel",
    "Call",
    "CallableModel",
    "Completion",
    "Model",
    "OpenAIModel",
    "Prompt",
    "ScriptedModel",
    "Usage",
    "resolve_model",
]


@runtime_checkable
class Model(Protocol):
    """What an agent needs of a language model."""

    @property
    def name(self) -> str:
        """The name under which its conclusions are recorded, as `model:<name>`."""

    def complete(self, system: str, prompt: str) -> str:
        """The reply to one prompt. Raises `ModelError` if there is none."""


def resolve_model(spec: Model | str) -> Model:
    """The model for `"anthropic:<id>"`, `"claude-..."` or `"openai:<id>"`. A model is returned as it is.

    Settings may follow as in a URL: `"claude-opus-5-5?effort=none&max_tokens=4000"`.
    """
    if not isinstance(spec, str):
        if hasattr(spec, "name") and callable(getattr(spec, "complete", None)):
            return spec
        raise TypeError(
            f"a model needs `name` and `complete(system, prompt)`, which a {type(spec).__name__} lacks; "
            "wrap a function in CallableModel"
        )
    model, _, query = spec.partition("?")
    provider, colon, name = model.partition(":")
    settings = {option: _setting(text) for option, text in parse_qsl(query, keep_blank_values=True)}
    if provider == "openai" and name:
        return OpenAIModel(name, **settings)
    if not (provider == "anthropic" and colon) and not model.startswith("claude-"):
        raise ValueError(f"unknown model {spec!r}; write 'anthropic:<id>', 'claude-...' or 'openai:<id>'")
    if unknown := settings.keys() - _CLAUDE_SETTINGS:
        raise ValueError(f"unknown setting {min(unknown)!r}; choose from {', '.join(_CLAUDE_SETTINGS)}")
    name = name if provider == "anthropic" else model
    return AnthropicModel(name, **settings) if name else AnthropicModel(**settings)


_CLAUDE_SETTINGS = ("effort", "max_tokens", "structured", "fallbacks", "cache")


def _setting(text: str) -> Any:
    try:
        return None if text.lower() in ("", "none", "off") else json.loads(text.lower())
    except ValueError:
        return text
