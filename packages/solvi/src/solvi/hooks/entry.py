"""The process that an agent starts: flags and standard input in, JSON out, and always exit 0."""

from __future__ import annotations

import json
import sys
from collections.abc import Sequence
from contextlib import suppress

from .agents.payload import MAX_BYTES
from .agents.profiles import JUDGING
from .flags import Flags, usage


def run(verb: str, arguments: Sequence[str]) -> None:
    """Run one of the verbs that agents run."""
    if "--help" in arguments or "-h" in arguments:
        print(f"Usage: {usage(verb)}\n\nA coding agent runs this, with the event as JSON on standard input.")
        return
    stdin = b""
    with suppress(OSError, AttributeError):  # standard input may be closed
        stdin = sys.stdin.buffer.read(MAX_BYTES + 1)
    sys.stdout.write(respond(verb, arguments, stdin))


def respond(verb: str, arguments: Sequence[str], stdin: bytes) -> str:
    """What the verb prints: one line of ASCII JSON, or nothing."""
    flags = Flags(verb, arguments)
    if verb == "pick-skill":
        from .skills import pick_skill

        answer = pick_skill(flags, stdin)
    elif verb in JUDGING:
        from .guard import guard

        answer = guard(verb, flags, stdin)
    else:
        from .turn import verbs

        answer = verbs.respond(verb, flags, stdin)
    return "" if answer is None else json.dumps(answer) + "\n"
