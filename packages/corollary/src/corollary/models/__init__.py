"""Models: anything with a `name` and `complete(system, prompt)`, and four ready ones."""

from __future__ import annotations

from typing import Protocol, runtime_checkable

from .hosted import AnthropicModel, OpenAIModel
from .local import Call, CallableModel, ScriptedModel

__all__ = [
    "AnthropicModel",
    "Call",
    "CallableModel",
    "Model",
    "OpenAIModel",
    "ScriptedModel",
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
    """The model for `"anthropic:<id>"`, `"claude-..."` or `"openai:<id>"`. A model is returned as it is."""
    if not isinstance(spec, str):
        if hasattr(spec, "name") and callable(getattr(spec, "complete", None)):
            return spec
        raise TypeError(
            f"a model needs `name` and `complete(system, prompt)`, which a {type(spec).__name__} lacks; "
            "wrap a function in CallableModel"
        )
    provider, colon, name = spec.partition(":")
    if provider == "anthropic" and colon:
        return AnthropicModel(name) if name else AnthropicModel()
    if provider == "openai" and name:
        return OpenAIModel(name)
    if spec.startswith("claude-"):
        return AnthropicModel(spec)
    raise ValueError(f"unknown model {spec!r}; write 'anthropic:<id>', 'claude-...' or 'openai:<id>'")
