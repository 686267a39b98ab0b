"""The sample cases, whose expectations are model-labelled."""

import json
from pathlib import Path

import pytest

from solvi.hooks.entry import respond
from solvi.hooks.judge import timelimit
from tests.benchmarks.hook_cases import ROOT_VARIABLE, build_project, read_answer

CASES = [json.loads(line) for line in (Path(__file__).parent / "data/cases.jsonl").read_bytes().splitlines()]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_case(case, tmp_path, monkeypatch):
    project, agent = tmp_path / "project", case["agent"]
    build_project(case, project)
    if agent in ROOT_VARIABLE:
        monkeypatch.setenv(ROOT_VARIABLE[agent], str(project))
    if case["name"] == "slow-regex":
        monkeypatch.setattr(timelimit, "CHECK_SECONDS", 0.5)
    stdin = json.dumps(case["payload"]).replace("{project}", project.as_posix()).encode()
    outcome, reason = read_answer(agent, respond(case["verb"], ["--agent", agent], stdin))
    assert outcome == case["expect"], reason
    assert all(text in reason for text in case.get("mentions", ()))
    assert not any(text in reason for text in case.get("omits", ()))
