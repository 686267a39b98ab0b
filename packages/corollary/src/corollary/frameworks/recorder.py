"""What both frameworks do: record tool results, take citations and conclusions, and check the answer."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from ..agent.checks import REFUSALS, believed, check_new_key, claimed_value, free_answer_key, named_beliefs
from ..agent.context import logger
from ..agent.toolcalls import CheckedCall
from ..belief import Belief, parse_ref
from ..contract import Claim
from ..contract.actions import is_answer_key
from ..contract.keys import mend_key, mended
from ..errors import CorollaryError, ReadOnlyError
from ..evidence.conclusions import Conclusion, FigureAudit
from ..frontend.concluding import conclude
from ..frontend.finding import passages
from ..kernel import BeliefBase
from ..projector.prompt import as_json
from ..records import typed
from ..source import Source
from ..tools import Tool
from ..values import values_equal
from .transcript import Transcript, shown, withdrawn

Scalar = float | int | str | bool
SENT_BACK = "Your answer was not accepted: "
MAX_NAMES = 50  # of documents, in the instructions
BELIEFS, PASSAGES = 10, 4  # that a search gives

#: The tools that the model gets, with their descriptions.
OWN_TOOLS = {
    "search_beliefs": "Find known facts, and passages of the documents, that match some words.",
    "cite": (
        "Record a fact from a document under a new key. Give an exact quote that states the value or, for a "
        "table's cell, its row and column."
    ),
    "conclude": (
        "Record a conclusion under a new key. For arithmetic give a formula over beliefs, such as "
        '"{price:valve} * {units}", and it is computed for you. Otherwise give a value and follows_from.'
    ),
}
_REVISION = re.compile(r"@[0-9]+(?=\s*\})")


class Refused(CorollaryError):
    """A citation or a conclusion failed its check. The message is for the model."""


class UnsupportedAnswer(CorollaryError):
    """A model's answer does not follow from what it was shown. The message is for the model."""


