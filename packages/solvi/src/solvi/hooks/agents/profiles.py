"""What differs between coding agents: their settings, their tools and how they take an answer."""

import os

ALLOW, ASK, DENY, WARN = "allow", "ask", "deny", "warn"
CURSOR_SHELL_EVENT = "beforeShellExecution"
# The verbs that judge a tool call before it is made.
JUDGING = ("pre-edit", "pre-command", "pre-tool")


class Agent:
    """One agent's side of the hook protocol. What it lacks is empty."""

    def __init__(
        self,
        name: str,
        settings: str,
        *,
        root_variable: str = "",
        home_variable: str = "",
        tool_event: str = "PreToolUse",
        prompt_event: str = "UserPromptSubmit",
        after_events: tuple[str, ...] = ("PostToolUse",),
        stop_event: str = "Stop",
        edit_tools: tuple[str, ...],
        shell_tools: tuple[str, ...],
        other_tools: tuple[str, ...],
    ) -> None:
        self.name, self.settings = name, settings
        self.root_variable = root_variable  # names the folder in which the agent was started
        self.home_variable = home_variable  # moves the user's own settings
        self.tool_event, self.prompt_event = tool_event, prompt_event
        self.after_events, self.stop_event = after_events, stop_event
        self.edit_tools, self.shell_tools = edit_tools, shell_tools
        self.other_tools = other_tools  # as regexes: those that read files, reach the web or come from MCP

    def tools_of(self, verb: str) -> tuple[str, ...]:
        """The tools whose calls go to one of the judging verbs."""
        return dict(zip(JUDGING, (self.edit_tools, self.shell_tools, self.other_tools), strict=True))[verb]

    @property
    def user_settings(self) -> str:
        """The settings file that the agent reads in every project."""
        moved = os.environ.get(self.home_variable) if self.home_variable else None
        # Gemini's variable stands for the home folder, and the others' for their folder within it.
        if moved and self.name != "gemini":
            return os.path.abspath(os.path.join(moved, os.path.basename(self.settings)))
        return os.path.abspath(os.path.join(moved or os.path.expanduser("~"), self.settings))


AGENTS = {
    agent.name: agent
    for agent in (
        Agent(
            "claude",
            ".claude/settings.json",
            root_variable="CLAUDE_PROJECT_DIR",
            home_variable="CLAUDE_CONFIG_DIR",
            after_events=("PostToolUse", "PostToolUseFailure"),
            edit_tools=("Write", "Edit", "MultiEdit", "NotebookEdit"),
            shell_tools=("Bash", "Monitor", "PowerShell"),
            other_tools=("Read", "Grep", "WebFetch", "WebSearch", "mcp__.*"),
        ),
        Agent(
            "codex",
            ".codex/hooks.json",
            home_variable="CODEX_HOME",
            edit_tools=("apply_patch",),
            shell_tools=("Bash",),
            other_tools=("mcp__.*",),
        ),
        Agent(
            "gemini",
            ".gemini/settings.json",
            root_variable="GEMINI_PROJECT_DIR",
            home_variable="GEMINI_CLI_HOME",
            tool_event="BeforeTool",
            prompt_event="BeforeAgent",
            after_events=("AfterTool",),
            stop_event="AfterAgent",
            edit_tools=("write_file", "replace"),
            shell_tools=("run_shell_command",),
            other_tools=(
                "read_file",
                "read_many_files",
                "grep_search",
                "web_fetch",
                "google_web_search",
                "mcp_.*",
            ),
        ),
        Agent(
            "cursor",
            ".cursor/hooks.json",
            root_variable="CURSOR_PROJECT_DIR",
            tool_event="preToolUse",
            prompt_event="",
            after_events=(),
            stop_event="",
            edit_tools=("Write", "Delete"),
            shell_tools=(CURSOR_SHELL_EVENT,),
            other_tools=("Read", "Grep", "MCP:.*"),
        ),
    )
}

# A tool is read by its name alone, whichever agent sent it.
TOOLS = {verb: {tool for agent in AGENTS.values() for tool in agent.tools_of(verb)} for verb in JUDGING[:2]}

_CANNOT_ASK = "A person must confirm this, and the hook cannot ask here. Stop and ask the user.\n"

Reply = dict[str, object]


def can_ask(agent: Agent, event: object) -> bool:
    """Whether the agent puts a question to a person at this event."""
    return agent.name in ("claude", "gemini") or (agent.name == "cursor" and event != agent.tool_event)


def answer(agent: Agent, outcome: str, reason: str = "", *, may_ask: bool = True) -> Reply | None:
    """The JSON answer to a tool event in the agent's dialect, or None where it is silence.

    An allow with a reason is an explicit approval, which only Claude Code takes.
    """
    if outcome == ASK and not may_ask:
        outcome, reason = DENY, _CANNOT_ASK + reason
    if agent.name == "cursor":
        messages = {} if outcome == ALLOW else {"user_message": reason, "agent_message": reason}
        return {"permission": ALLOW if outcome == WARN else outcome, **messages}
    if outcome == WARN:
        return {"systemMessage": reason, **context(agent.tool_event, reason)}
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


def context(event: str, text: str) -> Reply:
    """The JSON answer that shows `text` to the model."""
    return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": text}}
