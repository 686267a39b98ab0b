"""How far each source is trusted before anything is known about its record."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from .records import as_keys, check_fraction
from .source import Source, SourceKind

__all__ = ["TrustPolicy"]

_SOURCES = {"human": 0.99, "tool": 0.95, "document": 0.9, "model": 0.9, "assumption": 0.6, "rule": 1.0}
_TOOL_LEVELS = {"high": 0.99, "medium": 0.9, "low": 0.7}
_RANK = ("human", "tool", "document", "rule", "model", "assumption")


@dataclass
class TrustPolicy:
    """Priors by kind of source (`sources`), by `kind:name` (`overrides`) and by a tool's trust level.

    Given `sources` and `tool_levels` are merged into the defaults. With `corroboration`, independent
    sources that agree are worth more than the best of them.
    """

    sources: dict[str, float] = field(default_factory=dict)
    tool_levels: dict[str, float] = field(default_factory=dict)
    overrides: dict[str, float] = field(default_factory=dict)
    min_confidence: float = 0.0
    source_rank: Sequence[str] = _RANK
    corroboration: bool = True

    def __post_init__(self) -> None:
        self.sources = _SOURCES | _fractions(self.sources)
        self.tool_levels = _TOOL_LEVELS | _fractions(self.tool_levels)
        self.overrides = _fractions(self.overrides)
        self.min_confidence = check_fraction(self.min_confidence, "min_confidence")
        self.source_rank = as_keys(self.source_rank)
        if unknown := [kind for kind in self.sources if kind not in _SOURCES]:
            raise ValueError(
                f"unknown source kind {unknown[0]!r}; choose from {', '.join(SourceKind)}, "
                "or name one source as 'kind:name' in overrides"
            )

    @classmethod
    def from_mapping(cls, mapping: Mapping[str, float]) -> TrustPolicy:
        """A policy from priors keyed by kind (`"tool"`) or by source (`"tool:search"`)."""
        return cls(
            sources={name: prior for name, prior in mapping.items() if ":" not in name},
            overrides={name: prior for name, prior in mapping.items() if ":" in name},
        )

    def confidence_for(self, source: Source | str) -> float:
        """The prior for a source: its override, else that of its kind."""
        source = Source.parse(source)
        if self.overrides and source.id in self.overrides:
            return self.overrides[source.id]
        return self.sources[source.kind]

    def tool_confidence(self, trust: str | float) -> float:
        """The prior for a tool's trust level, which is a level's name or a number."""
        if not isinstance(trust, str):
            return check_fraction(trust, "a tool's trust")
        if trust not in self.tool_levels:
            raise ValueError(f"unknown trust level {trust!r}; choose from {', '.join(self.tool_levels)}")
        return self.tool_levels[trust]

    def rank(self, source: Source | str) -> int:
        """The source's place in `source_rank`. Lower is better."""
        source = Source.parse(source)
        names = (source.id, source.kind)
        return next((i for i, name in enumerate(self.source_rank) if name in names), len(self.source_rank))


def _fractions(priors: Mapping[str, float]) -> dict[str, float]:
    return {str(name): check_fraction(prior, f"the trust in {name!r}") for name, prior in priors.items()}
