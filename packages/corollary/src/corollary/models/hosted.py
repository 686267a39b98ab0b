"""What the models behind an SDK share. Retries and time-outs are the SDK client's own."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Coroutine, Iterator, Mapping
from importlib import import_module
from typing import Any

from ..errors import ModelError, ModelRefusalError
from .messages import Completion, Usage

Request = dict[str, Any]

MAX_MESSAGE_CHARS = 1000  # of a server's message; a proxy may send a whole page
_FILTERED = ("content_filter", "content_policy_violation", "ResponsibleAIPolicyViolation")


class _MissingSDK(ModelError, ImportError):
    """The provider's library is not installed."""


class HostedModel(ABC):
    """Makes the client when it is first needed, and turns every failure of a call into `ModelError`."""

    _library: str
    _client_class: str

    def __init__(self, model: str, client: Any) -> None:
        self.name = self.model = model
        self._client = client
        self._declined: frozenset[str] = frozenset()  # the features that the server turned out to lack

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
        usage = Usage()
        try:
            reply = self._exchange(system, prompt)
            usage = self._usage(field(reply, "usage"))
            text = self._read(reply)
            if not text.strip():
                raise ModelError(f"{self.name} gave an empty reply with no text")
        except ModelError as error:
            error.usage = usage  # a reply that was cut off is paid for too
            raise
        except Exception as error:
            raise self._failure(type(error).__name__, field(error, "body"), error) from error
        return Completion(text, usage)

    def _exchange(self, system: str, prompt: str) -> Any:
        """Send the request. If the server refuses a feature that the call can do without, drop that."""
        while True:
            request = self.request(system, prompt)
            try:
                reply = self._send(request)
                break
            except Exception as error:
                # llama-cpp-python answers a request that it cannot validate with a 500.
                refused = field(error, "status_code") in (400, 422, 500, 501)
                features = set(self._features_named(request, str(error).lower())) if refused else set()
                if not features:
                    raise
                self._declined |= features
                if self.request(system, prompt) == request:
                    raise
        if isinstance(reply, Coroutine):
            reply.close()
            raise ModelError(f"pass a synchronous client such as {self._client_class}(), also for arun")
        if isinstance(reply, str):
            raise self._failure("the server's reply is not JSON; check the base URL", None, reply)
        if problem := field(reply, "error"):  # gateways report a provider's failure with HTTP 200
            raise self._failure("the server reported an error", problem, problem)
        return reply

    @abstractmethod
    def request(self, system: str, prompt: str) -> Request:
        """The keyword arguments that are sent to the SDK."""

    @abstractmethod
    def _send(self, request: Request) -> Any: ...

    @abstractmethod
    def _read(self, reply: Any) -> str: ...

    @abstractmethod
    def _usage(self, usage: object) -> Usage: ...

    @abstractmethod
    def _features_named(self, request: Request, complaint: str) -> Iterator[str]:
        """The dispensable features of a request that a server's complaint is about."""

    def _failure(self, kind: str, body: object, fallback: object) -> ModelError:
        """The error for a failed call, in the server's own words if its `body` has any."""
        body = field(body, "error") or body
        parts = [field(body, "message") or fallback, field(field(body, "metadata"), "raw")]
        if isinstance(fallback, Exception) and body is None:
            parts.append(fallback.__cause__)  # "Connection error." alone does not say what went wrong
        message = ": ".join(str(part) for part in parts if part)[:MAX_MESSAGE_CHARS]
        if field(body, "code") in _FILTERED or field(field(body, "innererror"), "code") in _FILTERED:
            return self._refusal(f"stopped by the content filter: {message}")
        code = field(fallback, "status_code") or field(body, "code")
        return ModelError(f"the call to {self.name} failed: {kind}{f' ({code})' if code else ''}: {message}")

    def _refusal(self, reason: str | None) -> ModelRefusalError:
        return ModelRefusalError(f"{self.name} declined to reply: {reason or 'refusal'}")


def field(record: object, name: str) -> Any:
    """A field of a reply, or `None`. The SDKs give the parts that they do not know as plain dicts."""
    return record.get(name) if isinstance(record, Mapping) else getattr(record, name, None)


def tokens(record: object, name: str) -> int:
    """A count of tokens, or 0 if the server gave none."""
    count = field(record, name)
    return count if isinstance(count, int) else 0
