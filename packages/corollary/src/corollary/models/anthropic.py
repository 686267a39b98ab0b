"""Claude, through Anthropic's SDK."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any

from ..contract import CONTRACT_SCHEMA
from ..contract.schema import SCALAR
from ..errors import ModelError
from .hosted import HostedModel, Request, field, tokens
from .messages import Prompt, Usage

_FALLBACK_BETA = "server-side-fallback-2026-07-01"
# The SDK's clients for other companies' platforms, which lack server-side fallbacks.
_PLATFORM = re.compile("Anthropic(?:Bedrock|Vertex|Foundry|AWS|GoogleCloud)")
# The models that are known to refuse `effort`. Any other that does is found out on the first call.
_WITHOUT_EFFORT = re.compile(r"haiku-4|claude-3|sonnet-4(?:-[05]\b|[-@]20|$)|opus-4(?:-[01]\b|[-@]20|$)")
_CACHEABLE_CHARS = 4000  # about 1,024 tokens; the server caches no shorter prefix
# The stop reasons after which a message's text is not the whole of a valid reply.
_UNFINISHED = {
    "max_tokens": "it was truncated at max_tokens; raise max_tokens",
    "model_context_window_exceeded": "it was truncated at the context window; show fewer beliefs",
    "schema_enforcement_failed": "it did not match the schema",
    "server_timeout": "it was truncated when the server ran out of time",
    "pause_turn": "it was truncated when the server paused the turn",
    "compaction": "it was truncated when the server paused to compact the context",
}


class AnthropicModel(HostedModel):
    """A Claude model, through the `anthropic` SDK.

    `structured` has the server enforce the turn's schema. `fallbacks` lets the server try other models
    when this one declines. Pass `None` for `effort` or `fallbacks` to leave them out; they are left out
    anyway for a model or platform that lacks them. `cache` marks the part of a prompt that stays the
    same from turn to turn for the server's prompt cache.
    """

    _library, _client_class = "anthropic", "Anthropic"

    def __init__(
        self,
        model: str = "claude-opus-5-5",
        *,
        max_tokens: int = 16000,
        effort: str | None = "high",
        structured: bool = False,
        fallbacks: str | Sequence[Mapping[str, Any]] | None = "default",
        cache: bool = True,
        client: Any = None,
    ) -> None:
        super().__init__(model, client)
        self.max_tokens = max_tokens
        self.effort = effort
        self.structured = structured
        self.fallbacks = fallbacks
        self.cache = cache

    def request(self, system: str, prompt: str) -> Request:
        """The keyword arguments of `messages.create`."""
        request: Request = {
            "model": self.model,
            "max_tokens": self.max_tokens,
            "system": system,
            "messages": [{"role": "user", "content": self._content(system, prompt)}],
        }
        output: dict[str, Any] = {}
        if self.effort and "effort" not in self._declined and not _WITHOUT_EFFORT.search(self.model):
            output["effort"] = self.effort
        if self.structured:
            output["format"] = {"type": "json_schema", "schema": self._schema(prompt)}
        if output:
            request["output_config"] = output
        elsewhere = any(_PLATFORM.search(kind.__name__) for kind in type(self._client).__mro__)
        if self.fallbacks and not elsewhere and "fallbacks" not in self._declined:
            request.update(betas=[_FALLBACK_BETA], fallbacks=self.fallbacks)
        return request

    def _content(self, system: str, prompt: str) -> str | list[dict[str, Any]]:
        cut = prompt.find("\n# Task\n") + 1
        if not (self.cache and cut) or len(system) + cut < _CACHEABLE_CHARS or "cache" in self._declined:
            return str(prompt)
        stable = {"type": "text", "text": prompt[:cut], "cache_control": {"type": "ephemeral"}}
        return [stable, {"type": "text", "text": prompt[cut:]}]

    def _schema(self, prompt: str) -> dict[str, Any]:
        if not isinstance(prompt, Prompt) or "schema" in self._declined:
            return CONTRACT_SCHEMA
        turn = prompt.schema()
        turn["$defs"]["value"] = SCALAR  # the server allows no open objects
        if _is_open(turn):
            return CONTRACT_SCHEMA
        schema: dict[str, Any] = import_module(self._library).transform_schema(turn)
        return schema

    def _features_named(self, request: Request, complaint: str) -> Iterator[str]:
        # A level that the model lacks is the caller's to correct, so it is not dropped in silence.
        if re.search(
            r"not support (?:the )?effort(?! level)|effort\W+(?:extra inputs|is not supp)", complaint
        ):
            yield "effort"
        if "fallback" in complaint and self.fallbacks == "default":
            yield "fallbacks"
        if "cache_control" in complaint:
            yield "cache"
        if "schema" in complaint or "grammar" in complaint:
            yield "schema"

    def _send(self, request: Request) -> Any:
        api = self.client.beta if "betas" in request else self.client
        return api.messages.create(**request)

    def _usage(self, usage: object) -> Usage:
        cached = tokens(usage, "cache_read_input_tokens")
        uncached = tokens(usage, "input_tokens") + tokens(usage, "cache_creation_input_tokens")
        return Usage(uncached + cached, tokens(usage, "output_tokens"), cached)

    def _read(self, reply: Any) -> str:
        if reply.stop_reason == "refusal":
            details = field(reply, "stop_details")
            raise self._refusal(field(details, "explanation") or field(details, "category"))
        if reply.stop_reason in _UNFINISHED:
            raise ModelError(f"the reply of {self.name} is unusable: {_UNFINISHED[reply.stop_reason]}")
        return "".join(block.text for block in reply.content if block.type == "text")


def _is_open(schema: Mapping[str, Any]) -> bool:
    """Whether a tool takes a value of any type or an object with any fields, which the server cannot say."""
    if not schema.keys() & {"type", "anyOf", "oneOf", "$ref", "enum", "const"}:
        return True
    if schema.get("type") == "object" and ("properties" not in schema or schema.get("additionalProperties")):
        return True
    parts = [*schema.get("properties", {}).values(), *schema.get("$defs", {}).values()]
    parts += [*schema.get("anyOf", ()), *schema.get("oneOf", ())]
    if schema.get("type") == "array":
        parts.append(schema.get("items", {}))
    return any(map(_is_open, parts))
