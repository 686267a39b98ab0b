"""Each page of the manual is run from top to bottom, as a reader would, in an empty folder.

- `python` blocks share one namespace; a `text` block right after one is what it prints.
- In a `console` block, each `$ ` line runs in bash and prints what follows it. It exits 0, or as its
  closing `# exit N` says.
- A block with `title="name"` is a file, and is written rather than run.
- In expected output, `...` matches anything.
"""

import contextlib
import io
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PAGES = sorted([ROOT / "README.md", *ROOT.glob("packages/*/README.md"), *ROOT.glob("docs/**/*.md")])
FENCE = re.compile(r"^(?P<ticks>```+)(?P<kind>\w*)(?P<info>[^\n]*)\n(?P<body>.*?)^(?P=ticks)$", re.M | re.S)


def check_output(printed, expected, where):
    def tidy(text):
        return "\n".join(line.rstrip() for line in text.strip().splitlines())

    pattern = r".*?".join(re.escape(piece.strip("\n")) for piece in tidy(expected).split("..."))
    assert re.fullmatch(pattern, tidy(printed), re.S), f"{where} printed:\n{printed}\nnot:\n{expected}"


def run_console(block, where):
    for step in re.split(r"^\$ ", block, flags=re.M)[1:]:
        command, expected = re.split(r"(?<!\\)\n", step, maxsplit=1)
        code = re.search(r"# exit (\d+)$", command)
        done = subprocess.run(
            ["bash", "-c", command],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
        assert done.returncode == (int(code[1]) if code else 0), f"{where}: {command}\n{done.stdout}"
        if expected.strip():
            check_output(done.stdout, expected, f"{where}: {command}")


def run_page(page):
    text, namespace = page.read_text(encoding="utf-8"), {"__name__": "__main__"}
    printed, end = None, 0
    for block in FENCE.finditer(text):
        line = text.count("\n", 0, block.start()) + 1
        where, follows_code = (
            f"{page.name}:{line}",
            printed is not None and not text[end : block.start()].strip(),
        )
        if title := re.search(r'title="([^"]+)"', block["info"]):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(block["body"], encoding="utf-8")
        elif block["kind"] == "python":
            with contextlib.redirect_stdout(io.StringIO()) as output:
                exec(compile("\n" * line + block["body"], str(page), "exec"), namespace)
            printed, end = output.getvalue(), block.end()
            continue
        elif block["kind"] == "console":
            run_console(block["body"], where)
        elif block["kind"] == "text" and follows_code:
            check_output(printed, block["body"], where)
        printed = None


def name(page):
    return str(page.relative_to(ROOT))


def has_examples(page):
    return re.search(r"^```(python|console)", page.read_text(encoding="utf-8"), re.M)


@pytest.mark.parametrize("page", list(filter(has_examples, PAGES)), ids=name)
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for variable, value in {
        "HOME": str(tmp_path),
        "NO_COLOR": "1",
        "COLUMNS": "110",
        "PYTHONUTF8": "1",
    }.items():
        monkeypatch.setenv(variable, value)
    for variable in [variable for variable in os.environ if variable.endswith("_PROJECT_DIR")]:
        monkeypatch.delenv(variable)
    before = set(sys.modules)
    run_page(page)
    for module in set(sys.modules) - before:  # two pages may each write a module of one name
        if str(getattr(sys.modules[module], "__file__", "")).startswith(str(tmp_path)):
            del sys.modules[module]


def test_a_wrong_example_fails(tmp_path):
    page = tmp_path / "page.md"
    for wrong in ("```python\nprint(1)\n```\n\n```text\n2\n```\n", "```console\n$ false\n```\n"):
        page.write_text(wrong)
        with pytest.raises(AssertionError):
            run_page(page)


def test_links_lead_somewhere():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", FENCE.sub("", page.read_text(encoding="utf-8")), re.M)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    dead = []
    for page in PAGES:
        prose = re.sub(r"`[^`\n]*`", "code", FENCE.sub("", page.read_text(encoding="utf-8")))
        for path, anchor in re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                dead.append(f"{name(page)}: {path}#{anchor}")
    assert not dead
