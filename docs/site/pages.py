"""The MkDocs hook that adds the pages which are not written in docs/.

The README becomes the home page, each package's README opens its section, each public module gets a page of
the API reference, and each example program gets a page. Links are written so that they work in the
repository, and are redirected here to the page that shows their target.
"""

import ast
import posixpath
import re
from collections.abc import Iterator
from pathlib import Path

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.plugins import event_priority
from mkdocs.structure.files import File, Files
from mkdocs.structure.pages import Page

ROOT = Path(__file__).resolve().parents[2]
READMES = {
    "README.md": "index.md",
    "packages/solvi/README.md": "solvi/index.md",
    "packages/corollary/README.md": "corollary/index.md",
    "packages/tracecore/README.md": "tracecore/index.md",
}
CODE_OR_LINK = re.compile(r"^(```+).*?^\1$|`[^`\n]*`|\]\((?!\w+:)(?P<path>[^)#\s]+)", re.M | re.S)


def public_modules() -> Iterator[tuple[str, list[str]]]:
    """Each module that users may import, with the names in its `__all__`."""
    for source in ROOT.glob("packages/*/src"):
        for path in source.rglob("*.py"):
            parts = path.relative_to(source).with_suffix("").parts
            listed = re.search(r"^__all__ = (\[.*?\])", path.read_text(encoding="utf-8"), re.M | re.S)
            if listed and "support" not in parts:
                names = [name for name in ast.literal_eval(listed[1]) if name != "__version__"]
                yield ".".join(parts).removesuffix(".__init__"), names


def api_pages() -> Iterator[tuple[str, str]]:
    """The path and text of each page of the API reference.

    A name that both a package and one of its modules export is described on the module's page.
    """
    modules = {module: names for module, names in sorted(public_modules()) if names}
    for module, names in modules.items():
        homes = {
            name: inner for inner in modules if inner.startswith(f"{module}.") for name in modules[inner]
        }
        text = [f"# {module}", f"::: {module}\n    options: {{members: false, show_root_heading: false}}"]
        if links := [f"[`{name}`][{homes[name]}.{name}]" for name in names if name in homes]:
            text.append(f"These can also be imported from `{module}`: {', '.join(links)}.")
        text += [f"::: {module}.{name}" for name in names if name not in homes]
        yield f"api/{module.partition('.')[0]}/{module}.md", "\n\n".join(text)


@event_priority(100)  # before the navigation is worked out
def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the generated pages."""
    pages = dict(api_pages())
    for source, page in READMES.items():
        pages[page] = (ROOT / source).read_text(encoding="utf-8")
    for path in sorted(ROOT.glob("examples/**/*.py")):
        name = path.relative_to(ROOT).as_posix()
        pages[f"{name}.md"] = f"# {name}\n\n````python\n{path.read_text(encoding='utf-8')}````\n"
    for page, text in pages.items():
        files.append(File.generated(config, page, content=text))
    return files


def on_page_markdown(markdown: str, page: Page, **_: object) -> str:
    """Point each link to a file of the repository at that file's place in the site."""
    here = page.file.src_uri
    source = next((source for source, target in READMES.items() if target == here), f"docs/{here}")

    def redirect(match: re.Match[str]) -> str:
        if not match["path"]:
            return match[0]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(source), match["path"]))
        if target.startswith("examples/"):
            target += ".md"
        target = READMES.get(target, target.removeprefix("docs/"))
        return "](" + posixpath.relpath(target, posixpath.dirname(here) or ".")

    return CODE_OR_LINK.sub(redirect, markdown)
