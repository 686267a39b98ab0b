"""`solvi hook`: the verbs that people run. Those that agents run start in `solvi.__main__`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from enum import Enum
from typing import Annotated

import typer

from ..hooks import audit as audits
from ..hooks import entry, scan
from ..hooks.agents.profiles import ASK, DENY
from ..hooks.errors import HookError
from ..hooks.project import Project
from ..hooks.rules.rulefile import Rules, load_rules
from ..hooks.setup import doctor as doctors
from ..hooks.setup import install as installer
from ..hooks.text import clip
from ..storage import TraceStorage, open_storage
from .errors import FAILED, Misuse, complain, finish
from .output import BAD, GOOD, Json, print_json, say

app = typer.Typer(help="Guard a coding agent's edits and commands with a rules file.", no_args_is_help=True)


class AgentName(str, Enum):
    """The values of `--agent`."""

    claude = "claude"
    codex = "codex"
    gemini = "gemini"
    cursor = "cursor"
    both = "both"


_AGENT = typer.Option("--agent", case_sensitive=False, help="The agent; both is claude and codex.")
Root = Annotated[str | None, typer.Option("--project", metavar="DIR", help="The project's root.")]
RulesPath = Annotated[
    str | None, typer.Option("--rules", metavar="PATH", help="The rules file, from the root.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Say what would change, and write nothing.")]
Ignored = Annotated[str | None, typer.Option("--decider", "--model", "--calibration", hidden=True)]


@app.command()
def install(
    agent: Annotated[AgentName, _AGENT] = AgentName.claude,
    project: Root = None,
    rules: RulesPath = None,
    skills_dir: Annotated[list[str] | None, typer.Option(metavar="DIR", help="A folder of skills.")] = None,
    no_skills: Annotated[bool, typer.Option("--no-skills", help="Suggest no skills.")] = False,
    no_edits: Annotated[bool, typer.Option("--no-edits", help="Check no edits.")] = False,
    no_commands: Annotated[bool, typer.Option("--no-commands", help="Check no commands.")] = False,
    approve: Annotated[
        bool, typer.Option("--approve", help="Skip Claude Code's prompt for clean edits.")
    ] = False,
    command: Annotated[str | None, typer.Option(metavar="CMD", help="How the agent starts solvi.")] = None,
    dry_run: DryRun = False,
    ignored: Ignored = None,
) -> None:
    """Add the hooks to the agent's settings, and write sample rules if there are none."""
    agents = installer.agents_named(agent.value)
    choices = installer.Choices(
        skills_dir or (), not no_skills, not no_edits, not no_commands, approve, command
    )
    place = Project(project, agent=agents[0], rules=rules)
    _change_settings(place, lambda: installer.install(place, agents, choices, dry_run=dry_run))


@app.command()
def uninstall(
    agent: Annotated[AgentName, _AGENT] = AgentName.claude, project: Root = None, dry_run: DryRun = False
) -> None:
    """Remove solvi's hooks from the agent's settings. The rules and the log stay."""
    agents = installer.agents_named(agent.value)
    place = Project(project, agent=agents[0])
    _change_settings(place, lambda: installer.uninstall(place, agents, dry_run=dry_run))


def _change_settings(project: Project, change: Callable[[], list[str]]) -> None:
    try:
        news = change()
    except HookError as error:
        complain(error)
        raise typer.Exit(FAILED) from None
    for line in [f"In {project.root}:", *news] if news else [f"Nothing to change in {project.root}."]:
        say(line)


def _say_lines(text: str, skip: int = 0) -> None:
    for line in text.splitlines()[skip:]:
        say(line)


@app.command("sample-rules")
def sample_rules() -> None:
    """Print rules to start from: one of each kind, with comments."""
    typer.echo(installer.sample_rules(), nl=False)


