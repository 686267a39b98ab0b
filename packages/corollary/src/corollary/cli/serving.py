"""The `mcp` verb."""

from __future__ import annotations

from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..belief import Belief
from ..kernel import BeliefBase
from .options import Location, Rules, Strict, open_store


def mcp(
    store: Location,
    name: Annotated[
        str | None, typer.Option(help="Record the client as model:NAME; by default, the name it gives.")
    ] = None,
    document: Annotated[
        list[Path] | None, typer.Option(help="A text file that the client may cite by its name. Repeatable.")
    ] = None,
    rules: Rules = None,
    strict: Strict = False,
) -> None:
    """Serve a base to an MCP client over stdio. A store that does not exist yet is created."""
    if find_spec("mcp") is None:
        raise ImportError("corollary mcp needs the 'mcp' extra: pip install mcp")
    from ..mcp import make_server

    texts = _read_documents(document or [])

    def add_documents(kb: BeliefBase) -> list[Belief]:
        for title, text in texts.items():
            if title not in kb.documents:
                kb.add_document(title, text)
            elif kb.documents[title] != text:
                kb.replace_document(title, text)
        return []

    with open_store(store, rules, create=True, strict=strict) as opened:
        opened.change(add_documents)  # also with none, so that an unusable store fails now
        make_server(opened, name).run("stdio")


def _read_documents(paths: list[Path]) -> dict[str, str]:
    texts = {}
    for path in paths:
        if path.name in texts:
            raise ValueError(f"two documents are named {path.name!r}; rename one")
        try:
            texts[path.name] = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise ValueError(f"{path} is not UTF-8 text; save it as that") from None
    return texts
