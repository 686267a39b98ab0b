"""The markers with which models set their reasoning apart from their reply."""

from __future__ import annotations

import re

_TAGS = (
    r"(?:\w+:)?(?:think|thinking|thoughts?|reason|reasoning|reflection|analysis|scratchpad|scratch_pad"
    r"|inner_monologue)"
)
# Each family's opening and closing marker.
_MARKERS = [
    (rf"<{_TAGS}(?:\s[^<>]{{0,200}})?>", rf"</{_TAGS}\s{{0,8}}>"),  # DeepSeek, Qwen, Gemma, Seed and others
    (r"\[THINK\]", r"\[/THINK\]"),  # Mistral
    ("◁think▷", "◁/think▷"),  # Kimi
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),  # OpenThinker
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),  # Cohere
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),  # Apertus
    (r"<\|channel>thought", r"<channel\|>"),  # Gemma's channels
    (r"<\|channel\|>analysis|<\|think\|>", r"<\|end\|>(?!\s*\Z)|<\|channel\|>final|<\|/think\|>"),  # gpt-oss
    ("Here is my thought process:", "Here is my response:"),  # Granite
    ("Here are my reasoning steps:", r"\[BEGIN FINAL RESPONSE\]"),  # Apriel
]

OPENING = "|".join(opening for opening, _ in _MARKERS)
CLOSING = "|".join(closing for _, closing in _MARKERS)
_PAIRS = [(re.compile(opening, re.I), re.compile(closing, re.I)) for opening, closing in _MARKERS]


def end_of_reasoning(text: str, start: int) -> int:
    """Where the reasoning that opens at `start` ends. If it is never closed, that is the end of the text."""
    closing = next(closing for opening, closing in _PAIRS if opening.match(text, start))
    if tag := re.compile(rf"<({_TAGS})[\s>]", re.I).match(text, start):
        # Tags nest, as a <reflection> does within <thinking>, so its own closing tag is looked for first.
        # A reply with an unmatched tag is read on from the last closing tag, which ends the searching.
        end = None
        for end in closing.finditer(text, start):
            if end[0][2:-1].strip().lower() == tag[1].lower():
                break
    else:
        end = closing.search(text, start)
    return end.end() if end else len(text)
