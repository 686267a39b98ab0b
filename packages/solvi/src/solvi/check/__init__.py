"""Finding mistakes in a catalog without running any of it.

`wiring` looks at how parts and questions refer to each other, and `source` at each part's code. Both report
`findings`.
"""

from __future__ import annotations

from ..declare.catalog import Catalog
from ..strategist import strategist_of
from ..system import System
from .findings import Finding, Report
from .source import source_findings
from .wiring import wiring_findings

__all__ = ["Finding", "Report", "lint"]


def lint(system_or_catalog: System | Catalog, strict: bool = False) -> Report:
    """Look for mistakes. With `strict`, warnings fail too.

    A bare Catalog has no questions and no input model, so what depends on those is not checked.
    """
    strategist = strategist_of(system_or_catalog)
    catalog = strategist.catalog if strategist else system_or_catalog
    if not isinstance(catalog, Catalog):
        raise TypeError("lint needs a System or a Catalog, not None")
    for part in catalog.steps().values():
        part.finish_types()
    answers = strategist.answers if strategist else {}
    found = dict.fromkeys([*wiring_findings(catalog, strategist), *source_findings(catalog, answers)])
    return Report(sorted(found, key=lambda finding: finding.level), strict)
