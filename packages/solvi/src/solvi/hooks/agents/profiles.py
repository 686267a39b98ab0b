"""What differs between coding agents: their settings, their tools and how they take an answer."""

from typing import Any, NamedTuple

ALLOW, ASK, DENY = "allow", "ask", "deny"
CURSOR_SHELL_EVENT = "beforeShellExecution"


class Agent(NamedTuple):
    """One agent's side of the hook protocol."""

    name: str
    settings: str
    root_variable: str | None
    tool_event: str
    prompt_event: str | None
    edit_tools: tuple[str, ...]
    shell_tools: tuple[str, ...]


AGENTS = {
    agent.name: agent
    for agent in (
        Agent(
            "claude",
            ".claude/settings.json",
            "CLAUDE_PROJECT_DIR",
            "PreToolUse",
            "UserPromptSubmit",
            ("Write", "Edit", "MultiEdit", "NotebookEdit"),
            ("Bash", "Monitor", "PowerShell"),
        ),
        Agent(
            "codex", ".codex/hooks.json", None, "PreToolUse", "UserPromptSubmit", ("apply_patch",), ("Bash",)
        ),
        Agent(
            "gemini",
            ".gemini/settings.json",
            "GEMINI_PROJECT_DIR",
            "BeforeTool",
            "BeforeAgent",
            ("write_file", "replace"),
            ("run_shell_command",),
        ),
        Agent(
            "cursor",
            ".cursor/hooks.json",
            "CURSOR_PROJECT_DIR",
            "preToolUse",
            None,
            ("Write", "Delete"),
            (CURSOR_SHELL_EVENT,),
        ),
    )
}

# A tool is read by its name alone, whichever agent sent it.
TOOLS = {
    "pre-edit": {tool for agent in AGENTS.values() for tool in agent.edit_tools},
    "pre-command": {tool for agent in AGENTS.values() for tool in agent.shell_tools},
}

_CANNOT_ASK = "A person must confirm this, and the hook cannot ask here. Stop and ask the user.\n"


def answer(agent: Agent, event: object, outcome: str, reason: str = "") -> dict[str, Any] | None:
    """The JSON answer to a tool event in the agent's dialect, or None where it is silence.

    An allow with a reason is an explicit approval, which only Claude Code takes.
    """
    can_ask = agent.name in ("claude", "gemini") or (agent.name == "cursor" and event != agent.tool_event)
    if outcome == ASK and not can_ask:
        outcome, reason = DENY, _CANNOT_ASK + reason
    if agent.name == "cursor":
        messages = {} if outcome == ALLOW else {"user_message": reason, "agent_message": reason}
        return {"permission": outcome, **messages}
    if outcome == ALLOW and not (reason and agent.name == "claude"):
        return None
    if agent.name == "gemini":
        return {
            "decision": outcome,
            "reason": reason,
            **({"systemMessage": reason} if outcome == ASK else {}),
        }
    decision = {"permissionDecision": outcome, "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": agent.tool_event, **decision}}


def context(agent: Agent, text: str) -> dict[str, Any]:
    """The JSON answer that adds `text` to a prompt."""
    return {"hookSpecificOutput": {"hookEventName": agent.prompt_event, "additionalContext": text}}
