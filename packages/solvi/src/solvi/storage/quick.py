"""Replaying many stored decisions quickly: run the steps again, and see if the same text would be stored.

That settles only the common case, in which nothing differs. Any other decision is left to the full replay,
which is slower but says what differs, and knows which differences are harmless. Parsing a record takes
longer than running its steps, so most of its text is only compared. That text is, with … for what varies:

    {"v":1,"init_hash":"…",…,"response":{"results":…,"flow":…,"trace":{"version":1,"init":…,
    "init_hash":"…","records":[…],"skipped":…,"rejected":[],"timings":…,"fingerprint":…,"early_exit":…,
    "seal":{"run":"…","fingerprint":"…"}},"ms":…}}

Every character of it is compared or parsed. The words at which it is cut may also turn up inside a value,
but then a piece fails to parse or to match.
"""

from __future__ import annotations

import json
import re
from collections import Counter
from typing import Any

from tracecore import to_json

from ..strategist import MAX_PLANS, SystemOrCatalog, strategist_of
from ..traces.codegen import is_short
from ..traces.codegen.replaying import Again, AgainWriter, split_results
from .stored import VERSION

WARM_UP = 5  # full replays of one layout, which take about as long as generating its function
MAX_SUMMARIES, MAX_SUMMARY_LENGTH = 1024, 2000

_OPENING, _HASH_LENGTH = f'{{"v":{VERSION},"init_hash":"', 64
_RESULTS, _FLOW, _INIT = ',"response":{"results":', ',"flow":', ',"trace":{"version":1,"init":'
_TIMINGS, _SEAL, _MS = ',"rejected":[],"timings":', ',"seal":{"run":"', '}},"ms":'
_ENDING = re.compile(r"(?:0|[1-9][0-9]*)\.[0-9]+}}")
_read_json = json.JSONDecoder().raw_decode

Layout = tuple[str, ...]
"""What the decisions of one kind have in common: the text of the flow, the texts before and after the
seal's own hash, and the names of the given facts."""


class QuickReplay:
    """Confirms decisions that have the same layout as some that have been replayed in full."""

    def __init__(self, system: SystemOrCatalog) -> None:
        self.system = system
        self._replayed: Counter[Layout] = Counter()
        self._functions: dict[Layout, Again] = {}
        self._summaries: set[str] = set()  # known to be sound, from after the input's hash

    def learn(self, stored: dict[str, Any]) -> None:
        """Take note of a stored response that has been replayed in full without a mismatch."""
        strategist = strategist_of(self.system)  # under a bare Catalog there are no questions to ask again
        if strategist is None or len(self._functions) >= MAX_PLANS:
            return
        if len(self._replayed) >= 4 * MAX_PLANS:
            self._replayed.clear()
        try:
            trace, layout = stored["trace"], _layout_of(stored)
        except (LookupError, TypeError, ValueError):  # it replays, but is not as solvi writes a response
            return
        if "tagged" in trace:  # the same text would then stand for other values
            return
        self._replayed[layout] += 1
        if self._replayed[layout] < WARM_UP or layout in self._functions:
            return
        given, early_exit = trace["init"], trace["early_exit"]
        plan = strategist.plan(given, tuple(stored["results"]))
        if type(early_exit) is not bool or plan.flow.steps != stored["flow"]["steps"]:
            return
        # A replay may have been told not to call a model.
        if is_short(plan, given) and all(part.model is None for part in plan.first + plan.rest):
            self._functions[layout] = AgainWriter(plan, given, early_exit).function(strategist.classes())

    def confirms(self, text: str) -> bool:
        """Is it certain that a full replay of this record would find no mismatch?"""
        try:
            return bool(self._functions) and self._comes_out_the_same(text)
        except Exception:  # a damaged record, which the full replay will describe
            return False

    def _comes_out_the_same(self, text: str) -> bool:
        results_at = text.index(_RESULTS)
        flow_at = text.index(_FLOW, results_at)
        init_at = text.index(_INIT, flow_at)
        given, steps_at = _read_json(text, init_at + len(_INIT))
        timings_at = text.rindex(_TIMINGS, steps_at)
        timings, fingerprint_at = _read_json(text, timings_at + len(_TIMINGS))
        run_at = text.rindex(_SEAL, fingerprint_at) + len(_SEAL)
        ms_at = text.index(_MS, run_at + _HASH_LENGTH)
        around_the_run = text[fingerprint_at:run_at], text[run_at + _HASH_LENGTH : ms_at]
        again = self._functions.get((text[flow_at:init_at], *around_the_run, *given))
        if again is None or type(given) is not dict or type(timings) is not dict:
            return False
        steps = text[steps_at:timings_at]
        if "timed out" in steps:  # such a step must not run again
            return False
        results, whys = split_results(text[results_at + len(_RESULTS) : flow_at])
        if text.find("\\", results_at, flow_at) >= 0:  # the seal covers one spelling of each escape
            whys = [to_json(json.loads(why)) for why in whys]
        init_hash, records, skipped, run, results_now = again(given, whys)
        return (
            steps == f',"init_hash":"{init_hash}","records":[{records}],"skipped":{skipped}'
            and text.startswith(run, run_at)
            and _ENDING.fullmatch(text, ms_at + len(_MS)) is not None
            and results == results_now
            and text.startswith(_OPENING + init_hash)
            and self._is_a_summary(text[len(_OPENING) + _HASH_LENGTH : results_at])
        )

    def _is_a_summary(self, rest: str) -> bool:
        """Replay reads nothing else of a record's summary than its version, and that it is no search's."""
        if rest not in self._summaries:
            summary = json.loads(f"{_OPENING}{rest}}}")
            if summary["v"] != VERSION or "run" in summary:
                return False
            if len(self._summaries) < MAX_SUMMARIES and len(rest) <= MAX_SUMMARY_LENGTH:
                self._summaries.add(rest)
        return True


def _layout_of(stored: dict[str, Any]) -> Layout:
    trace = stored["trace"]
    before = f',"fingerprint":{to_json(trace["fingerprint"])},"early_exit":{to_json(trace["early_exit"])}'
    after = f'","fingerprint":{to_json(trace["seal"]["fingerprint"])}'
    return _FLOW + to_json(stored["flow"]), before + _SEAL, after, *trace["init"]