@app.command()
def audit(
    id: Annotated[
        str | None, typer.Argument(help="A decision's id, or its start. Default: the last.")
    ] = None,
    every: Annotated[
        bool, typer.Option("--all", help="List every decision that the rules would flip.")
    ] = False,
    project: Root = None,
    rules: RulesPath = None,
    store: Annotated[str | None, typer.Option(metavar="PATH", help="The log, from the root.")] = None,
    as_json: Json = False,
    ignored: Ignored = None,
) -> None:
    """Verify the log and judge a decision again. Exit 1 if it differs or the log is damaged."""
    if every and id:
        raise Misuse("give an id or --all, not both")
    place = Project(project, rules=rules, store=store)
    with open_storage(place.store, create=False) as storage:
        chain = audits.chain_state(storage)
        replayed = _replayed(storage, load_rules(place.rules), id, every) if chain["ok"] else []
    flipped = [decision for decision in replayed if decision.differs]
    unknown = sum(decision.now is None for decision in replayed)
    if as_json:
        listed = [decision._asdict() for decision in (flipped if every else replayed)]
        print_json({"chain": chain, "total": len(replayed), "not_replayable": unknown, "decisions": listed})
    else:
        say(f"log: {chain['count']} records, chain {'intact' if chain['ok'] else 'broken'}")
        for line in (*chain["notes"], *(f"record {seq}: {why}" for seq, _, why in chain["problems"])):
            say(f"  {line}")
        for decision in flipped if every else replayed:
            (_show_flip if every else _show)(decision)
        if every and chain["ok"]:
            say(f"{len(flipped)} of {len(replayed)} decisions would flip; {unknown} not replayable")
    finish(chain["ok"] and not flipped)


def _replayed(storage: TraceStorage, rules: Rules, id: str | None, every: bool) -> list[audits.Replayed]:
    found = audits.decisions(storage) if every else [audits.find(storage, id)]
    return [audits.replay(stored, rules) for stored in found]


def _show(decision: audits.Replayed) -> None:
    say(f"decision {decision.id} at {decision.time}: {decision.then}")
    say(f"{decision.agent} {decision.tool or '(unknown tool)'}: {decision.subject}")
    _say_lines(decision.reason, skip=1)
    if decision.now is None:
        say(f"replay: not replayable: {decision.explanation}")
    elif decision.differs:
        say(f"replay: differs, now {decision.now}", BAD)
        _say_lines(decision.explanation, skip=1)
    else:
        say(f"replay: same{', though the rules have changed' * decision.rules_changed}", GOOD)


def _show_flip(decision: audits.Replayed) -> None:
    say(f"{decision.id} {decision.then} -> {decision.now}: {clip(decision.subject, 200)}")
    _say_lines(decision.explanation or decision.reason, skip=1)


@app.command()
def check(
    paths: Annotated[list[str] | None, typer.Argument(help="Files or folders. Default: the project.")] = None,
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged in git.")] = False,
    diff: Annotated[str | None, typer.Option(metavar="REV", help="Check what changed since REV.")] = None,
    project: Root = None,
    rules: RulesPath = None,
    as_json: Json = False,
) -> None:
    """Apply the rules to files or to a git diff. Exit 1 if one is denied."""
    if staged and diff is not None:
        raise Misuse("give --staged or --diff, not both")
    place = Project(project, rules=rules)
    given = place, load_rules(place.rules), paths or []
    counts: Counter[str] = Counter()
    files = []
    for verdict in scan.check_diff(*given, diff) if staged or diff is not None else scan.check_files(*given):
        counts[verdict.outcome] += 1
        if verdict.failures:
            reason = verdict.reason(verdict.paths[0])
            files.append({"path": verdict.paths[0], "outcome": verdict.outcome, "reason": reason})
    if as_json:
        print_json({"ok": not counts[DENY], "checked": counts.total(), "files": files})
    else:
        for file in files:
            _say_lines(file["reason"])
        say(f"{counts.total()} checked: {counts[DENY]} denied, {counts[ASK]} for a person to confirm")
    finish(not counts[DENY])


@app.command()
def doctor(
    agent: Annotated[AgentName | None, _AGENT] = None,
    project: Root = None,
    rules: RulesPath = None,
    as_json: Json = False,
) -> None:
    """Run the installed hooks on a sample and examine the rules. Exit 1 on a problem."""
    agents = installer.agents_named(agent.value) if agent else None
    notes = list(doctors.examine(Project(project, rules=rules), agents, own_rules=rules is not None))
    ok = all(note.level != "problem" for note in notes)
    if as_json:
        print_json({"ok": ok, "notes": [note._asdict() for note in notes]})
    else:
        for note in notes:
            say(f"{note.level}: {note.text}", {"ok": GOOD, "problem": BAD}.get(note.level))
    finish(ok)


def _run_by_agents(context: typer.Context) -> None:
    entry.run(str(context.info_name), context.args)


for _verb, _help in {
    "pre-edit": "Judge the edit on standard input. Agents run this.",
    "pre-command": "Judge the shell command on standard input. Agents run this.",
    "pick-skill": "Name the skill that fits the prompt on standard input. Agents run this.",
}.items():
    _settings = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(_verb, help=_help, add_help_option=False, context_settings=_settings)(_run_by_agents)
