"""What only a real process shows: terminals, signals, workers and shell completion."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

pty = pytest.importorskip("pty")
SOLVI = [sys.executable, "-m", "solvi"]


def process(line, stdout=subprocess.PIPE, **env):
    return subprocess.run([*SOLVI, *line.split()], stdout=stdout, env={**os.environ, **env}, timeout=120)


def on_a_terminal(line, typed=b"", **env):
    ours, theirs = pty.openpty()
    env = {**os.environ, "TERM": "xterm", "NO_COLOR": "", **env}
    with subprocess.Popen([*SOLVI, *line.split()], stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        os.write(ours, typed)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end is closed
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_bars_colour_and_a_question(shop):
    stored = shop("ask catalog.py:system example.json --store d.jsonl --json")["stored_id"]
    assert "for good?" in on_a_terminal(f"erase d.jsonl {stored}", b"n\n")
    shown = on_a_terminal("verify d.jsonl")
    assert "Verifying" in shown
    assert "\x1b[32mok: 1 record" in shown
    assert "Verifying" not in shop("verify d.jsonl")
    assert not re.search(r"\x1b\[[\d;]*m", on_a_terminal("verify d.jsonl", NO_COLOR="1"))


def test_completion(solvi):
    done = process("", _SOLVI_COMPLETE="complete_bash", COMP_WORDS="solvi re", COMP_CWORD="1")
    assert sorted(done.stdout.split()) == [b"receipt", b"replay", b"report"]


def test_a_terminal_without_the_characters(shop, edit):
    edit("cases.json", "a small order", "\\u2192")
    assert b"passed  \\u2192" in process("test .", PYTHONIOENCODING="ascii").stdout


def test_ctrl_c_ends_with_the_best_so_far(shop):
    Path("endless.py").write_text(
        "import itertools, signal\n"
        "def space(facts):\n"
        "    for n in itertools.count():\n"
        "        if n == 50: signal.raise_signal(signal.SIGINT)\n"
        "        yield n\n"
    )
    done = process(
        'search catalog.py:system --state {"price":1,"budget":20} --question approve --into quantity '
        "--space endless.py:space --objective total --budget 100000000 --json"
    )
    run = json.loads(done.stdout)
    assert (done.returncode, run["best"], run["exact"], run["stop"]) == (0, 20, False, "cancelled")


def test_workers_get_a_module_that_they_could_not_import(solvi):
    solvi("init --template schedule")
    Path("catalog.py").rename("my.plan.py")
    line = "search my.plan.py:system example.json --question plan --into order --space my.plan.py:space"
    line += " --objective waiting --minimize --json"
    assert json.loads(process(f"{line} --workers 2").stdout)["best"] == solvi(line)["best"]


def test_a_plan_has_a_live_line_and_outlasts_ctrl_c_and_a_closed_pipe(solvi):
    solvi("init --template roster")
    Path("impatient.py").write_text(
        "import itertools, signal\n"
        "from catalog import cat, prepare, shape\n"
        "calls = itertools.count()\n"
        "@cat.cost\n"
        "def pressing(plan):\n"
        "    if next(calls) == 200: signal.raise_signal(signal.SIGINT)\n"
        "    return 0\n"
    )
    shown = on_a_terminal("plan catalog.py --budget 9000 --csv first.csv")
    assert re.search(r"plan: [\d.]+ s, [\d,]+ moves", shown)
    reader, writer = os.pipe()
    os.close(reader)
    line = "plan impatient.py --start first.csv --time-limit 100 --save run.json --csv second.csv"
    assert process(line, stdout=writer).returncode == 0
    os.close(writer)
    assert json.loads(Path("run.json").read_text())["stop"] == "cancelled" and Path("second.csv").exists()
