"""`doctor`: is the guard installed, does it run, and do its rules cover anything?"""

from __future__ import annotations

import json
import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from glob import escape, iglob
from typing import Literal, NamedTuple

from ..agents import user
from ..agents.profiles import AGENTS, CURSOR_SHELL_EVENT, DENY, JUDGING, Agent, answer
from ..errors import HookError
from ..project import Project, is_installed_by_user
from ..rules.globs import Globs
from ..rules.rule import Rules
from ..scan import files_below
from .codex_trust import untrusted
from .install import TOOL_SECONDS, Hook, installed, join_command, settings_of

_PROBE = "solvi-doctor-probe"
# Each verb gets only its own kind of rule, since the hook may be an older solvi that lacks the others.
_PROBED_KEY = {"pre-edit": "paths", "pre-command": "commands", "pre-tool": "tools"}
# It has the fields of every tool, so one input serves them all.
_PROBE_INPUT = {"file_path": _PROBE, "content": "", "command": _PROBE}
_PROBE_PATCH = f"*** Begin Patch\n*** Add File: {_PROBE}\n+\n*** End Patch"


class Note(NamedTuple):
    """One result of the examination. Only a problem makes it fail."""

    level: Literal["ok", "note", "problem"]
    text: str


def examine(project: Project, agents: list[Agent] | None, *, own_rules: bool) -> Iterator[Note]:
    """Examine `agents`, which must all have the guard, or all agents, of which one must.

    With `own_rules` the project's rules file is examined; else those that the installed commands name.
    """
    places: dict[tuple[str, bool], Project] = {}
    for agent in agents or AGENTS.values():
        found = False
        for by_user in (False, True):
            place = Project(project.root, agent=agent, by_user=by_user)
            try:
                settings = settings_of(place, agent)
            except HookError as error:
                # The user's settings may have comments, or be in any other state, if solvi is not in them.
                if not by_user or is_installed_by_user(agent):
                    found = True
                    yield Note("problem", f"{agent.name}: {error}")
                continue
            hooks = [hook for hook in installed(settings) if hook.by_user == by_user]
            judging = [hook for hook in hooks if hook.verb in JUDGING]
            found = found or bool(judging)
            for hook in judging:
                yield _probe(place, agent, hook)
                if unseen := _unseen_tools(agent, hook):
                    yield Note(
                        "problem", f"{agent.name}: the matcher of {hook.verb} misses {', '.join(unseen)}"
                    )
            if agent.name == "codex" and judging and (skipped := untrusted(settings, hooks)):
                verbs = ", ".join(dict.fromkeys(hook.verb for hook in skipped))
                yield Note(
                    "problem", f"codex: it skips {verbs} until you start Codex here and trust them in /hooks"
                )
            for name in dict.fromkeys(hook.rules for hook in judging):
                ruled = place if by_user else Project(project.root, agent=agent, rules=name)
                places.setdefault((ruled.rules, ruled.has_user_rules), ruled)
                yield from _unserved_rules(ruled, hooks)
        if not found:
            yield Note("problem" if agents else "note", f"{agent.name}: not installed")
    if not places and not agents:
        yield Note("problem", "no agent has the guard; run `solvi hook install`")
    for place in [project] if own_rules or not places else places.values():
        try:
            rules = place.load_rules()
        except HookError as error:
            yield Note("problem", str(error))
            continue
        names = [project.file(place.rules)["path"]] * (not place.is_guest) + [
            user.rules_file()
        ] * place.has_user_rules
        packed = sum(bool(rule.pack) for rule in rules.all)
        counted = f"{' over '.join(names)}: {len(rules.all)} valid rules"
        counted += f", {packed} of them from packs" if packed else ""
        yield Note("ok" if rules.all else "problem", counted)
        yield from _idle_globs(project, rules)


def _unserved_rules(project: Project, hooks: list[Hook]) -> Iterator[Note]:
    """Rules that need a hook which is not installed, as after an install by an earlier solvi."""
    try:
        rules, agent = project.load_rules(), project.agent
    except HookError:
        return
    verbs = {hook.verb for hook in hooks}
    needs = {
        "pre-tool": any(rule.no_read or rule.tools for rule in rules.all),
        "post-command": rules.checks_after and bool(agent.after_events),
        "pre-stop": any(rule.before_stop for rule in rules.all) and bool(agent.stop_event),
    }
    if missing := [verb for verb, is_needed in needs.items() if is_needed and verb not in verbs]:
        text = f"{agent.name}: the rules need {', '.join(missing)}; `solvi hook install` adds what is missing"
        yield Note("problem" if "pre-command" in verbs else "note", text)
    for matcher in (
        str(hook.matcher) for hook in hooks if hook.verb == "pre-tool" and hook.matcher not in (None, "*")
    ):
        for rule in rules.all:
            with suppress(re.error):
                unseen = [
                    t for t in rule.tools if not t.startswith(("mcp", "*")) and not re.search(matcher, t)
                ]
                if unseen:
                    yield Note(
                        "note", f"{agent.name}: rule {rule.id}: pre-tool's matcher misses {', '.join(unseen)}"
                    )


