"""tracecore is versioned apart from its siblings, so they may use only what it declares."""

import ast
from importlib import import_module
from pathlib import Path

import pytest

import tracecore.support

PACKAGES = Path(__file__).parents[3] / "packages"
MODULES = ("tracecore", "tracecore.support", "tracecore.support.textmatch")
OFFERED = {name: import_module(name).__all__ for name in MODULES}


def undeclared(source):
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names if alias.name.split(".")[0] == "tracecore")
        elif isinstance(node, ast.ImportFrom) and (node.module or "").split(".")[0] == "tracecore":
            offered = OFFERED.get(node.module, ())
            yield from (f"{node.module}.{alias.name}" for alias in node.names if alias.name not in offered)


@pytest.mark.parametrize("sibling", ["solvi", "corollary"])
def test_a_sibling_imports_only_what_tracecore_declares(sibling):
    sources = [file.read_text("utf-8") for file in (PACKAGES / sibling / "src").rglob("*.py")]
    sources = [source for source in sources if "tracecore" in source]
    assert sources and [name for source in sources for name in undeclared(source)] == []


def test_an_undeclared_import_is_noticed():
    source = "import tracecore.logs\nfrom tracecore.logs.log import Log\nfrom tracecore.support import files"
    assert len(list(undeclared(source))) == 3


def test_every_declared_name_can_be_imported():
    assert all(hasattr(tracecore.support, name) for name in tracecore.support.__all__)
    assert not hasattr(tracecore.support, "nothing")
