"""Each package as a stranger installs it: alone, in a clean environment outside the checkout.

These download dependencies, so only `make installs` runs them.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.installs

ROOT = Path(__file__).resolve().parents[2]
UV = ROOT / ".tools" / "bin" / "uv"
ORIGINS = """
import importlib.metadata as m, json
print(json.dumps({d.name.lower(): d.read_text("direct_url.json") for d in m.distributions()}))
"""
# Parts of the names of a few tests that, between them, use every extra.
TESTS_OF_EXTRAS = [
    "test_sdks",
    "test_readers",
    "over_stdio",
    "test_frameworks",
    "dask_cluster",
    "pandas",
    "test_seals",
    "(postgres and test_log_formats)",
]
# The `embed` extra downloads a model, so no ordinary test uses it.
SEARCH_BY_MEANING = """
from corollary import BeliefBase, LocalEmbedder
kb = BeliefBase(embed=LocalEmbedder())
kb.assert_("car", "a red automobile")
kb.assert_("lunch", "soup and bread")
print(kb.search("vehicle")[0].key)
"""


def run(*command, cwd, stdin="", **variables):
    env = {name: value for name, value in os.environ.items() if not name.endswith("_PROJECT_DIR")}
    done = subprocess.run(command, cwd=cwd, input=stdin, capture_output=True, text=True, env=env | variables)
    assert done.returncode == 0, f"{command}:\n{done.stdout}{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def wheels(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheels")
    run(UV, "build", "--all-packages", "--wheel", "--out-dir", folder, cwd=ROOT)
    return {wheel.name.partition("-")[0]: wheel for wheel in folder.glob("*.whl")}


def requirements(package, origin, tool, wheels):
    if origin == "wheel":
        return [wheels["tracecore"], wheels[package]]
    # uv finds the sibling by itself; pip must be told.
    names = [package] if tool == "uv" else ["tracecore", package]
    return [f"git+{ROOT.as_uri()}#subdirectory=packages/{name}" for name in names]


def install(package, origin, tool, wheels, folder):
    """A new environment's folder of programs, and the names of all that it holds."""
    python, wanted = folder / "env" / "bin" / "python", requirements(package, origin, tool, wheels)
    run(sys.executable, "-m", "venv", *["--without-pip"] * (tool == "uv"), "env", cwd=folder)
    installer = (
        [UV, "pip", "install", "--python", python] if tool == "uv" else [python, "-m", "pip", "install"]
    )
    run(*installer, *wanted, cwd=folder)
    origins = json.loads(run(python, "-c", ORIGINS, cwd=folder))
    # Only what came from a file or a repository has a direct URL, so neither is PyPI's namesake.
    assert origins[package] and origins["tracecore"]
    return python.parent, set(origins)


def use_solvi(solvi, folder):
    run(solvi, "init", "plan", "--template", "schedule", cwd=folder)
    project = folder / "plan"
    lines = (project / "README.md").read_text().replace("\\\n", "").splitlines()
    command = next(line for line in lines if line.startswith("solvi search"))
    found = run("bash", "-c", f"{command} --json", cwd=project, PATH=f"{solvi.parent}:{os.environ['PATH']}")
    assert json.loads(found)["exact"]
    run(solvi, "init", "team", "--template", "roster", cwd=folder)
    run(solvi, "plan", "catalog.py", "--budget", "20000", "--html", "roster.html", cwd=folder / "team")
    assert "Costs by rule" in (folder / "team" / "roster.html").read_text("utf-8")
    run(solvi, "hook", "install", "--project", project, cwd=project)
    call = {"tool_name": "Bash", "tool_input": {"command": "git push --force"}, "cwd": str(project)}
    assert '"deny"' in run(solvi, "hook", "pre-command", cwd=project, stdin=json.dumps(call))
    run(solvi, "verify", ".solvi/traces/hooks.jsonl", cwd=project)


ROUTES = [(origin, tool) for origin in ("wheel", "git") for tool in ("uv", "pip")]


@pytest.mark.parametrize(("origin", "tool"), ROUTES)
def test_corollary_alone(origin, tool, wheels, tmp_path):
    programs, installed = install("corollary", origin, tool, wheels, tmp_path)
    assert not installed & {"solvi", "typer", "sqlalchemy"}
    shutil.copy(ROOT / "examples" / "offline_agent.py", tmp_path)
    assert "PASSED" in run(programs / "python", "offline_agent.py", cwd=tmp_path)
    hint = subprocess.run([programs / "corollary"], capture_output=True, text=True).stderr
    assert "pip install typer" in hint and hint.count("\n") == 1


@pytest.mark.parametrize(("origin", "tool"), ROUTES)
def test_solvi_alone(origin, tool, wheels, tmp_path):
    programs, installed = install("solvi", origin, tool, wheels, tmp_path)
    assert "corollary" not in installed
    use_solvi(programs / "solvi", tmp_path)


@pytest.mark.parametrize("origin", ["wheel", "git", "path"])
def test_solvi_as_a_uv_tool(origin, wheels, tmp_path):
    wanted = {
        "wheel": [wheels["solvi"], "--with", wheels["tracecore"]],
        "git": requirements("solvi", "git", "uv", wheels),
        "path": [ROOT / "packages" / "solvi"],
    }[origin]
    folders = {"UV_TOOL_DIR": str(tmp_path / "tools"), "UV_TOOL_BIN_DIR": str(tmp_path / "bin")}
    run(UV, "tool", "install", "--python", sys.executable, *wanted, cwd=tmp_path, **folders)
    use_solvi(tmp_path / "bin" / "solvi", tmp_path)


def install_lowest(packages, folder, *options):
    """A new environment's folder of programs, with the oldest release of each direct dependency.

    A release with no wheel for this Python is passed over, since nobody could have it without a compiler.
    """
    python, sources = folder / "env" / "bin" / "python", [ROOT / "packages" / name for name in packages]
    run(UV, "venv", "--python", sys.executable, "env", cwd=folder)
    installer = [UV, "pip", "install", "--python", python]
    wanted = [f"--requirements={source / 'pyproject.toml'}" for source in sources]
    run(*installer, "--resolution", "lowest-direct", "--only-binary", ":all:", *options, *wanted, cwd=folder)
    run(*installer, "--no-deps", *sources, cwd=folder)
    run(*installer, "pytest", "hypothesis", "reportlab", "portalocker", cwd=folder)
    return python.parent


def run_tests(programs, selection):
    run(programs / "python", "-m", "pytest", "-q", "-p", "no:cacheprovider", *selection, cwd=ROOT)


@pytest.mark.parametrize(
    ("package", "pages"),
    [
        ("solvi", "solvi/README.md or big-searches.md or storage.md"),
        ("corollary", "corollary/README.md or agent.md"),
    ],
    ids=["solvi", "corollary"],
)
def test_the_lower_bounds_without_extras(package, pages, tmp_path):
    programs = install_lowest(["tracecore", package], tmp_path)
    run_tests(programs, ["tests/integration/test_docs.py", "-k", pages])
    if package == "solvi":
        use_solvi(programs / "solvi", tmp_path)


def test_the_lower_bounds_of_every_extra(tmp_path):
    programs = install_lowest(["tracecore", "solvi", "corollary"], tmp_path, "--all-extras")
    run_tests(programs, ["-k", " or ".join(TESTS_OF_EXTRAS)])
    assert run(programs / "python", "-c", SEARCH_BY_MEANING, cwd=tmp_path).strip() == "car"