def _unseen_tools(agent: Agent, hook: Hook) -> list[str]:
    """The verb's tools that the agent would not send to it."""
    if hook.event == CURSOR_SHELL_EVENT or hook.matcher in (None, "", "*"):
        return []
    tools = agent.tools_of(hook.verb)
    try:
        return [tool for tool in tools if not re.search(str(hook.matcher), tool)]
    except re.error:
        return list(tools)


def _probe(project: Project, agent: Agent, hook: Hook) -> Note:
    """Run the installed command as the agent would, on a sample that rules made for the purpose deny."""
    tool = _PROBE if hook.verb == "pre-tool" else agent.tools_of(hook.verb)[0]
    given = _PROBE_INPUT | ({"command": _PROBE_PATCH} if tool == "apply_patch" else {})
    payload = {
        "hook_event_name": hook.event,
        "cwd": project.root,
        "tool_name": tool,
        "tool_input": given,
        **given,
    }
    with tempfile.TemporaryDirectory() as folder:
        rules = os.path.join(folder, "rules.json")
        with open(rules, "w", encoding="ascii") as file:
            json.dump({"rule": [{"id": _PROBE, _PROBED_KEY[hook.verb]: _PROBE}]}, file)
        # Of a repeated flag, the last counts.
        more = join_command(["--rules", rules, "--project", project.root, "--no-store"])
        try:
            done = subprocess.run(
                f"{hook.handler['command']} {more}",
                shell=True,
                cwd=project.root,
                env=os.environ | ({agent.root_variable: project.root} if agent.root_variable else {}),
                input=json.dumps(payload),
                capture_output=True,
                text=True,
                errors="replace",
                timeout=TOOL_SECONDS,
                check=False,
            )
        except subprocess.TimeoutExpired:
            return Note("problem", f"{agent.name}: {hook.verb} gave no answer within {TOOL_SECONDS} s")
    if done.returncode == 0 and _is_denial(agent, hook, done.stdout):
        return Note("ok", f"{agent.name}: {hook.verb} runs and denies a sample")
    said = (done.stderr.strip() or done.stdout.strip() or "no output").splitlines()[-1]
    return Note(
        "problem",
        f"{agent.name}: {hook.verb} does not deny a sample (exit {done.returncode}: {said}); "
        f"run `solvi hook install --agent {agent.name}{' --user' * project.by_user}` again",
    )


def _is_denial(agent: Agent, hook: Hook, output: str) -> bool:
    """Whether the output is a deny by the probe's rules, in the agent's dialect."""

    def without_reasons(data: dict[str, object]) -> dict[str, object]:
        return {
            key: _PROBE if isinstance(text, str) and _PROBE in text else text for key, text in data.items()
        }

    try:
        return bool(json.loads(output, object_hook=without_reasons) == answer(agent, DENY, _PROBE))
    except ValueError:
        return False


def _idle_globs(project: Project, rules: Rules) -> Iterator[Note]:
    root = project.file(project.root)
    paths = (os.path.relpath(path, project.root).replace(os.sep, "/") for path in files_below(project.root))
    names = [name for path in paths for name in project.file_in(root, path)["names"]]
    for rule in (rule for rule in rules.all if not rule.pack):
        for glob in rule.paths:
            if not glob.startswith("!") and not Globs([glob]).covers(names) and not _is_there(project, glob):
                hint = f"; for the folder's files, write {glob}/" * _is_bare_folder(project, glob)
                yield Note("note", f"rule {rule.id}: the glob {glob} matches no file{hint}")


def _is_there(project: Project, glob: str) -> bool:
    """Whether a glob covers something that exists, though git ignores it or it lies elsewhere."""
    globs = Globs([glob])
    # One level stands for `**`, so that no whole disk is walked.
    patterns = (re.sub(r"\*\*+", "*", choice.replace("[", "[[]")) for choice in globs.included)
    paths = (path for pattern in patterns for path in iglob(os.path.join(escape(project.root), pattern)))
    folder = project.path(glob.removesuffix("**"))
    if glob.endswith(("/", "/**")) and os.path.isdir(folder):
        return globs.reaches(project.file(folder)["names"])
    return any(globs.covers(project.file(path)["names"]) for path in paths if not os.path.isdir(path))


def _is_bare_folder(project: Project, glob: str) -> bool:
    return not glob.endswith("/") and os.path.isdir(project.path(glob))
