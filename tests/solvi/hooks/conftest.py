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
        for variable in (agent.root_variable, agent.home_variable):
            monkeypatch.delenv(variable or "NONE", raising=False)
    for variable in ("XDG_CONFIG_HOME", "XDG_STATE_HOME"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "project")


@pytest.fixture
def git(repo):
    """Runs git in the project, which it has made a repository."""
    repo.git("init", "-b", "main")
    return repo.git


@pytest.fixture
def logged(repo):
    """The project, with its decisions stored."""
    repo.flags = []
    return repo


@pytest.fixture
def cli(repo):
    """Runs `solvi hook VERB ...` on the project."""

    def run(verb, *arguments, input=None):
        given = ["hook", verb, "--project", str(repo.root), *map(str, arguments)]
        return CliRunner().invoke(app, given, input=input, catch_exceptions=False)

    return run
