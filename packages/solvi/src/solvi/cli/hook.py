"""`solvi hook`: the verbs that people run. Those that agents run start in `solvi.__main__`."""

from __future__ import annotations

import os
import shlex
import sys
from collections import Counter
from collections.abc import Callable
from enum import Enum
from itertools import islice
from typing import Annotated

import typer

from ..hooks import audit as audits
from ..hooks import entry, scan
from ..hooks.agents.profiles import AGENTS, ALLOW, ASK, DENY
from ..hooks.errors import HookError
from ..hooks.guard import read_action
from ..hooks.judge.verdict import Verdict
from ..hooks.project import Project, is_installed_by_user
from ..hooks.rules.packs import PACKS
from ..hooks.rules.rule import Rules, strings
from ..hooks.rules.rulefile import pack_rules
from ..hooks.setup import doctor as doctors
from ..hooks.setup import install as installer
from ..hooks.text import clip
from ..hooks.turn import passes
from ..storage import TraceStorage, open_storage
from .errors import FAILED, Misuse, complain, finish
from .output import BAD, GOOD, Json, print_json, print_rows, say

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
User = Annotated[bool, typer.Option("--user", help="Use the agent's settings for all your projects.")]
StorePath = Annotated[str | None, typer.Option("--store", metavar="PATH", help="The log, from the root.")]
# Version 0.1 accepted these and did nothing with them. Scripts that still pass one must keep working.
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
    user: User = False,
    no_ask: Annotated[
        bool, typer.Option("--no-ask", help="Deny in place of asking, for headless runs.")
    ] = False,
    dry_run: DryRun = False,
    ignored: Ignored = None,
) -> None:
    """Add the hooks to the agent's settings, and write sample rules if there are none."""
    agents = installer.agents_named(agent.value)
    choices = installer.Choices(
        skills_dir or (), not no_skills, not no_edits, not no_commands, approve, command, not no_ask
    )
    if user and (project or rules):
        raise Misuse("--user is for every project, so it takes no --project and no --rules")
    place = Project(project, agent=agents[0], rules=rules, by_user=user)
    _change_settings(place, lambda: installer.install(place, agents, choices, dry_run=dry_run))


@app.command()
def uninstall(
    agent: Annotated[AgentName, _AGENT] = AgentName.claude,
    project: Root = None,
    user: User = False,
    dry_run: DryRun = False,
) -> None:
    """Remove solvi's hooks from the agent's settings. The rules and the log stay."""
    agents = installer.agents_named(agent.value)
    place = Project(project, agent=agents[0], by_user=user)
    _change_settings(place, lambda: installer.uninstall(place, agents, dry_run=dry_run))


def _change_settings(project: Project, change: Callable[[], list[str]]) -> None:
    try:
        news = change()
    except HookError as error:
        complain(error)
        raise typer.Exit(FAILED) from None
    where = "your own settings" if project.by_user else project.root
    for line in [f"In {where}:", *news] if news else [f"Nothing to change in {where}."]:
        say(line)


def _project(root: str | None, rules: str | None = None, store: str | None = None) -> Project:
    """The project as its hooks see it, with the user's rules too if some agent has them installed."""
    agent = next((agent for agent in AGENTS.values() if is_installed_by_user(agent)), None)
    place = Project(root, rules=rules, store=store)
    if agent is None:
        return place
    return Project(place.root, agent=agent, rules=rules, store=store, by_user=rules is None)


def _say_lines(text: str, skip: int = 0) -> None:
    for line in text.splitlines()[skip:]:
        say(line)


@app.command("sample-rules")
def sample_rules() -> None:
    """Print rules to start from, with comments."""
    typer.echo(installer.sample_rules(), nl=False)


@app.command()
def packs(
    name: Annotated[str | None, typer.Argument(help="A pack or a rule, to see all that it matches.")] = None,
) -> None:
    """List the built-in rule packs. The rules file can adjust any of their rules."""
    found = [rule for pack in PACKS for rule in pack_rules(pack) if name in (None, pack, rule.id)]
    if not found:
        raise Misuse(f"there is no pack or rule {name!r}; the packs are {', '.join(PACKS)}")
    if name is None:
        print_rows((rule.id, rule.on_fail, rule.why) for rule in found)
    for rule in found if name else ():
        say(f"{rule.id} ({rule.on_fail}): {rule.why}")
        for key, value in rule.table.items():
            for item in strings(rule.table, key) if isinstance(value, list | tuple) else ():
                say(f"    {key}: {item}")


