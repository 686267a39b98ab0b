"""`pre-edit` and `pre-command`: one tool call in, one answer out, whatever goes wrong."""

from __future__ import annotations

from typing import Any

from .action import Action
from .agents.payload import field, read_payload, tool_call, working_folder
from .agents.profiles import ALLOW, ASK, DENY, TOOLS, answer
from .errors import HookError
from .flags import Flags
from .judge import timelimit
from .judge.decision import QUESTION, save, system_of
from .judge.timelimit import Deadline, TimeUp, time_limit
from .judge.verdict import Verdict
from .project import Project
from .rules.rulefile import Rules, load_rules
from .text import clip, printable


def guard(verb: str, flags: Flags, stdin: bytes) -> dict[str, Any] | None:
    """The answer to a tool call, in the agent's dialect."""
    call = _ToolCall(verb, flags)
    try:
        outcome, reason = call.decide(stdin)
    except (Exception, TimeUp) as error:
        # Only its type: the message could quote a secret, and masking may be what failed.
        outcome, reason = ASK, f"solvi asks about this call: internal error ({type(error).__name__})"
    edit_event = flags.agent.tool_event if verb == "pre-edit" else None
    return answer(flags.agent, edit_event or call.payload.get("hook_event_name"), outcome, reason)


class _ToolCall:
    """One call on its way to a decision. What is known of it grows as its input is read."""

    def __init__(self, verb: str, flags: Flags) -> None:
        self.verb, self.flags = verb, flags
        self.payload: dict[str, Any] = {}
        self.tool = ""
        self.rules = Rules([])

    def decide(self, stdin: bytes) -> tuple[str, str]:
        deadline = Deadline()
        action = self._read_safely(stdin)
        if action is None:
            return ALLOW, ""
        verdict = Verdict(self.rules, action, deadline)
        response = system_of(verdict).ask({"action": verdict.action})
        outcome, reason = response[QUESTION].answer or ASK, verdict.reason()
        # After a mistake in the flags it is unknown which log was meant.
        if "--no-store" not in self.flags and not self.flags.problem:
            try:
                save(self._project().store, response, self._meta(verdict))
            except HookError as error:
                problem = printable(clip(str(error), 400))
                told = f"solvi asks about this call: {problem}\n{reason}".rstrip()
                return (DENY, reason) if outcome == DENY else (ASK, clip(told, 9_800))
        if outcome == ALLOW and "--approve" in self.flags and _is_approvable(action):
            reason = f"solvi checked the edit of {printable(clip(', '.join(verdict.paths), 600))}"
        return outcome, reason

    def _read_safely(self, stdin: bytes) -> Action | None:
        try:
            with time_limit(timelimit.CHECK_SECONDS):
                return self._read(stdin)
        except TimeUp:
            return {"fault": f"reading the call took more than {timelimit.CHECK_SECONDS:g} s"}
        except HookError as error:
            return {"fault": self.flags.problem or str(error)}
        except Exception as error:
            return {"fault": f"internal error: {type(error).__name__}: {error}"}

    def _read(self, stdin: bytes) -> Action | None:
        """The action, or None for a tool that the verb does not handle."""
        self.payload = read_payload(stdin)
        if self.flags.problem:
            raise HookError(self.flags.problem)
        tool, holder = tool_call(self.payload)
        if tool not in TOOLS[self.verb]:
            return None
        self.tool, given = tool, field(holder, "tool_input", dict)
        if tool == "Monitor" and given.get("command") is None:
            return None
        project = self._project()
        self.rules = load_rules(project.rules)
        arguments = tool, given, working_folder(self.payload), project, self.rules
        if self.verb == "pre-command":
            from .shell.effects import read_command

            return read_command(*arguments)
        from .edit.edits import read_edit

        checked = "--no-instruction-check" not in self.flags
        return {"changes": read_edit(*arguments), "instruction_check": checked}

    def _project(self) -> Project:
        return self.flags.project(working_folder(self.payload))

    def _meta(self, verdict: Verdict) -> dict[str, Any]:
        session = self.payload.get("session_id") or self.payload.get("conversation_id")
        return {
            "agent": self.flags.agent.name,
            "session": clip(session, 100) if isinstance(session, str) else None,
            "tool": self.tool or None,
            "paths": verdict.paths,
            "command": verdict.command and clip(verdict.command, 2000),
            "rules": verdict.rules.hash,
            "outcome": verdict.outcome,
            "reason": verdict.reason(),
        }


def _is_approvable(action: Action) -> bool:
    """Whether every file lies in the project, however it is spelt, and its result was seen."""
    return bool(action["changes"]) and all(
        relative and ".git" not in relative.lower().split("/") and not change.get("unapplied")
        for change in action["changes"]
        for relative, _ in change["file"]["names"]
    )
