"""Models behind the Anthropic and OpenAI SDKs. Retries and time-outs are the SDK client's own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Coroutine, Mapping, Sequence
from importlib import import_module
from typing import Any

from ..contract import CONTRACT_SCHEMA
from ..errors import ModelError, ModelRefusalError

_FALLBACK_BETA = "server-side-fallback-2026-07-01"
# Clients for other companies' platforms, which lack server-side fallbacks.
_PLATFORMS = ("Bedrock", "Vertex", "Foundry")
# The stop reasons after which a message's text is not the whole of a valid reply.
_UNFINISHED = {
    "max_tokens": "it was truncated at max_tokens; raise max_tokens",
    "model_context_window_exceeded": "it was truncated at the context window; show fewer beliefs",
    "schema_enforcement_failed": "it did not match the schema",
    "server_timeout": "it was truncated when the server ran out of time",
    "pause_turn": "it was truncated when the server paused the turn",
    "compaction": "it was truncated when the server paused to compact the context",
}


class _MissingSDK(ModelError, ImportError):
    """The provider's library is not installed."""


class _HostedModel(ABC):
    """Makes the client when it is first needed, and turns every failure of a call into `ModelError`."""

    _library: str
    _client_class: str

    def __init__(self, model: str, client: Any) -> None:
        self.name = self.model = model
        self._client = client

    @property
    def client(self) -> Any:
        """The SDK client: the one given, or else one configured by the SDK's environment variables."""
        if self._client is None:
            try:
                sdk = import_module(self._library)
            except ImportError as error:
                raise _MissingSDK(f"{type(self).__name__} needs: pip install {self._library}") from error
            self._client = getattr(sdk, self._client_class)()
        return self._client

    def complete(self, system: str, prompt: str) -> str:
        """The model's reply. Raises `ModelRefusalError` if it declines, `ModelError` on any other failure."""
        try:
            reply = self._send(self.request(system, prompt))
            if isinstance(reply, Coroutine):
                reply.close()
                raise ModelError(f"pass a synchronous client such as {self._client_class}(), also for arun")
            text = self._read(reply)
        except ModelError:
            raise
        except Exception as error:
            raise ModelError(f"the call to {self.name} failed: {type(error).__name__}: {error}") from error
        if not text.strip():
            raise ModelError(f"{self.name} gave an empty reply with no text")
        return text

    @abstractmethod
    def request(self, system: str, prompt: str) -> dict[str, Any]:
        """The keyword arguments that are sent to the SDK."""

    @abstractmethod
    def _send(self, request: dict[str, Any]) -> Any: ...

    @abstractmethod
    def _read(self, reply: Any) -> str: ...

    def _refusal(self, reason: str | None) -> ModelRefusalError:
        return ModelRefusalError(f"{self.name} declined to reply: {reason or 'refusal'}")


class AnthropicModel(_HostedModel):
    """A Claude model, through the `anthropic` SDK.

    `structured` has the server enforce `CONTRACT_SCHEMA`. `fallbacks` lets the server try other models
    when this one declines. Pass `None` for `effort` or `fallbacks` to leave them out.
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
        client: Any = None,
    ) -> None:
        super().__init__(model, client)
        self.max_tokens = max_tokens
        self.effort = effort
        self.structured = structured
        self.fallbacks = fallbacks

    def request(self, system: str, prompt: str) -> dict[str, Any]:
        """The keyword arguments of `messages.create`."""
        request: dict[str, Any] = {
            "model": self.model,
            "max_tokens": self.max_tokens,
            "system": system,
            "messages": [{"role": "user", "content": prompt}],
        }
        output: dict[str, Any] = {"effort": self.effort} if self.effort else {}
        if self.structured:
            output["format"] = {"type": "json_schema", "schema": CONTRACT_SCHEMA}
        if output:
            request["output_config"] = output
        if self.fallbacks and not any(platform in type(self._client).__name__ for platform in _PLATFORMS):
            request.update(betas=[_FALLBACK_BETA], fallbacks=self.fallbacks)
        return request

    def _send(self, request: dict[str, Any]) -> Any:
        api = self.client.beta if "betas" in request else self.client
        return api.messages.create(**request)

    def _read(self, reply: Any) -> str:
        if reply.stop_reason == "refusal":
            details = getattr(reply, "stop_details", None)
            raise self._refusal(getattr(details, "explanation", None) or getattr(details, "category", None))
        if reply.stop_reason in _UNFINISHED:
            raise ModelError(f"the reply of {self.name} is unusable: {_UNFINISHED[reply.stop_reason]}")
        return "".join(block.text for block in reply.content if block.type == "text")


class OpenAIModel(_HostedModel):
    """A model behind OpenAI's chat completions API, or any server that speaks it.

    `options`, such as `temperature`, go to `chat.completions.create` as they are.
    """

    _library, _client_class = "openai", "OpenAI"

    def __init__(self, model: str, *, json_mode: bool = True, client: Any = None, **options: Any) -> None:
        super().__init__(model, client)
        self.json_mode = json_mode
        self.options = options

    def request(self, system: str, prompt: str) -> dict[str, Any]:
        """The keyword arguments of `chat.completions.create`."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": prompt}]
        request = {"model": self.model, "messages": messages, **self.options}
        if self.json_mode:
            request.setdefault("response_format", {"type": "json_object"})
        return request

    def _send(self, request: dict[str, Any]) -> Any:
        return self.client.chat.completions.create(**request)

    def _read(self, reply: Any) -> str:
        if not reply.choices:
            raise ModelError(f"{self.name} gave a reply with no choices")
        choice = reply.choices[0]
        refusal = getattr(choice.message, "refusal", None)
        if refusal or choice.finish_reason == "content_filter":
            raise self._refusal(refusal or "stopped by the content filter")
        if choice.finish_reason == "length":
            raise ModelError(f"the reply of {self.name} was truncated at the token limit; raise the limit")
        content = choice.message.content
        return content if isinstance(content, str) else ""
