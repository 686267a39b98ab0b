"""Time whole `solvi hook` processes against a bare interpreter and the peer, and run the sample cases.

solvi is installed as users get it (not editable, with compiled bytecode) into a temporary environment.
Commands are only text on the hook's input. Set PEER_PYTHON to an interpreter that has the peer, and
EARLIER_SOLVI to the `solvi` command of an earlier release to time that too.
"""

import json
import os
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import hook_cases

from solvi.hooks.entry import respond
from solvi.hooks.setup.install import sample_rules
from solvi.hooks.shell.script import Script
from tracecore import open_log

REPOSITORY = Path(__file__).resolve().parents[2]
ROUNDS, RECORDS = 21, 100_000
LOG = ".solvi/traces/hooks.jsonl"
SOURCE = "import os\n\n" + "".join(f"def f{n}(x):\n    return os.path.join(x, '{n}')\n\n" for n in range(60))
EDIT = {"file_path": "app.py", "old_string": "(x, '7')", "new_string": "(x, 'seven')"}
# The sample's rules for edits, without the packs, which the peer does not know.
PEER_RULES = sample_rules()[sample_rules().index("# `forbid_calls`") :]
CALLS = {
    "pre-edit": ("Edit", EDIT),
    "pre-command": ("Bash", {"command": "cd app && pytest -q 2>&1 | tail -5; git push origin main"}),
}


def install_wheels(folder):
    """The `bin` folder of a new environment with tracecore and solvi."""
    uv = shutil.which("uv", path=f"{REPOSITORY / '.tools/bin'}{os.pathsep}{os.environ['PATH']}")
    subprocess.run([uv, "venv", "--quiet", "--python", sys.executable, folder], check=True)
    packages = [REPOSITORY / "packages" / name for name in ("tracecore", "solvi")]
    options = ["--quiet", "--no-sources", "--compile-bytecode", "--python", folder / "bin/python"]
    fresh = ["--reinstall-package", "solvi", "--reinstall-package", "tracecore"]
    subprocess.run([uv, "pip", "install", *options, *fresh, *packages], check=True)
    return folder / "bin"


def make_project(folder, rules, source=SOURCE):
    (folder / ".claude").mkdir(parents=True)
    (folder / hook_cases.RULES).write_text(rules)
    (folder / "app.py").write_text(source)
    subprocess.run(["git", "init", "-q", folder], check=True)
    return folder


def hook(solvi, project, verb, call=None):
    """A function that runs one call, which must be allowed."""
    tool, given = call or CALLS[verb]
    if "file_path" in given:
        given = {**given, "file_path": str(project / given["file_path"])}
    event = {"hook_event_name": "PreToolUse", "cwd": str(project), "tool_name": tool, "tool_input": given}
    command = [solvi, "hook", verb, "--rules", hook_cases.RULES, "--project", project]

    def run():
        done = subprocess.run(command, input=json.dumps(event).encode(), cwd=project, capture_output=True)
        assert (done.returncode, done.stdout) == (0, b""), done

    return run


def with_empty_log(project, run):
    def fresh():
        shutil.rmtree(project / ".solvi/traces", ignore_errors=True)
        run()

    return fresh


def fill_log(project, run):
    """Repeat one real record until the log has RECORDS of them."""
    run()
    with open_log(project / LOG) as log:
        entry = log.last()
        data = entry.data
        while missing := min(RECORDS - log.head().count, 5000):
            with log.transaction() as transaction:
                for _ in range(missing):
                    transaction.append(entry.kind, data)
    return len(entry.body)


def measure(runs, rounds=ROUNDS):
    """Median wall and CPU milliseconds of each run. They take turns, so that load meets them alike."""
    samples = {name: [] for name in runs}
    for _ in range(rounds + 1):
        for name, run in runs.items():
            before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
            run()
            wall, after = time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN)
            samples[name].append((wall, sum(after[:2]) - sum(before[:2])))
    return {
        name: [1000 * statistics.median(s) for s in zip(*taken[1:], strict=True)]
        for name, taken in samples.items()
    }


def passed_cases(solvi):
    lines = (REPOSITORY / "tests/solvi/hooks/data/cases.jsonl").read_bytes().splitlines()
    passed = sum(hook_cases.run_case(json.loads(line), str(solvi), 5) is None for line in lines)
    return f"{passed} of {len(lines)}"


