import json
import math

import pytest

from solvi.storage import open_storage
from tests.solvi.hooks.harness import KEY, LOG

SKILLS = {
    "db/SKILL.md": "---\nname: db-migration\ndescription: >-\n  Write a schema change\n  for databases.\n---",
    "notes.md": '\ufeff---\r\nname: "release-notes"\r\ndescription: Write it: tags, fixes\r\n---\r\nPoem',
    "pdf/SKILL.md": "---\ndescription: Fill forms\nmeta:\n  name: poem\n---\n",
    "README.md": "No front matter, about a poem.",
}


@pytest.fixture
def pick(repo):
    for name, text in SKILLS.items():
        repo.put(f".claude/skills/{name}", text)

    def run(prompt, *flags):
        return repo.raw("pick-skill", json.dumps({"prompt": prompt}).encode(), *flags)

    return run


@pytest.mark.parametrize(
    ("prompt", "skill"),
    [
        ("We are migrating tomorrow", "db-migration"),
        ("change the databases", "db-migration"),
        ("Tagging and fixing", "release-notes"),
        ("/tmp/a.pdf needs work", "pdf"),
        ("the database", None),
        ("a migration for the release", None),
        ("write a poem about a poem", None),
        ("/review the migration", None),
    ],
)
def test_picks(pick, prompt, skill):
    assert f'skill \\"{skill}\\"' in pick(prompt) if skill else pick(prompt) == ""


def test_flags_and_dialects(repo, pick):
    assert pick("the database", "--min-score", "1")
    assert pick("a migration of the database for the release")
    assert not pick("a migration of the database for the release", "--margin", "0.5")
    repo.put("more/x.md", "---\nname: poem\n---")
    assert pick("poem", "--skills-dir", "more", "--skills-dir", ".claude/skills")
    answer = json.loads(pick("migrate", "--agent", "gemini"))["hookSpecificOutput"]
    assert answer["hookEventName"] == "BeforeAgent"
    assert ".claude/skills/db/SKILL.md" in answer["additionalContext"]


def test_errors_are_silent(repo, pick):
    assert pick(3) == pick("migrate", "--bogus") == pick("migrate", "--margin", "x") == ""
    assert pick("migrate", "--agent", "cursor") == repo.raw("pick-skill", b"\xff") == ""


def test_the_log_has_the_scores_but_not_the_prompt(logged, pick, cli):
    pick(f"write a migration with {KEY}")
    scores = open_storage(logged.root / LOG).last().response().trace.init["scores"]
    shared = math.log(1 + 3 / 2)
    assert scores == pytest.approx({"db-migration": 2 * math.log(4) + shared, "release-notes": shared})
    assert KEY not in (logged.root / LOG).read_text()
    assert cli("audit").exit_code == 2
