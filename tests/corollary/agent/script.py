"""Short ways to write a model's replies."""

from datetime import datetime, timedelta, timezone

from corollary import Agent, BeliefBase, ScriptedModel


def reply(*actions):
    return {"actions": list(actions)}


def call(tool, key=None, **args):
    return {"type": "call_tool", "tool": tool, "args": args, "key": key}


def cite(key, value, quote, document="d"):
    return {"type": "cite", "document": document, "quote": quote, "key": key, "value": value}


def claim(key, value=None, **fields):
    return {"type": "claim", "key": key, "value": value, **fields}


def answer(text="done", **fields):
    return {"type": "answer", "text": text, **fields}


def agent_with(*responses, facts=None, clock=None, **options):
    kb = BeliefBase(clock=clock)
    for key, value in (facts or {}).items():
        kb.assert_(key, value)
    return Agent(ScriptedModel(responses), kb, **options)


def section(prompt, title):
    """The lines under one heading of a prompt."""
    lines = prompt.splitlines()
    body = lines[lines.index(f"# {title}") + 1 :]
    end = next((i for i, line in enumerate(body) if line.startswith("# ")), len(body))
    return [line for line in body[:end] if line]


def shown_keys(prompt):
    return [line.split()[1] for line in section(prompt, "Beliefs") if line.startswith("- ")]


class Clock:
    def __init__(self):
        self.time = datetime(2030, 3, 1, tzinfo=timezone.utc)

    def __call__(self):
        return self.time

    def advance(self, seconds):
        self.time += timedelta(seconds=seconds)
