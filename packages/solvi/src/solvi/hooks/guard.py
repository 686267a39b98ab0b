"""`pre-edit`, `pre-command` and `pre-tool`: one tool call in, one answer out, whatever goes wrong."""

from __future__ import annotations

from contextlib import suppress
from hashlib import sha256

from .action import Action
from .agents.payload import Object, read_payload, session_of, tool_call, working_folder
from .agents.profiles import ALLOW, ASK, DENY, WARN, Reply, answer, can_ask
from .calls import concerns, read_call
from .errors import HookError
from .flags import Flags
from .git import nearest
from .judge import timelimit
from .judge.decision import decide, record
from .judge.timelimit import Deadline, TimeUp, time_limit
from .judge.verdict import MAX_REASON, Verdict
from .project import Project
from .rules.rule import Rules
from .text import clip, printable

# The agent words these anew when it tries a call again, and they change nothing that the call does.
_COMMENTARY = ("description", "instruction", "justification", "timeout")


def guard(verb: str, flags: Flags, stdin: bytes) -> Reply | None:
    """The answer to a tool call, in the agent's dialect."""
    call = ToolCall(verb, flags)
    try:
        outcome, reason = call.decide(stdin)
    except (Exception, TimeUp) as error:
        # Only its type: the message could quote a secret, and masking may be what failed.
        outcome, reason = ASK, f"solvi asks about this call: internal error ({type(error).__name__})"
    return answer(flags.agent, outcome, reason, may_ask=call.may_ask)


class ToolCall:
    """One call on its way to a decision. What is known of it grows as its input is read."""

    def __init__(self, verb: str, flags: Flags) -> None:
        self._verb, self._flags = verb, flags
        self._payload: Object = {}
        self._tool = ""
        self._given: Object = {}
        self._rules = Rules([])
        self._found: Project | None = None

    @property
    def may_ask(self) -> bool:
        """Whether an ask would reach a person."""
        agent = self._flags.agent
        event = self._payload.get("hook_event_name") if self._verb == "pre-command" else agent.tool_event
        return can_ask(agent, event) and "--no-ask" not in self._flags

    def decide(self, stdin: bytes) -> tuple[str, str]:
        """The outcome and its reason."""
        deadline = Deadline()
        action = self._read_safely(stdin)
        if action is None:
            return ALLOW, ""
        # After a mistake in the flags it is unknown which log was meant.
        if "--no-store" in self._flags or self._flags.problem:
            verdict = Verdict(self._rules, action, deadline)
            outcome, reason = _spoken(decide(verdict), verdict)
        elif self._project.has_two_hooks:
            from .turn.twins import once

            # Hooks with other rules, or another log, do not answer for each other.
            call = (
                f"{self._rules.hash} {self._project.store} {action.get('instruction_check')}".encode() + stdin
            )
            outcome, reason = once(
                self._project, sha256(call).hexdigest(), lambda: self._logged(action, deadline)
            )
        else:
            outcome, reason = self._logged(action, deadline)
        if outcome == ALLOW and "--approve" in self._flags and _is_approvable(action):
            paths = ", ".join(change["file"]["path"] for change in action["changes"])
            reason = f"solvi checked the edit of {printable(clip(paths, 600))}"
        return outcome, reason

    def _logged(self, action: Action, deadline: Deadline) -> tuple[str, str]:
        verdict, call = Verdict(self._rules, action, deadline), ""
        if verdict.outcome != ALLOW and self._tool:
            from .turn import passes

            call = self._identity()
            if passes.use(self._project, call):
                verdict.action["allowed_once"] = True
        session = session_of(self._payload)
        try:
            outcome, id = record(
                self._project.store, verdict, self._flags.agent.name, session, self._tool, call
            )
        except HookError as error:
            told = (
                f"solvi asks about this call: {printable(clip(str(error), 400))}\n{verdict.reason()}".rstrip()
            )
            return (DENY, verdict.reason()) if verdict.outcome == DENY else (ASK, clip(told, MAX_REASON))
        is_refused = outcome == DENY or (outcome == ASK and not self.may_ask)
        if session is not None and action.get("checked_after") and not is_refused:
            self._follow_the_turn(session, verdict, outcome)
        outcome, reason = _spoken(outcome, verdict)
        if call and is_refused:
            reason += (
                f"\nOnly a person can allow this call, once, with `solvi hook allow {id[:8]}` in a terminal."
            )
        return outcome, reason

    def _follow_the_turn(self, session: str, verdict: Verdict, outcome: str) -> None:
        """Keep the later check of the disk from blaming the agent for what a person did or agreed to."""
        project, is_command = self._project, self._verb != "pre-edit"
        needs_consent = outcome == ASK or verdict.action.get("allowed_once")
        if not is_command and not needs_consent:
            return
        from .turn import memory

        is_new = not memory.has_memory(project, session)
        if (is_new and self._rules.checks_after) or (is_command and memory.awaits_a_person(project, session)):
            from .turn.verbs import catch_up

            catch_up(project, self._rules, session)
        if needs_consent and memory.has_memory(project, session):
            with suppress(OSError):
                names = [failure.name for failure in verdict.failures]
                memory.note_question(project, session, names, verdict.unmasked_command, verdict.paths)

    def _identity(self) -> str:
        """A digest that is the same when the agent makes this very call again."""
        given = sorted(item for item in self._given.items() if item[0] not in _COMMENTARY)
        return sha256(ascii([self._tool, given, working_folder(self._payload)]).encode()).hexdigest()

    def _read_safely(self, stdin: bytes) -> Action | None:
        try:
            with time_limit(timelimit.CHECK_SECONDS):
                return self._read(stdin)
        except TimeUp:
            return {"fault": f"reading the call took more than {timelimit.CHECK_SECONDS:g} s"}
        except HookError as error:
            return {"fault": self._flags.problem or str(error)}
        except Exception as error:
            return {"fault": f"internal error: {type(error).__name__}: {error}"}

    def _read(self, stdin: bytes) -> Action | None:
        """The action, or None for a tool that the verb does not handle."""
        self._payload = read_payload(stdin)
        if self._flags.problem:
            raise HookError(self._flags.problem)
        tool, given = tool_call(self._payload)
        if not concerns(self._verb, tool, given):
            return None
        self._tool, self._given = tool, given
        self._rules = self._project.load_rules()
        action = read_action(tool, given, working_folder(self._payload), self._project, self._rules)
        if "--no-instruction-check" in self._flags:
            action["instruction_check"] = False
        return action

    @property
    def _project(self) -> Project:
        self._found = self._found or self._flags.project(working_folder(self._payload))
        return self._found


def read_action(tool: str, given: Object, cwd: str, project: Project, rules: Rules) -> Action:
    """A call as the rules see it: what it would do, on which branch, and whether a later check follows."""
    action = project.on_its_branch(read_call(tool, given, cwd, project, rules), rules, cwd)
    if project.agent.after_events and nearest(project.root, ".git"):
        action["checked_after"] = True
    return action


def _spoken(outcome: str, verdict: Verdict) -> tuple[str, str]:
    """The outcome as the agent hears it: an allow with warnings is told apart from a silent one."""
    if outcome != ALLOW:
        return outcome, verdict.reason()
    return (WARN, verdict.reason()) if verdict.failures else (ALLOW, "")


def _is_approvable(action: Action) -> bool:
    """Whether every file lies in the project, however it is spelt, and its result was seen."""
    return (
        "command" not in action
        and bool(action.get("changes"))
        and all(
            relative and ".git" not in relative.lower().split("/") and not change.get("unapplied")
            for change in action["changes"]
            for relative, _ in change["file"]["names"]
        )
    )