class Recorder:
    """Writes into one base for any number of conversations. It keeps nothing of its own."""

    def __init__(self, kb: BeliefBase, name: str, require_evidence: bool) -> None:
        self.kb = typed(kb, BeliefBase, "kb")
        self._source, self._require_evidence = Source.model(name), require_evidence

    def instructions(self) -> str:
        """What the model is told of all this."""
        names = list(self.kb.documents)
        return (
            "Each tool result is recorded as a belief, and comes with its name. Every figure in your answer "
            "must come from a belief or from the user, so do arithmetic with `conclude`. Look for known "
            "facts and in documents with `search_beliefs`, and record what a document says with `cite`."
        ) + (f" The documents are: {as_json(names[:MAX_NAMES])}." if names else "")

    def record(self, name: str, args: Mapping[str, Any], value: Any) -> str | None:
        """Believe a tool's result. Returns what the model is to see, or `None` if it cannot be kept."""
        tool = Tool(name, lambda **_: None)  # the framework runs it; this only names and weighs its results
        try:
            call = CheckedCall(tool, dict(args), tool.default_key(args), Source.tool(name, args))
            check_new_key(call.key)
            with self.kb.batch():
                belief = call.keyed_apart(self.kb).record(self.kb, value, "")
        except ReadOnlyError:
            raise
        except REFUSALS as error:  # the tool has run, so its result must still reach the model
            logger.warning("the result of %s was not recorded: %s", name, error)
            return None
        return self._told(belief.ref)

    def search(self, query: str) -> str:
        """The beliefs and passages that match, as the model is to see them."""
        self.kb.internal.catch_up()
        # An earlier answer is no evidence, and answers that rest on each other grow ever less sure.
        found = [b for b in self.kb.search(query, 3 * BELIEFS) if not is_answer_key(b.key)][:BELIEFS]
        lines = [
            *(self._told(belief.ref) for belief in found),
            *map(as_json, passages(self.kb, query, PASSAGES)),
        ]
        return "\n".join(lines) or "Nothing matches."

    def cite(self, key: str, value: Scalar, document: str, **place: Any) -> str:
        """Believe what a document states. Raises `Refused`."""
        key = mend_key(key)
        with _raising(Refused):
            self._check_free(key, value)
            return shown(self._verified(lambda: self.kb.cite(key, value, document=document, **place)))

    def conclude(
        self, said: Transcript, key: str, formula: str | None, value: Scalar | None, follows_from: list[str]
    ) -> str:
        """Believe what follows from beliefs that the model was shown. Raises `Refused`."""
        keys = tuple(parse_ref(name)[0] for name in follows_from)
        claim = mended(Claim(key, value, "", keys, _REVISION.sub("", formula or "") or None))

        def seen(name: str) -> Belief:
            if name not in said.refs:
                raise Refused(
                    f"you were shown no belief {name!r}; there are: {', '.join(said.refs) or 'none'}"
                )
            if not self._holds(said.refs[name]):
                raise Refused(f"{name!r} has changed.\n{self._told(said.refs[name])}")
            return self.kb[name]

        self.kb.internal.catch_up()
        with _raising(Refused), self.kb.batch():
            self._check_free(claim.key, claimed_value(claim, named_beliefs(claim, seen)))
            return shown(self._verified(lambda: conclude(self.kb, claim, self._source, said.task)))

    def accept(self, said: Transcript, output: object) -> Belief | None:
        """Believe an answer, on all that the model was shown. Raises `UnsupportedAnswer`.

        Returns `None` for one that rests on nothing and need not.
        """
        kb, text = self.kb, output if isinstance(output, str) else as_json(output)
        kb.internal.catch_up()
        with _raising(UnsupportedAnswer, SENT_BACK), kb.batch():
            if changed := [self._told(ref) for ref in said.refs.values() if not self._holds(ref)]:
                raise Refused("\n".join(["these facts have changed, so answer again.", *changed]))
            if not said.refs:
                if self._require_evidence:
                    raise Refused("it rests on no belief. First call a tool, or search and cite.")
                made = Conclusion("answer", text, text, None, (), said.task)
                if refusal := FigureAudit(lambda ref: None, {}).refusal(made):
                    raise Refused(refusal)
                return None
            return self._verified(
                lambda: kb.justify(
                    free_answer_key(kb),
                    text,
                    antecedents=said.refs.values(),
                    source=self._source,
                    claim=text,
                    note=said.prompts[-1] if said.prompts else "",
                    task=said.task,
                )
            )

    def _verified(self, write: Callable[[], Belief]) -> Belief:
        """Make a write, and undo it if a strict check finds fault with it, whatever the base's own mode."""
        with self.kb.batch():
            belief = write()
            errors = self.kb.proof(belief.ref).verify(self.kb, strict=True).errors
            if faults := [error.message for error in errors if error.ref == belief.ref]:
                raise Refused(f"it {'; it '.join(faults)}")
            return belief

    def _check_free(self, key: str, value: Any) -> None:
        check_new_key(key)
        if any(not values_equal(held.value, value) for held in believed(self.kb, key)):
            raise Refused(f"key {key!r} already holds another value; use a new key")

    def _holds(self, ref: str) -> bool:
        with self.kb.internal.reading() as base:
            return ref in self.kb and not base.conflicted(parse_ref(ref)[0])

    def _told(self, ref: str) -> str:
        """The line for a ref's key as it stands now."""
        with self.kb.internal.reading() as base:
            key = parse_ref(ref)[0]
            if usable := base.believed([key]):
                return shown(usable[0][0])
            return withdrawn(ref, "sources disagree on it" if base.conflicted(key) else "it no longer holds")


@contextmanager
def _raising(kind: type[CorollaryError], prefix: str = "") -> Iterator[None]:
    """Turn whatever a model could correct into one kind of error."""
    try:
        yield
    except ReadOnlyError:
        raise
    except REFUSALS as error:
        raise kind(f"{prefix}{error}") from error
