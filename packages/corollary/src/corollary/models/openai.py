"""OpenAI's models, and any other behind a server that speaks chat completions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..errors import ModelError
from .hosted import HostedModel, Request, field, tokens
from .messages import Prompt, Usage

# The finish reasons after which a message's text is not the whole of a reply.
_TRUNCATED = ("length", "model_length", "max_tokens")
_BROKEN_OFF = ("error", "abort", "aborted", "cancelled", "insufficient_system_resource", "network_error")


class OpenAIModel(HostedModel):
    """A model behind OpenAI's chat completions API, or any server that speaks it.

    With `structured`, each turn's schema is sent in the first form that the server takes, and plain JSON
    mode is used if it takes none. `json_mode=False` sends no `response_format` at all. `options`, such as
    `temperature`, go to `chat.completions.create` as they are.
    """

    _library, _client_class = "openai", "OpenAI"

    def __init__(
        self,
        model: str,
        *,
        json_mode: bool = True,
        structured: bool = True,
        client: Any = None,
        **options: Any,
    ) -> None:
        super().__init__(model, client)
        self.json_mode = json_mode
        self.structured = structured
        self.options = options

    def request(self, system: str, prompt: str) -> Request:
        """The keyword arguments of `chat.completions.create`."""
        messages = [{"role": "system", "content": system}, {"role": "user", "content": str(prompt)}]
        request = {"model": self.model, "messages": messages, **self.options}
        if self.json_mode and "response_format" not in request:
            request["response_format"] = self._format(prompt)
        return request

    def _format(self, prompt: str) -> dict[str, Any]:
        if self.structured and isinstance(prompt, Prompt):
            if "json_schema" not in self._declined:
                return {"type": "json_schema", "json_schema": {"name": "actions", "schema": prompt.schema()}}
            if "json_object" not in self._declined:  # the form of llama-cpp-python and Fireworks
                return {"type": "json_object", "schema": prompt.schema()}
        return {"type": "json_object"}

    def _features_named(self, request: Request, complaint: str) -> Iterator[str]:
        about_format = any(
            word in complaint for word in ("response_format", "schema", "grammar", "structured")
        )
        if about_format and (form := field(request.get("response_format"), "type")):
            yield form

    def _send(self, request: Request) -> Any:
        return self.client.chat.completions.create(**request)

    def _usage(self, usage: object) -> Usage:
        cached = tokens(field(usage, "prompt_tokens_details"), "cached_tokens")
        return Usage(tokens(usage, "prompt_tokens"), tokens(usage, "completion_tokens"), cached)

    def _read(self, reply: Any) -> str:
        if not reply.choices:
            said = field(reply, "message") or field(reply, "detail")
            raise ModelError(f"{self.name} gave a reply with no choices" + (f": {said}" if said else ""))
        choice = reply.choices[0]
        if problem := field(choice, "error"):
            raise self._failure("the server broke off the reply", problem, problem)
        refusal = field(choice.message, "refusal")
        if refusal or choice.finish_reason == "content_filter":
            raise self._refusal(refusal or "stopped by the content filter")
        if choice.finish_reason in _TRUNCATED:
            raise ModelError(f"the reply of {self.name} was truncated at the token limit; raise the limit")
        if choice.finish_reason in _BROKEN_OFF:
            raise ModelError(f"the server broke off the reply of {self.name}: {choice.finish_reason}")
        content = field(choice.message, "content")
        if isinstance(content, list):  # Mistral sends chunks, with its reasoning among them
            return "".join(field(chunk, "text") or "" for chunk in content if field(chunk, "type") == "text")
        return content if isinstance(content, str) else ""