@app.command("test", context_settings={"ignore_unknown_options": True})
def try_command(
    words: Annotated[
        list[str], typer.Argument(metavar="COMMAND", help="A shell command, in quotes. It is never run.")
    ],
    project: Root = None,
    rules: RulesPath = None,
    as_json: Json = False,
) -> None:
    """Show the verdict on a command, and why. Nothing is logged. Exit 1 unless it is allowed."""
    place = _project(project, rules)
    cwd = os.getcwd() if place.file(os.getcwd())["names"][0][0] is not None else place.root
    loaded, command = place.load_rules(), words[0] if len(words) == 1 else shlex.join(words)
    verdict = Verdict(loaded, read_action("Bash", {"command": command}, cwd, place, loaded))
    if as_json:
        failed = [failure.name for failure in verdict.failures]
        print_json({"outcome": verdict.outcome, "rules": failed, "reason": verdict.reason()})
    else:
        say(verdict.outcome, GOOD if verdict.outcome == ALLOW else BAD)
        _say_lines(verdict.reason() or f"\nNone of the {len(loaded.all)} rules objects.", skip=1)
    finish(verdict.outcome == ALLOW)


@app.command()
def log(
    last: Annotated[int, typer.Option("--last", "-n", min=1, metavar="N", help="How many to list.")] = 20,
    stopped: Annotated[bool, typer.Option("--stopped", help="Leave out what was allowed.")] = False,
    project: Root = None,
    store: StorePath = None,
    as_json: Json = False,
) -> None:
    """List the latest decisions, oldest first."""
    with open_storage(_project(project, store=store).store, read_only=True) as storage:
        newest = (
            each
            for each in audits.decisions(storage, reverse=True)
            if not stopped or each.meta["outcome"] != ALLOW
        )
        rows = [
            (
                each.id,
                audits.time_of(each),
                each.meta["outcome"],
                each.meta["tool"] or "",
                audits.subject_of(each),
            )
            for each in islice(newest, last)
        ][::-1]
    if as_json:
        print_json(
            [dict(zip(("id", "time", "outcome", "tool", "subject"), row, strict=True)) for row in rows]
        )
    else:
        print_rows((id[:8], time[:19], *more, clip(subject, 100)) for id, time, *more, subject in rows)


@app.command()
def allow(
    id: Annotated[
        str | None, typer.Argument(help="A decision's id, or its start. Default: the last one stopped.")
    ] = None,
    project: Root = None,
    store: StorePath = None,
) -> None:
    """Let one stopped call through, once, within an hour. Only a person at a terminal can."""
    if variable := passes.agent_variable():
        raise Misuse(f"an agent started this command ({variable} is set); run it in a terminal of your own")
    if not _is_at_a_terminal():
        raise Misuse("a person must confirm this at a terminal, and standard input is not one")
    place = _project(project, store=store)
    with open_storage(place.store, read_only=True) as storage:
        stored = audits.find(storage, id) if id else audits.last_refused(storage)
    if not stored.meta.get("call") or stored.meta["outcome"] == ALLOW:
        raise Misuse(f"the decision {stored.id} stopped no call that could be made again")
    _say_lines(stored.meta["reason"])
    finish(typer.confirm("Allow exactly this call, once?"))
    passes.grant(place, stored.meta["call"])
    say("Allowed. Tell the agent to make the same call again.", GOOD)


def _is_at_a_terminal() -> bool:
    return sys.stdin.isatty()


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
    store: StorePath = None,
    as_json: Json = False,
    ignored: Ignored = None,
) -> None:
    """Verify the log and judge a decision again. Exit 1 if it differs or the log is damaged."""
    if every and id:
        raise Misuse("give an id or --all, not both")
    place = _project(project, rules, store)
    with open_storage(place.store, read_only=True) as storage:
        chain = audits.chain_state(storage)
        replayed = _replayed(storage, place.load_rules(), id, every) if chain["ok"] else []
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
    place = _project(project, rules)
    given = place, place.load_rules(), paths or []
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
    notes = list(doctors.examine(_project(project, rules), agents, own_rules=rules is not None))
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
    "pre-edit": "Judge the edit on standard input.",
    "pre-command": "Judge the shell command on standard input.",
    "pre-tool": "Judge the read, web or MCP call on standard input.",
    "turn-start": "Note how the files stand when a prompt arrives.",
    "post-command": "Tell the agent what a command changed against the rules.",
    "pre-stop": "Hold up the agent's stop while a rule is broken.",
    "pick-skill": "Name the skill that fits the prompt on standard input.",
}.items():
    _settings = {"allow_extra_args": True, "ignore_unknown_options": True}
    app.command(
        _verb, help=_help, rich_help_panel="Run by agents", add_help_option=False, context_settings=_settings
    )(_run_by_agents)
