import pytest
from typer.testing import CliRunner

from solvi.cli import app
from solvi.hooks.agents.profiles import AGENTS
from tests.solvi.hooks.harness import Repo


@pytest.fixture(autouse=True)
def away_from_real_projects(tmp_path, monkeypatch):
    """Whatever a test leaves out, no root that the hook finds is this checkout or a real home."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for agent in AGENTS.values():
        monkeypatch.delenv(agent.root_variable or "NONE", raising=False)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def logged(repo):
    """The project, with its decisions stored."""
    repo.flags = []
    return repo


@pytest.fixture
def cli(repo):
    """Runs `solvi hook VERB ...` on the project."""

    def run(verb, *arguments):
        given = ["hook", verb, "--project", str(repo.root), *map(str, arguments)]
        return CliRunner().invoke(app, given, catch_exceptions=False)

    return run
