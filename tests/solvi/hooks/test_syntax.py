"""The shell reader against bash itself, which only checks the syntax (`-n`) and runs nothing."""

import shutil
import subprocess
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from solvi.hooks.shell import syntax
from solvi.hooks.shell.script import Script
from tests.benchmarks.hook_cases import machine_scripts

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
VALID = [
    "if true; then (X) fi",
    "if (a) then X; else { b; } fi",
    "if [[ a ]] then if b; then if c; then X; fi fi fi",
    "while ((a)) do (X) done",
    "for i in a; do case a in b) X;; esac done",
    "case a in b) X;; esac|cat",
    "case \"$a b\" in\n?*' '?*)\n  X ;;\n*\\ b* | $c\\;*) d ;;\nesac",
    "((X; a) | b)",
    'a="${b:+ (>> $c)}"; X',
    "n=$(($1 + 0)) 2>/dev/null && X",
]
INVALID = ["if a; then b fi; X", "(a) fi; X", "case a in b c) X;; esac", "((a; X)", "{ X }", "X; a=$(b"]


@pytest.mark.parametrize("text", VALID + INVALID)
def test_it_reads_what_bash_reads(text):
    text = text.replace("X", "git push -f")
    is_valid = subprocess.run(["bash", "-n"], input=text.encode(), capture_output=True).returncode == 0
    script = Script(text, False)
    assert is_valid == (text.replace("git push -f", "X") in VALID) == (not script.unparsed)
    assert not is_valid or ["git", "push", "-f"] in [command.words for command in script.commands]


def test_the_machines_short_scripts_parse():
    scripts = dict(machine_scripts(["/usr/bin"], longest=3000))
    if not scripts:
        pytest.skip("the machine has no shell scripts")
    assert [path for path, text in scripts.items() if Script(text, False).unparsed] == []


@given(
    st.lists(
        st.sampled_from(
            [
                "a",
                "b",
                "x=1",
                "0",
                "2>&1",
                ">f",
                "-",
                "-1",
                "'q'",
                '"s"',
                "&&",
                "|",
                ";",
                "&",
                "(",
                ")",
                "!",
                "if",
                "then",
                "fi",
            ]
        ),
        max_size=8,
    )
)
def test_a_plain_command_reads_the_same_without_respelling(words):
    def read():
        script = Script(" ".join(words), False)
        return bool(script.unparsed), [c.words for c in script.commands], [r.target for r in script.redirects]

    quickly = read()
    with patch.object(syntax, "_SIGNS", [b""]):
        assert read() == quickly
