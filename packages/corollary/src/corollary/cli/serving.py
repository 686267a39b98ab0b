"""The `mcp` verb."""

from __future__ import annotations

import sys
from contextlib import redirect_stdout
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from ..belief import Belief
from ..documents.readers import read_file
from ..kernel import BeliefBase
from .options import Location, Meaning, Rules, Strict, Tools, load_tools, open_store


def mcp(
    store: Location,
    name: Annotated[
        str | None, typer.Option(help="Record the client as model:NAME; by default, the name it gives.")
    ] = None,
    document: Annotated[
        list[Path] | None,
        typer.Option(help="A file to cite by its name: text, CSV, XLSX, HTML or PDF. Repeatable."),
    ] = None,
    rules: Rules = None,
    strict: Strict = False,
    tools: Tools = None,
    meaning: Meaning = False,
) -> None:
    """Serve a base to an MCP client over stdio. A store that does not exist yet is created."""
    if find_spec("mcp") is None:
        raise ImportError("corollary mcp needs the 'mcp' extra: pip install mcp")
    from ..mcp import make_server

    texts, offered = _read_documents(document or []), load_tools(tools)

    def add_documents(kb: BeliefBase) -> list[Belief]:
        for path, (title, text) in zip(document or [], texts.items(), strict=True):
            if title not in kb.documents:
                kb.add_document(title, text)
            elif kb.documents[title] != text and not _is_stored_raw(path, kb.documents[title]):
                kb.replace_document(title, text)
        return []

    with open_store(store, rules, create=True, strict=strict, meaning=meaning) as opened:
        server = make_server(opened, name, offered)
        with redirect_stdout(sys.stderr):  # a rule may print, and standard output is the client's
            opened.change(add_documents)  # also with none, so that an unusable store fails now
        server.run("stdio")


def _read_documents(paths: list[Path]) -> dict[str, str]:
    texts = {}
    for path in paths:
        if path.name in texts:
            raise ValueError(f"two documents are named {path.name!r}; rename one")
        texts[path.name] = read_file(path)
    return texts


def _is_stored_raw(path: Path, stored: str) -> bool:
    """Whether a base holds a CSV or HTML file as plain text, as it is now. Its quotes must not be lost."""
    return path.expanduser().read_text(encoding="utf-8-sig", errors="replace") == stored
