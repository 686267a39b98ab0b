import functools
import json
import shlex
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from solvi.cli import app

build_once = functools.cache(get_command)  # CliRunner would build every verb anew for each line


@pytest.fixture
def solvi(tmp_path, monkeypatch):
    """Run a command line in a temporary folder, and check its exit code. With --json, give the data."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("typer.testing._get_command", build_once)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(line, code=0, stdin=None):
        result = CliRunner().invoke(app, shlex.split(line), input=stdin, catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in line and code != 2 else result.output

    return run


@pytest.fixture
def shop(solvi):
    """The same, in a new project from the minimal template."""
    solvi("init --template minimal")
    return solvi


@pytest.fixture
def edit():
    """Replace text in a file."""

    def edit(name, old, new):
        text = Path(name).read_text()
        assert old in text
        Path(name).write_text(text.replace(old, new))

    return edit
