"""A decision or a search as it lies in a log, and as it is read back."""

from __future__ import annotations

import json
from functools import cached_property
from typing import Any

from tracecore import EncodeError, Entry, decode, encode

from ..response import Response
from ..strategist import SystemOrCatalog, classes_of

VERSION = 1
ASK, SEARCH, PLAN = "ask", "search", "plan"


def decision_body(response: Response, meta: Any) -> dict[str, Any]:
    """What is stored of a decision: the response, after a summary that queries and reports read."""
    if not isinstance(response, Response):
        raise TypeError(f"a store saves the Response that ask returns, not a {type(response).__name__}")
    try:
        meta = encode(meta)
    except EncodeError as error:
        raise EncodeError(f"meta cannot be stored: {error}") from None
    stored, trace = response.to_stored(), response.trace
    models = {tuple(record.model.values()): record.model for record in trace.records if record.model}
    return {
        "v": VERSION,
        "init_hash": trace.init_hash,
        "answers": {q: [r["answer"], r["confidence"], r["status"]] for q, r in stored["results"].items()},
        "safeguards": [[event["kind"], event["fact"], event["questions"]] for event in response.safeguards],
        "models": list(models.values()),
        "catalog": (trace.fingerprint or {}).get("catalog"),
        "meta": meta,
        "response": stored,
    }


def search_body(run: dict[str, Any]) -> dict[str, Any]:
    """What is stored of a search or a plan run, given its `to_dict()`."""
    return {"v": VERSION, "run": run}


class Stored:
    """One record of a store. `problem` says why it cannot be trusted, if it was edited."""

    def __init__(
        self, entry: Entry, system: SystemOrCatalog | None = None, problem: str | None = None
    ) -> None:
        self.id, self.seq, self.time, self.kind = entry.id, entry.seq, entry.time, entry.kind
        self.problem = problem
        self._entry, self._system = entry, system

    def __repr__(self) -> str:
        return f"<Stored {self.kind} {self.id} at {self.seq}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Stored) and self._entry == other._entry

    def __hash__(self) -> int:
        return hash(self._entry.hash)

    @property
    def answers(self) -> dict[str, Any]:
        """The answer to each question; None where it abstained."""
        stored = self.body.get("answers", {})
        return {q: tuple(decode(a)) if type(a) is list else decode(a) for q, (a, _, _) in stored.items()}

    @property
    def meta(self) -> Any:
        """What was passed to `save` beside the response."""
        return decode(self.body.get("meta"), classes_of(self._system))

    @cached_property
    def data(self) -> dict[str, Any]:
        """The whole record as JSON data. A search or a plan run has its `to_dict()` under "run"."""
        entry = self._entry
        content: dict[str, Any] = {"erased": True} if entry.body is None else dict(self.body)
        if "response" in content and self.kind == ASK:
            content["response"] = Response.from_stored(content["response"]).to_dict()
        place = {"seq": self.seq, "time": self.time, "prev": entry.prev, "hash": entry.hash, "id": self.id}
        return {**content, "kind": self.kind, **place}

    def response(self, catalog: SystemOrCatalog | None = None) -> Response:
        """The decision, or a search's winning one, with the types of `catalog` or the store's system."""
        if (stored := self.body.get("run", self.body).get("response")) is None:
            what = "was erased" if self._entry.body is None else f"is of kind {self.kind!r}, with no decision"
            raise KeyError(f"the record {self.id} {what}")
        response = Response.from_stored(stored, self._system if catalog is None else catalog)
        response.stored_id = self.id
        return response

    @property
    def text(self) -> str:
        """The content as the JSON text that is stored."""
        return self._entry.body or "{}"

    @cached_property
    def body(self) -> dict[str, Any]:
        """The content as it is stored: cheaper than `data`, as the response stays in its compact form."""
        body = json.loads(self.text)
        if not isinstance(body, dict):
            return {"body": body}
        if self.kind in (ASK, SEARCH, PLAN) and body.get("v", VERSION) != VERSION:
            raise ValueError(
                f"the record {self.id} has format version {body['v']!r}; upgrade solvi to read it"
            )
        return body
