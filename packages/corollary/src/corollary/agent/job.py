"""What one run is asked to do, and what it remembers from step to step."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ..contract import Action
from ..source import Source
from ..tools import Tool

TASK_DOCUMENT = "task"  # the name under which a model cites what the user said
MAX_SEARCHES = 3  # whose results stay in the prompt


@dataclass(eq=False)
class Job:
    """One run. A repair's run also has the `goal` key to work out, and the `answer_key` to answer under."""

    task: str
    tools: dict[str, Tool]
    max_steps: int
    instructions: str = ""
    scope: tuple[str, ...] | None = None
    user: str | None = None
    goal: str | None = None
    answer_key: str | None = None
    unless: tuple[str, ...] = ()  # the goal's
    hint: str = ""  # what a repair adds to the instructions

    written: dict[str, None] = field(default_factory=dict)
    searches: list[str] = field(default_factory=list)  # newest first
    calls: set[str] = field(default_factory=set)  # each by its default key
    effects: list[Source] = field(default_factory=list)  # the calls of `once` tools
    # The kinds of action that the model has been repeating. The next schema leaves them out.
    ruts: set[str] = field(default_factory=set)
    last_actions: tuple[Action, ...] = ()

    def search_for(self, query: str) -> None:
        """Have the next prompts show what matches."""
        self.searches = list(dict.fromkeys([query, *self.searches]))[:MAX_SEARCHES]

    def settings(self) -> dict[str, Any]:
        """The metadata of its answer, from which a repair can set up the same run."""
        given: dict[str, Any] = {"instructions": self.instructions} if self.instructions else {}
        if self.scope is not None:
            given["scope"] = list(self.scope)
        return {"run": given} if given else {}

    def all_instructions(self, standing: str) -> str:
        """The `Instructions` section, beginning with the agent's own."""
        remember = (
            "The task is in the user's own words. To remember a fact that it states, or to correct one that "
            f'the user gave earlier under the same key, cite it with "document": "{TASK_DOCUMENT}".'
        )
        return "\n\n".join(filter(None, (standing, self.instructions, self.user and remember, self.hint)))
