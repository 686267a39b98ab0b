"""A function, and how far and how long its results are trusted."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta
from enum import Enum
from functools import cached_property, partial
from typing import Any, overload

from tracecore.support import in_thread, wait_for

from ..errors import ContractViolation
from ..records import check_fraction
from .signature import Signature, innermost

_NOT_IN_KEYS = re.compile(r"[\s@{}]+")


@dataclass(frozen=True)
class Tool:
    """A function that a model may ask the runtime to call. Calling the tool calls the function.

    `trust` is a level of the trust policy or a number from 0 to 1. A result expires after `ttl` and
    loses half its confidence every `half_life`. Tools of one `origin` do not corroborate each other.

    `once` is for a tool with effects, such as a refund. An agent never runs it again with the same
    arguments if the base has a result of that call, even one that was retracted or has expired.
    """

    name: str
    fn: Callable[..., Any]
    description: str = ""
    trust: str | float = "high"
    ttl: timedelta | None = None
    half_life: timedelta | None = None
    origin: str | None = None
    once: bool = False

    def __post_init__(self) -> None:
        if not callable(self.fn):
            raise TypeError(f"a tool needs a function, not {self.fn!r}; give a name as tool(name=...)")
        if not isinstance(self.trust, str):
            check_fraction(self.trust, "trust")
        for name, span in (("ttl", self.ttl), ("half_life", self.half_life)):
            if span is not None and not isinstance(span, timedelta):
                raise TypeError(f"{name} must be a timedelta, such as timedelta(minutes=5); got {span!r}")
        if self.half_life is not None and self.half_life <= timedelta(0):
            raise ValueError(f"half_life must be positive; got {self.half_life}")

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Call the function as it is, with no checks."""
        return self.fn(*args, **kwargs)

    @cached_property
    def _signature(self) -> Signature:
        return Signature(self.fn)

    @property
    def is_async(self) -> bool:
        """Whether the function is an `async def`."""
        return inspect.iscoroutinefunction(self.fn) or inspect.iscoroutinefunction(type(self.fn).__call__)

    def bind(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """Every argument in signature order, converted to its declared type, with defaults filled in.

        Raises `ContractViolation` if one is missing, unknown or ill-typed.
        """
        bound, problems = self._signature.bind(args)
        if problems:
            raise ContractViolation(f"invalid arguments for tool {self.name!r}: {'; '.join(problems)}")
        return bound

    def recorded(self, args: Mapping[str, Any]) -> dict[str, Any]:
        """The arguments of a stored call, without those that a `partial` binds, which old stores hold."""
        return {name: value for name, value in args.items() if name not in self._signature.hidden}

    def invoke(self, args: Mapping[str, Any]) -> Any:
        """Run the function on bound arguments and return its result, waiting for an async one."""
        return wait_for(self._signature.call(args))

    async def ainvoke(self, args: Mapping[str, Any]) -> Any:
        """As `invoke`, awaiting an async function on this event loop and running any other in a thread."""
        call = partial(self._signature.call, args)
        result = call() if self.is_async else await in_thread(call)
        return await result if inspect.isawaitable(result) else result

    def default_key(self, args: Mapping[str, Any]) -> str:
        """The key of a result that the model did not name: `price:ACME,2024`."""
        values = ",".join(map(_in_key, args.values()))
        return _NOT_IN_KEYS.sub("_", f"{self.name}:{values}" if args else self.name)

    def parameters_schema(self) -> dict[str, Any]:
        """The parameters as a JSON Schema."""
        return self._signature.schema()

    def arguments_schema(self) -> dict[str, Any]:
        """As `parameters_schema`, and saying whether other arguments are allowed."""
        return self.parameters_schema() | {"additionalProperties": self._signature.takes_extras}

    def describe(self) -> str:
        """The tool as a model sees it: its name, signature and description."""
        heading = f"{self.name}{self._signature}"
        return f"{heading}: {self.description}" if self.description else heading


def _in_key(value: Any) -> str:
    if isinstance(value, (set, frozenset)):  # sorted, so that the key does not depend on the hash seed
        return ",".join(sorted(map(_in_key, value)))
    return str(value.value if isinstance(value, Enum) else value)


@overload
def tool(
    fn: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    trust: str | float = "high",
    ttl: timedelta | None = None,
    half_life: timedelta | None = None,
    origin: str | None = None,
    description: str | None = None,
    once: bool = False,
) -> Tool: ...


@overload
def tool(
    fn: None = None,
    /,
    *,
    name: str | None = None,
    trust: str | float = "high",
    ttl: timedelta | None = None,
    half_life: timedelta | None = None,
    origin: str | None = None,
    description: str | None = None,
    once: bool = False,
) -> Callable[[Callable[..., Any]], Tool]: ...


def tool(
    fn: Callable[..., Any] | None = None,
    /,
    *,
    name: str | None = None,
    trust: str | float = "high",
    ttl: timedelta | None = None,
    half_life: timedelta | None = None,
    origin: str | None = None,
    description: str | None = None,
    once: bool = False,
) -> Tool | Callable[[Callable[..., Any]], Tool]:
    """Make a `Tool` of a function, as `@tool` or `@tool(...)`.

    The name defaults to the function's, and the description to the first paragraph of its docstring.
    """

    def wrap(fn: Callable[..., Any]) -> Tool:
        named = innermost(fn)
        summary = " ".join(re.split(r"\n\s*\n", inspect.getdoc(named) or "")[0].split())
        return Tool(
            name or str(getattr(named, "__name__", type(named).__name__)),
            fn,
            summary if description is None else description,
            trust,
            ttl,
            half_life,
            origin,
            once,
        )

    return wrap if fn is None else wrap(fn)


def by_name(tools: Iterable[Tool | Callable[..., Any]]) -> dict[str, Tool]:
    """Tools and functions as tools, by their names, which must differ."""
    named: dict[str, Tool] = {}
    for given in tools:
        made = given if isinstance(given, Tool) else tool(given)
        if named.setdefault(made.name, made) != made:
            raise ValueError(f"two tools are named {made.name!r}; rename one with tool(fn, name=...)")
    return named
