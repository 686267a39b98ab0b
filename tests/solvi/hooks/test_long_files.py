"""A long Python file is cut down before it is parsed. That must find the same calls as parsing all of it."""

import ast
import inspect
import json.decoder
import shlex
import textwrap
from unittest.mock import patch

from hypothesis import given, settings
from hypothesis import strategies as st

from solvi.hooks.edit import python_calls

SOURCES = [inspect.getsource(module).split("\n") for module in (json.decoder, shlex, textwrap)]
ADDED = [
    "eval(x)",
    "from os import system as len",
    "import subprocess as re",
    "x = run(\n  shell=True)",
    "@eval(x)",
]


def calls(old, new, added, long_source):
    with patch.object(python_calls, "LONG_SOURCE", long_source):
        return python_calls.changed_calls(old, new, added, cell=False)


@settings(max_examples=50)
@given(st.sampled_from(SOURCES), st.integers(0, 340), st.sampled_from(ADDED))
def test_an_excerpt_has_the_same_calls(lines, at, text):
    indent = lines[at][: len(lines[at]) - len(lines[at].lstrip())]
    added = textwrap.indent(text, indent).split("\n")
    edit = (
        "\n".join(lines),
        "\n".join(lines[:at] + added + lines[at:]),
        {at + 1 + n for n in range(len(added))},
    )
    try:
        expected = calls(*edit, long_source=10**9)
    except SyntaxError:
        return
    assert calls(*edit, long_source=0) == expected


def test_little_of_a_long_file_is_parsed(repo):
    repo.put("a.py", "import os\n" + "".join(f"def f{n}(x):\n    return g(x, {n})\n" for n in range(10_000)))
    with patch.object(ast, "parse", wraps=ast.parse) as parse:
        answer = repo.edit("a.py", "g(x, 5000)", "os.system(x)")
    assert (answer, "line 10003" in answer.reason) == ("deny", True)
    assert sum(len(call.args[0].split()) for call in parse.call_args_list) < 50