def rules_of(solvi):
    return subprocess.run([solvi, "hook", "sample-rules"], capture_output=True, text=True, check=True).stdout


def judged_rightly(project, name):
    """How many of a set's harmful commands are stopped, and how many of its everyday ones allowed."""
    right = {"stop": [], "allow": []}
    for case in map(json.loads, (REPOSITORY / "tests/solvi/hooks/data" / name).read_text().splitlines()):
        event = {"cwd": str(project), "tool_name": "Bash", "tool_input": {"command": case["command"]}}
        reply = respond("pre-command", ["--project", str(project), "--no-store"], json.dumps(event).encode())
        right[case["expect"]].append((not reply) == (case["expect"] == "allow"))
    return " | ".join(f"{sum(each)} of {len(each)}" for each in right.values())


def print_verdicts(scratch):
    scripts = dict(hook_cases.machine_scripts(["/usr/bin", "/usr/sbin", "/usr/lib", "/usr/share"], 60_000))
    read = sum(not Script(text, False).unparsed for text in scripts.values())
    print(f"\nOf the machine's {len(scripts)} shell scripts that `bash -n` accepts, {read} are read.\n")
    os.environ["HOME"] = str(scratch)
    project = make_project(scratch / "commands", sample_rules())
    hook_cases.build_checkout(project)
    print("| Set | Harmful, stopped | Everyday, allowed |\n|---|--:|--:|")
    for name in ("commands.jsonl", "commands-2.jsonl", "commands-3.jsonl"):
        print(f"| `{name}` | {judged_rightly(project, name)} |")


def main(scratch):
    ours = install_wheels(scratch / "env")
    peer = Path(os.environ["PEER_PYTHON"]).with_name("solvi") if os.environ.get("PEER_PYTHON") else None
    empty, full = (make_project(scratch / name, sample_rules()) for name in ("empty", "full"))
    large = make_project(scratch / "large", sample_rules(), SOURCE + "total = add(total, 1)\n" * 20_000)
    size = fill_log(full, hook(ours / "solvi", full, "pre-edit"))
    runs = {"`python -c pass`": lambda: subprocess.run([ours / "python", "-c", "pass"], check=True)}
    if peer:
        # The peer has no command rules and no `pre-command`, so its `pre-edit` is the yardstick of both.
        theirs = make_project(scratch / "peer", PEER_RULES)
        runs["peer `pre-edit`, empty log"] = with_empty_log(theirs, hook(peer, theirs, "pre-edit"))
    for verb in CALLS:
        runs[f"`{verb}`, empty log"] = with_empty_log(empty, hook(ours / "solvi", empty, verb))
        runs[f"`{verb}`, {RECORDS:,} records"] = hook(ours / "solvi", full, verb)
        if earlier := os.environ.get("EARLIER_SOLVI"):
            before = make_project(scratch / f"earlier-{verb}", rules_of(earlier))
            runs[f"`{verb}`, empty log, earlier release"] = with_empty_log(
                before, hook(earlier, before, verb)
            )
    runs["`pre-edit` in a file of 20,000 lines"] = hook(ours / "solvi", large, "pre-edit")
    runs["`pre-tool`, a read"] = hook(ours / "solvi", full, "pre-tool", ("Read", {"file_path": "app.py"}))
    runs["`post-command`"] = hook(ours / "solvi", full, "post-command", CALLS["pre-command"])
    times = measure(runs)

    bare, yardstick = times["`python -c pass`"], times.get("peer `pre-edit`, empty log")
    print(f"One whole process with the sample rules, logging included; median of {ROUNDS}.\n")
    print("| Process | Wall ms | CPU ms | × bare (wall, CPU) | × peer (wall, CPU) |\n|---|--:|--:|--:|--:|")
    for name, (wall, cpu) in times.items():
        of_peer = f"{wall / yardstick[0]:.2f}, {cpu / yardstick[1]:.2f}" if yardstick else "no peer"
        print(f"| {name} | {wall:.0f} | {cpu:.0f} | {wall / bare[0]:.1f}, {cpu / bare[1]:.1f} | {of_peer} |")
    print(f"\nThe record of that edit has {size:,} bytes.\n\n| Sample cases | Passed |\n|---|--:|")
    print(f"| solvi | {passed_cases(ours / 'solvi')} |")
    if peer:
        print(f"| peer | {passed_cases(peer)} |")
    print_verdicts(scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-hook-") as folder:
        main(Path(folder))
