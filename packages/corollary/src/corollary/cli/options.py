"""The arguments that several verbs take, and how they open a base."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, redirect_stdout
from dataclasses import is_dataclass
from datetime import datetime, timezone
from enum import EnumMeta
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

import typer

from tracecore.support import CodeLoader, LoadError

from ..conflict import Constraint
from ..embedding import LocalEmbedder
from ..frontend.store import Store, holds_store, is_snapshot
from ..kernel import BeliefBase
from ..records import parse_time
from ..rules import Rule, rule
from ..tools import Tool
from ..tools.definition import by_name

Location = Annotated[
    str, typer.Argument(metavar="STORE", help="A .json snapshot, or the path or URL of a durable store.")
]
Key = Annotated[str, typer.Argument(metavar="KEY", help="A key, or one revision of it as key@2.")]
Keys = Annotated[list[str] | None, typer.Argument(metavar="[KEY]...", help="Only these keys.")]
Rules = Annotated[
    list[str] | None,
    typer.Option(
        "--rules", metavar="MODULE:ATTR", help="Import rules and constraints: one, or a list. Repeatable."
    ),
]
AsOf = Annotated[
    str | None,
    typer.Option("--as-of", metavar="TIME", help="A durable store as it stood then (ISO 8601, default UTC)."),
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Refuse a figure whose sign, scale, period or origin is in doubt.")
]
Tools = Annotated[
    list[str] | None,
    typer.Option("--tools", metavar="MODULE:ATTR", help="Import tools: one, or a list. Repeatable."),
]
Meaning = Annotated[bool, typer.Option("--meaning", help="Also search by meaning, with a small local model.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Durable = Annotated[str, typer.Argument(metavar="STORE", help="The path or URL of a durable store.")]
Output = Annotated[Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write to this file.")]
SealFile = Annotated[Path, typer.Option("--seal", metavar="FILE", help="A seal of the store.")]
Public = Annotated[str, typer.Option("--public", metavar="KEY", help="The verifier key, or a file with it.")]


def load_logic(rules: list[str] | None) -> list[Rule | Constraint | type]:
    """The rules, constraints and classes that `--rules` names."""
    loader = CodeLoader()  # never left: a rule may import its neighbours when it runs
    return [item for spec in rules or () for item in _load_logic(loader, spec)]


def load_tools(specs: list[str] | None) -> list[Tool]:
    """The tools that `--tools` names."""
    loader, found = CodeLoader(), []
    for spec in specs or ():
        _, items = _find(loader, "--tools", spec)
        if not all(map(callable, items)):
            raise ValueError(f"--tools: {spec} must be a tool or a function, or a list of them")
        found += items
    return list(by_name(found).values())


def open_store(
    location: str,
    rules: list[str] | None,
    *,
    create: bool = False,
    read_only: bool = False,
    strict: bool = False,
    meaning: bool = False,
) -> closing[Store]:
    """The store, with the rules and constraints that `--rules` names."""
    embed, logic = LocalEmbedder() if meaning else None, load_logic(rules)
    return closing(Store(location, logic, create=create, read_only=read_only, strict=strict, embed=embed))


def durable(location: str) -> str:
    """A location that must not be a snapshot."""
    if is_snapshot(location):
        raise ValueError(f"{location} is a snapshot, which has no log; this needs a durable store")
    return location


def check_output(output: Path | None) -> None:
    """Refuse to write a result over a store or a signing key."""
    if output and holds_store(output):
        raise ValueError(f"--output would overwrite the store {output}; choose another file")
    if output and output.is_file() and output.stat().st_size < 1000 and b"PRIVATE+KEY" in output.read_bytes():
        raise ValueError(f"--output would overwrite the signing key {output}; choose another file")


@contextmanager
def read_base(
    location: str, rules: list[str] | None, as_of: str | None, *, strict: bool = False
) -> Iterator[BeliefBase]:
    """The base as it stands, or as it stood at `as_of`. This takes no lock and writes nothing."""
    when = None if as_of is None else read_time(as_of, "--as-of")
    with open_store(location, rules, read_only=True, strict=strict) as store, store.reading() as kb:
        if when and not store.durable:
            raise ValueError("--as-of needs a durable store: a snapshot keeps only its latest state")
        yield kb.as_of(when) if when else kb


def read_time(text: str, option: str) -> datetime:
    """A time in ISO 8601. Without an offset it is in UTC."""
    try:
        moment = parse_time(text.strip().upper())
    except ValueError:
        raise ValueError(
            f"{option} takes a time such as 2030-03-01 or 2030-03-01T09:30Z, not {text!r}"
        ) from None
    return moment if moment.tzinfo else moment.replace(tzinfo=timezone.utc)


def _find(loader: CodeLoader, option: str, spec: str) -> tuple[ModuleType, list[Any]]:
    """The module that `spec` names, and its one item or several."""
    with redirect_stdout(sys.stderr):  # standard output may be JSON, or an MCP client's
        try:
            module, found = loader.find(spec)
        except LoadError as error:
            raise LoadError(f"{option}: {error}") from error
    if isinstance(found, Mapping):
        found = list(found.values())
    return module, list(found) if isinstance(found, (list, tuple)) else [found]


def _load_logic(loader: CodeLoader, spec: str) -> list[Rule | Constraint | type]:
    """The rules and constraints that `spec` names, and the classes of values that their module has."""
    module, items = _find(loader, "--rules", spec)
    if not all(isinstance(item, Constraint) or callable(item) for item in items):
        raise ValueError(f"--rules: {spec} must be a rule, a function or a constraint, or a list of them")
    logic = [item if isinstance(item, (Rule, Constraint)) else rule(item) for item in items]
    return [*logic, *filter(_is_value_class, vars(module).values())]


def _is_value_class(item: object) -> bool:
    return isinstance(item, type) and (
        isinstance(item, EnumMeta)
        or is_dataclass(item)
        or hasattr(item, "model_fields")
        or hasattr(item, "_fields")
    )
