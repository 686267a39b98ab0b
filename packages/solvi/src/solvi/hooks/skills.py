"""`pick-skill`: name the one skill that a prompt clearly calls for."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from ..declare.answers import Answer, Question
from ..declare.catalog import Catalog
from ..system import System
from .agents.payload import Object, field, read_payload, working_folder
from .agents.profiles import Reply, context
from .errors import HookError
from .flags import Flags
from .judge.decision import part, save
from .project import DEFAULT_SKILLS
from .text import clip, lines_of, printable, read_text

MIN_SCORE, MARGIN = 1.5, 0.25
_NONE = "(none)"
_FUNCTION_WORDS = """
a about after again all also am an and any are as at be because been before being both but by can could
did do does each for from had has have he her here him his how if in into is it its just let ll me more
most my need no not now of on once only or other our out over please re she should so some such than that
the their them then there these they this those to too under up us use used using ve very want was we
were what when where which while who why will with would you your
"""
_STOP_WORDS = frozenset(_FUNCTION_WORDS.split())


class Skill(NamedTuple):
    """A skill's front matter, and the file that it is in."""

    name: str
    description: str
    path: str


def pick_skill(flags: Flags, stdin: bytes) -> Reply | None:
    """The context to add to a prompt, if any. A hint is optional, so no error gets in the prompt's way."""
    try:
        return None if flags.problem or not flags.agent.prompt_event else _pick(flags, read_payload(stdin))
    except Exception:
        return None


def _pick(flags: Flags, payload: Object) -> Reply | None:
    prompt = field(payload, "prompt", str)
    project = flags.project(working_folder(payload))
    skills: dict[str, Skill] = {}
    for folder in flags.values.get("--skills-dir", [DEFAULT_SKILLS]):
        for skill in _read_skills(project.path(folder)):
            skills.setdefault(skill.name, skill)
    if not skills or re.match(r"\s*/[^\s/]+(\s|$)", prompt):
        return None
    catalog = Catalog()
    catalog.rule("skill")(part(lambda scores, least, margin: _winner(scores, least, margin), "skill"))
    question = Question("skill", "Which skill fits the prompt?", Answer.choice([*skills, _NONE]))
    # The prompt may hold secrets, so the decision starts from the scores.
    response = System(catalog, [question]).ask(
        {
            "scores": _scores(prompt, list(skills.values())),
            "least": float(flags.get("--min-score") or MIN_SCORE),
            "margin": float(flags.get("--margin") or MARGIN),
        }
    )
    if "--no-store" not in flags:
        with suppress(HookError):
            save(project.store, response, {"agent": flags.agent.name, "tool": flags.agent.prompt_event})
    if (best := skills.get(response["skill"].answer)) is None:
        return None
    path = project.file(best.path)["path"]
    hint = f'The skill "{best.name}" ({path}) may fit this request: {best.description}'
    return context(flags.agent.prompt_event, printable(clip(hint, 1000)))


def _winner(scores: dict[str, float], least: float, margin: float) -> str:
    best, second, *_ = [*sorted(scores.values(), reverse=True), 0.0, 0.0]
    return max(scores, key=scores.__getitem__) if best >= least and second < (1 - margin) * best else _NONE


def _scores(prompt: str, skills: list[Skill]) -> dict[str, float]:
    """The score of each skill that shares a word with the prompt."""
    asked = _stems(prompt)
    shared = {skill: asked & _stems(f"{skill.name} {skill.description}") for skill in skills}
    having = Counter(word for words in shared.values() for word in words)
    return {
        skill.name: math.fsum(
            math.log(1 + len(skills) / having[word]) * (2 if word in _stems(skill.name) else 1)
            for word in words
        )
        for skill, words in shared.items()
        if words
    }


def _stems(text: str) -> set[str]:
    return {_stem(word) for word in re.findall(r"[^\W_]{2,}", text.casefold()) if word not in _STOP_WORDS}


def _stem(word: str) -> str:
    """An English word without its common endings, so that migrate, migrating and migrations agree."""
    for endings in (("s",), ("ing", "ed"), ("ment", "ion", "er"), ("e",)):
        ending = next((ending for ending in endings if word.endswith(ending)), "")
        if ending and len(word) - len(ending) >= 3 and not word.endswith("ss"):
            word = word.removesuffix(ending)
    if len(word) > 3 and word[-1] == word[-2]:
        word = word[:-1]
    return word[:-1] + "i" if word.endswith("y") else word


def _read_skills(folder: str) -> Iterator[Skill]:
    for entry in sorted(os.listdir(folder)) if os.path.isdir(folder) else ():
        path = os.path.join(folder, entry)
        path = path if entry.endswith(".md") and os.path.isfile(path) else os.path.join(path, "SKILL.md")
        with suppress(OSError):
            matter = _front_matter(read_text(path) or "")
            if matter.get("name") or matter.get("description"):
                yield Skill(
                    matter.get("name") or entry.removesuffix(".md"), matter.get("description", ""), path
                )


def _front_matter(text: str) -> dict[str, str]:
    """The top-level text values of YAML front matter: plain, quoted or in a block."""
    first, *lines = lines_of(text.lstrip()) or [""]
    values: dict[str, str] = {}
    key = ""
    for line in takewhile(lambda line: line.strip() != "---", lines if first.strip() == "---" else ()):
        if line[:1].isspace():
            values[key] = f"{values.get(key, '')} {line.strip()}"
        elif line and not line.startswith("#"):
            key, _, value = (piece.strip() for piece in line.partition(":"))
            values[key] = (
                "" if value[:1] in "|>" else value if value[0] in "'\"" else value.partition(" #")[0]
            )
    return {key: value.strip().strip("'\"") for key, value in values.items()}
