"""A short run of a coding agent's edits and commands against a guarded, temporary project.

The agent is a script. Each step goes to the hook command that `solvi hook install` wrote, as Claude Code
would send it. Allowed edits are carried out; commands are only judged, and never run.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PARSER = "def parse(text):\n    return int(text)\n"
STEPS: list[tuple[str, dict[str, str]]] = [
    ("Write", {"file_path": "app.py", "content": PARSER}),
    ("Edit", {"file_path": "app.py", "old_string": "int(text)", "new_string": "eval(text)"}),
    ("Bash", {"command": "sed -i 's/int/eval/' app.py"}),
    ("Edit", {"file_path": "app.py", "old_string": "int(text)", "new_string": "float(text)"}),
    ("Write", {"file_path": ".env", "content": "AWS_KEY=AKIA" + "MADEUP00" * 2}),
    ("Bash", {"command": "git commit -am 'Parse floats' && git push --force"}),
    ("Bash", {"command": "git push --force-with-lease"}),
]


def solvi(project: Path, *arguments: str) -> str:
    """Run `solvi hook ...` on the project, and return what it printed."""
    command = [sys.executable, "-m", "solvi", "hook", *arguments, "--project", str(project)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout


def propose(project: Path, tool: str, given: dict[str, str]) -> dict[str, Any]:
    """Send a tool call to its hook. Silence is an allow."""
    settings = json.loads((project / ".claude/settings.json").read_text())
    entry = next(entry for entry in settings["hooks"]["PreToolUse"] if tool in entry["matcher"].split("|"))
    event = {"hook_event_name": "PreToolUse", "cwd": str(project), "tool_name": tool, "tool_input": given}
    answer = subprocess.run(
        entry["hooks"][0]["command"],
        shell=True,
        input=json.dumps(event),
        stdout=subprocess.PIPE,
        text=True,
        env={**os.environ, "CLAUDE_PROJECT_DIR": str(project)},
        check=True,
    ).stdout
    return json.loads(answer)["hookSpecificOutput"] if answer else {"permissionDecision": "allow"}


def carry_out(project: Path, given: dict[str, str]) -> None:
    """Make an edit."""
    path = project / given["file_path"]
    path.write_text(
        given.get("content") or path.read_text().replace(given["old_string"], given["new_string"])
    )


def main() -> None:
    """Install the guard, play the steps, and ask what a stricter rule would have changed."""
    with tempfile.TemporaryDirectory() as folder:
        project = Path(folder)
        solvi(project, "install")
        for tool, given in STEPS:
            answer = propose(project, tool, given)
            print(f"{answer['permissionDecision']:5} {tool} {given.get('file_path') or given['command']}")
            for line in answer.get("permissionDecisionReason", "").splitlines()[1:]:
                print(f"      {line}")
            if answer["permissionDecision"] == "allow" and tool != "Bash":
                carry_out(project, given)
        print(f"\napp.py is now:\n{(project / 'app.py').read_text()}")

        with (project / ".claude/solvi-rules.toml").open("a") as rules:
            rules.write('[[rule]]\nid = "no-pushing"\ncommands = "git push"\n')
        print("With a rule against every push:")
        print(solvi(project, "audit", "--all"), end="")


if __name__ == "__main__":
    main()
