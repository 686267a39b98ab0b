"""Where a belief comes from."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from .files import Convert
from .records import TextEnum, typed
from .values import detach, plain

__all__ = ["Source", "SourceKind"]


class SourceKind(TextEnum):
    """The kinds of source. Tools, documents and humans are evidence from outside the base."""

    TOOL = "tool"
    DOCUMENT = "document"
    HUMAN = "human"
    MODEL = "model"
    RULE = "rule"
    ASSUMPTION = "assumption"


_GROUNDED = frozenset({SourceKind.TOOL, SourceKind.DOCUMENT, SourceKind.HUMAN})


@dataclass(frozen=True)
class Source:
    """A tool call, document, person, model, rule or assumption. `detail` has `args`, `quote` and `origin`."""

    kind: SourceKind
    name: str
    detail: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        try:
            object.__setattr__(self, "kind", SourceKind(self.kind))
        except ValueError:
            raise ValueError(
                f"unknown source kind {self.kind!r}; choose from {', '.join(SourceKind)}"
            ) from None
        if not isinstance(self.name, str) or not self.name.strip():
            raise ValueError(f"a source needs a name, as in '{self.kind}:name'; got {self.name!r}")
        object.__setattr__(self, "detail", detach(dict(self.detail)))

    @classmethod
    def tool(cls, name: str, args: Mapping[str, Any] | None = None, *, origin: str | None = None) -> Source:
        """A call of the tool `name`."""
        return cls(SourceKind.TOOL, name, _given(args=dict(args) if args else None, origin=origin))

    @classmethod
    def document(cls, name: str, quote: str | None = None, *, origin: str | None = None) -> Source:
        """A document, or one passage of it."""
        return cls(SourceKind.DOCUMENT, name, _given(quote=quote, origin=origin))

    @classmethod
    def human(cls, name: str = "user") -> Source:
        """A person."""
        return cls(SourceKind.HUMAN, name)

    @classmethod
    def model(cls, name: str) -> Source:
        """A language model."""
        return cls(SourceKind.MODEL, name)

    @classmethod
    def rule(cls, name: str) -> Source:
        """A registered rule."""
        return cls(SourceKind.RULE, name)

    @classmethod
    def assumption(cls, name: str = "user") -> Source:
        """Something that `name` takes for granted."""
        return cls(SourceKind.ASSUMPTION, name)

    @classmethod
    def parse(cls, text: str | Source) -> Source:
        """Read `kind:name`. A `Source` is returned as it is."""
        if isinstance(text, Source):
            return text
        if not isinstance(text, str) or ":" not in text:
            raise ValueError(f"a source is written 'kind:name', such as 'tool:search'; got {text!r}")
        return _parse(text)

    @cached_property
    def id(self) -> str:
        """`kind:name`: how the ledger and the trust policy know this source."""
        return self.kind + ":" + self.name

    @property
    def grounded(self) -> bool:
        """Whether this is a tool, a document or a human."""
        return self.kind in _GROUNDED

    @property
    def origin(self) -> str:
        """The group of sources that are not independent of this one; by default its `id`."""
        return self.detail.get("origin") or self.id

    @property
    def args(self) -> dict[str, Any]:
        """The arguments of a tool call."""
        return dict(self.detail.get("args") or {})

    @property
    def quote(self) -> str | None:
        """The quoted passage of a document."""
        return self.detail.get("quote")

    def with_origin(self, origin: str) -> Source:
        """This source, in the independence group `origin`."""
        return Source(self.kind, self.name, {**self.detail, "origin": origin})

    def to_dict(self, write: Convert = detach) -> dict[str, Any]:
        """The source as plain data, its detail passed through `write`."""
        detail = write(self.detail) if self.detail else {}
        return {"kind": str(self.kind), "name": self.name, "detail": detail}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any], read: Convert = detach) -> Source:
        """Undo `to_dict`."""
        if data.get("detail", {}) == {}:
            return _plain(data["kind"], data["name"])
        detail = typed(read(data["detail"]), dict, "a source's detail")
        for name, kind in (("args", dict), ("quote", str), ("origin", str)):
            if detail.get(name) is not None:
                typed(detail[name], kind, f"a source's {name}")
        return cls(data["kind"], data["name"], detail)

    def __str__(self) -> str:
        if args := self.detail.get("args"):
            return f"{self.id}({', '.join(f'{name}={plain(value)}' for name, value in args.items())})"
        return self.id


@lru_cache(maxsize=1024)
def _parse(text: str) -> Source:
    kind, _, name = text.partition(":")
    return _plain(kind.strip().lower(), name.strip())


@lru_cache(maxsize=1024)
def _plain(kind: Any, name: str) -> Source:
    """A source without detail. A base names a few of them very often, so they are shared."""
    return Source(kind, name)


def _given(**detail: Any) -> dict[str, Any]:
    return {name: value for name, value in detail.items() if value is not None}
