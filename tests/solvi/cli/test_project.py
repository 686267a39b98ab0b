from pathlib import Path

import pytest

FILES = {"catalog.py", "cases.json", "example.json", "README.md", ".gitignore", ".github/workflows/solvi.yml"}


@pytest.mark.parametrize("template", ["support", "refunds", "minimal", "schedule", "roster"])
def test_each_template_does_what_its_readme_says(solvi, monkeypatch, template):
    solvi(f"init new --template {template}")
    tables = {"staff.csv", "cover.csv", "away.csv"} if template == "roster" else set()
    written = {path.relative_to("new").as_posix() for path in Path("new").rglob("*") if path.is_file()}
    assert written == FILES | tables
    assert solvi("check new --strict --json") == {"ok": True, "errors": 0, "warnings": 0, "findings": []}
    monkeypatch.chdir("new")
    lines = (
        Path("README.md")
        .read_text()
        .replace("\\\n", "")
        .replace("--time-limit 3", "--budget 9000")
        .splitlines()
    )
    outputs = [solvi(line.removeprefix("solvi ")) for line in lines if line.startswith("solvi ")]
    assert len(outputs) >= 3


def test_init_writes_nothing_over_a_file_unless_forced(solvi):
    Path("README.md").write_text("mine")
    assert "README.md" in solvi("init", 1)
    assert [(path.name, path.read_text()) for path in Path().iterdir()] == [("README.md", "mine")]
    assert len(solvi("init --force --json")["written"]) == len(FILES)
    assert "README.md" in solvi("init README.md/below", 2)


def test_test(shop, edit):
    assert shop("test . -q") == "3 of 3 cases passed\n"
    edit("catalog.py", "quantity <= 10", "quantity <= 1")
    data = shop("test cases.json --json", 1)
    assert (data["cases"], data["passed"], data["ok"], data["files"][0]["passed"]) == (3, 2, False, 2)
    assert shop("test -q", 1).splitlines()[1:3] == [
        "  FAILED  a small order",
        "          approve: expected 'yes', got 'no' (quantity = 4)",
    ]


def test_test_misuse(shop):
    assert "no cases.json" in shop("test .github", 2)
    assert "no file or folder gone" in shop("test . gone", 2)
    Path("more.cases.json").write_text("[")
    output = shop("test .", 2)
    assert "more.cases.json is not valid JSON" in output
    assert "3 of 3 cases passed; 1 file could not be run" in output


@pytest.mark.parametrize("target", ["", "catalog.py", "catalog.py:system", "catalog:system", "catalog:cat"])
def test_check(shop, edit, target):
    edit("catalog.py", "price * quantity", "price * (quantity or 1)")
    assert "warning  silent_default  catalog.py:11 (total)" in shop(f"check {target}")
    assert shop(f"check {target} --strict --json", 1)["warnings"] == 1
    edit("catalog.py", 'Fail(f"{total} is over the budget of {budget}")', "None")
    assert "hard_check_untyped" in shop(f"check {target}", 1)


def test_check_misuse(solvi):
    assert "no task.py or catalog.py" in solvi("check .", 2)
    Path("task.py").touch()
    assert "must define system(), or cat and QUESTIONS" in solvi("check .", 2)
