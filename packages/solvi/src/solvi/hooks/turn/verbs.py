"""`turn-start`, `post-command` and `pre-stop`: tell the agent what it changed, and hold up its stop."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress

from ..agents.payload import Object, command_of, read_payload, session_of, tool_call, working_folder
from ..agents.profiles import ALLOW, Reply, context
from ..errors import HookError
from ..flags import Flags
from ..git import nearest
from ..judge.verdict import MAX_REASON, Verdict
from ..project import Project
from ..rules.rule import MOST_STOP_SECONDS, Rules
from ..text import clip, printable
from .memory import forget_old_sessions, remembered
from .watch import Watch

MOST_REFUSALS = 3  # in one turn, so that an agent which cannot mend something may still stop
_FILES_SHOWN = 10
_NOT_YET = "solvi: you cannot stop yet."
_UNDO = "Undo or mend what breaks a rule. If a change is not yours, leave it and tell the user."


def respond(verb: str, flags: Flags, stdin: bytes) -> Reply | None:
    """The answer to an event of the turn. A fault is shown to the person, and holds nothing up."""
    try:
        if flags.problem:
            raise HookError(flags.problem)
        turn = _Turn(flags, read_payload(stdin))
        return {"turn-start": turn.start, "post-command": turn.after_command, "pre-stop": turn.stop}[verb]()
    except Exception as error:
        # Of an unexpected error only the type is shown, since its message could quote a secret.
        cause = (
            str(error)
            if isinstance(error, HookError | OSError)
            else f"internal error ({type(error).__name__})"
        )
        return {
            "systemMessage": printable(clip(f"solvi could not check what changed on disk: {cause}", 1000))
        }


def catch_up(project: Project, rules: Rules, session: str) -> None:
    """Before a command, note how things stand: the turn's start if it was missed, and a person's answers."""
    with suppress(HookError, OSError), remembered(project, session) as memory:
        is_new = "base" not in memory
        watch = Watch(project, rules, memory)
        watch.accept_confirmed()
        if is_new:
            watch.accept_all()


class _Turn:
    def __init__(self, flags: Flags, payload: Object) -> None:
        self._flags, self._payload, self._session = flags, payload, session_of(payload) or ""
        self._project = flags.project(working_folder(payload))
        self._rules = self._project.load_rules()
        self._has_git = nearest(self._project.root, ".git") is not None

    def start(self) -> Reply | None:
        # Gemini CLI hands the reason for a refused stop back as a new prompt.
        if _NOT_YET in str(self._payload.get("prompt")):
            return None
        forget_old_sessions(self._project)
        with remembered(self._project, self._session) as memory:
            memory.update({"base": "", "told": {}, "asked": [], "refusals": {}})
            if self._has_git:
                Watch(self._project, self._rules, memory).accept_all()
        return None

    def after_command(self) -> Reply | None:
        if not self._has_git:
            return None
        command = ""
        with suppress(HookError):
            command = command_of(tool_call(self._payload)[1]) or ""
        with remembered(self._project, self._session) as memory:
            watch = Watch(self._project, self._rules, memory)
            watch.accept_confirmed(command)
            verdicts = watch.findings(untold=True)
        lines = self._report(verdicts, "after a command")
        if lines:
            lines = ["solvi checked what changed on disk.", *lines, _UNDO]
        if watch.unchecked:
            lines.append(f"solvi had no time for {watch.unchecked} changed files; `solvi hook check` has.")
        events = self._flags.agent.after_events
        event = next((name for name in events if name == self._payload.get("hook_event_name")), None)
        return context(event or events[0], clip("\n".join(lines), MAX_REASON)) if lines and events else None

    def stop(self) -> Reply | None:
        verdicts, changed = [], None
        if self._has_git:
            with remembered(self._project, self._session) as memory:
                watch = Watch(self._project, self._rules, memory)
                watch.accept_confirmed()
                verdicts, changed = watch.findings(untold=False), watch.changed_in_this_turn()
        on_disk = self._report([verdict for verdict in verdicts if verdict.outcome != ALLOW], "at the stop")
        failed = list(self._failed_commands(changed))
        lines = [*on_disk, *[_UNDO] * bool(on_disk), *self._report(failed, "at the stop")]
        text = clip("\n".join(lines), MAX_REASON)
        if not on_disk and all(verdict.outcome == ALLOW for verdict in failed):
            return {"systemMessage": text} if text else None
        with remembered(self._project, self._session) as memory:
            refusals, hook = memory.setdefault("refusals", {}), "user" if self._project.by_user else "project"
            refusals[hook] = refusals.get(hook, 0) + 1
            if refusals[hook] <= MOST_REFUSALS:
                return {"decision": "block", "reason": f"{_NOT_YET}\n{text}"}
            del refusals[hook]
        return {
            "systemMessage": f"solvi lets the agent stop after {MOST_REFUSALS} tries, with this left:\n{text}"
        }

    def _failed_commands(self, changed: list[str] | None) -> Iterator[Verdict]:
        """Run the stop rules that apply. `changed` is None where git cannot tell what changed."""
        from . import stop_rules

        project, end = self._project, time.monotonic() + MOST_STOP_SECONDS
        # The user's hook also starts in a repository that was only just cloned, whose commands nobody has
        # agreed to. So it runs the user's own, and the project's hook, which the agent asked about, the rest.
        own = project.load_rules(only_own=True)
        names = [name for path in changed or () for name in project.file(project.path(path))["names"]]
        for rule in self._rules.all:
            if not rule.before_stop or rule.hash not in {
                other.hash for other in own.all if other.before_stop
            }:
                continue
            action = project.on_its_branch({}, self._rules)
            is_due = not rule.paths or changed is None or rule.globs.covers(names)
            if is_due and rule.applies_on(action.get("branch", "")):
                seconds = max(1, min(rule.timeout, end - time.monotonic()))
                action["ran"] = stop_rules.run(rule.before_stop, project.root, seconds)
                if action["ran"]["failure"]:
                    yield Verdict(self._rules, action)

    def _report(self, verdicts: list[Verdict], when: str) -> list[str]:
        """The reasons to show. Each is logged too, and is still shown if the log fails."""
        lines = []
        for verdict in verdicts[:_FILES_SHOWN]:
            lines.append(verdict.reason(verdict.paths[0] if verdict.paths else "the stop", verb="objects to"))
            if "--no-store" not in self._flags:
                from ..judge.decision import record

                with suppress(HookError):
                    record(self._project.store, verdict, self._flags.agent.name, self._session, f"({when})")
        return lines + [f"And so for {len(verdicts) - _FILES_SHOWN} more files."] * (
            len(verdicts) > _FILES_SHOWN
        )
