"""A temporary project and the hook, called in-process. Commands are only text on its input."""

import json
import subprocess

from solvi.hooks.entry import respond
from tests.benchmarks.hook_cases import read_answer

RULES = """
[[rule]]
id = "no-dynamic-code"
paths = ["**/*.py", "**/*.ipynb"]
why = "Text is never run as code."
forbid_calls = ["eval", "exec", "os.system", "subprocess.*(shell=True)"]

[[rule]]
id = "no-keys"
paths = ["**", "!**/*.md"]
forbid = 'DEMOKEY-[0-9]{8}'
redact = true

[[rule]]
id = "reversible"
paths = "migrations/*.py"
require_def = ["upgrade", "downgrade"]

[[rule]]
id = "ci-lock"
paths = ".github/workflows/"

[[rule]]
id = "keep-history"
commands = ["git push -f|--force", "git push ... +*", "git reset --hard"]
except_commands = "git push -n|--dry-run"
"""
RULES_FILE = ".claude/solvi-rules.toml"
LOG = ".solvi/traces/hooks.jsonl"
CI = ".github/workflows/ci.yml"
KEY = "DEMOKEY-12345678"


class Answer(str):
    """An outcome that also has its reason."""

    reason = ""


class Repo:
    def __init__(self, root, rules=RULES):
        self.root = root
        self.flags = ["--no-store"]
        self.put(RULES_FILE, rules)

    def put(self, name, text=""):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())
        return path

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
        subprocess.run(["git", *who, *arguments], cwd=self.root, check=True, capture_output=True)

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-m", "work")

    def rule(self, **keys):
        """Make this the only rule."""
        lines = [f"{key} = {json.dumps(value)}" for key, value in {"id": "only", **keys}.items()]
        self.put(RULES_FILE, "\n".join(["[[rule]]", *lines]))

    def raw(self, verb, stdin, *flags):
        return respond(verb, ["--project", str(self.root), *self.flags, *flags], stdin)

    def payload(self, tool, given, **more):
        return json.dumps({"cwd": str(self.root), "tool_name": tool, "tool_input": given, **more}).encode()

    def send(self, verb, stdin, *flags, agent="claude"):
        outcome, reason = read_answer(agent, self.raw(verb, stdin, "--agent", agent, *flags))
        answer = Answer(outcome)
        answer.reason = reason
        return answer

    def tool(self, tool, *flags, **given):
        return self.send("pre-edit", self.payload(tool, given), *flags)

    def write(self, name, content, *flags):
        return self.tool("Write", *flags, file_path=str(self.root / name), content=content)

    def edit(self, name, old, new, **more):
        return self.tool("Edit", file_path=str(self.root / name), old_string=old, new_string=new, **more)

    def patch(self, body):
        return self.tool("apply_patch", command=f"*** Begin Patch\n{body}\n*** End Patch\n")

    def shell(self, command, tool="Bash", **more):
        return self.send("pre-command", self.payload(tool, {"command": command, **more}))
