"""The Trace: a decision's input and steps, chained by hashes."""

from __future__ import annotations

from typing import Any

from tracecore import Opaque, decode, digest, digest_encoded

from ..declare.outputs import is_numpy_scalar
from ..engine.execute import Execution
from ..engine.records import Convert, Record, Result, computed_digest, write_value
from ..strategist import Fingerprint, Flow, Plan, SystemOrCatalog
from ..support.fields import Fields

VERSION = 1


class Trace(Fields):
    """All that is needed to check a decision again.

    Each record's hash covers the one before, starting from `init_hash`. `seal` closes the chain and
    covers the other fields, but for `timings` (milliseconds by step). `results` are the Response's.
    """

    __slots__ = (
        *("init", "init_hash", "records", "skipped", "rejected", "timings"),
        *("fingerprint", "early_exit", "seal", "results"),
    )

    init: dict[str, Any]
    init_hash: str
    records: list[Record]
    skipped: list[tuple[str, str]]
    rejected: list[tuple[str, str]]
    timings: dict[str, float]
    fingerprint: dict[str, Any]
    early_exit: bool
    seal: dict[str, str]
    results: dict[str, Result]

    @classmethod
    def of(
        cls,
        execution: Execution,
        plan: Plan,
        results: dict[str, Result],
        digests: dict[str, str],
        rejected: list[tuple[str, str]],
        early_exit: bool,
        fingerprint: Fingerprint,
    ) -> Trace:
        """Chain the steps of an execution. `digests` has the given facts', and gains the computed ones'."""
        prev = init_hash = digest_encoded({name: digests[name] for name in execution.given})
        skipped, chain = dict(execution.skipped), list[Record]()
        for part in plan.first + plan.rest:
            if part.name in skipped:
                continue
            record = execution.records[part.name]
            inputs = {name: digests[name] for name in part.inputs}
            if part.name not in digests:
                digests[part.name] = computed_digest(part.name, record.value, warn=True)
            prev = record.link(len(chain) + 1, inputs, digests[part.name], prev)
            chain.append(record)
        return cls.sealed(execution, init_hash, chain, results, rejected, early_exit, fingerprint)

    @classmethod
    def sealed(
        cls,
        execution: Execution,
        init_hash: str,
        chain: list[Record],
        results: dict[str, Result],
        rejected: list[tuple[str, str]],
        early_exit: bool,
        fingerprint: Fingerprint,
        run: str | None = None,
    ) -> Trace:
        """The trace of an execution whose records are already chained. `run` is its seal, if known."""
        self, parts = cls(), fingerprint[0]
        self.init, self.init_hash, self.records, self.results = execution.given, init_hash, chain, results
        self.skipped, self.rejected, self.timings = execution.skipped, rejected, execution.timings
        self.fingerprint = {**parts, "parts": parts["parts"].copy(), "models": parts["models"].copy()}
        self.early_exit = early_exit
        self.seal = {"run": run or self._run_digest(), "fingerprint": fingerprint[1]}
        return self

    def replay(
        self, catalog: SystemOrCatalog, flow: Flow | None = None, trust_models: bool = False
    ) -> dict[str, Any]:
        """Check the hashes and run each step again; under a System, derive the answers again too.

        Returns `{"ok", "steps", "mismatches", "models", "answers", "catalog"}` and never raises.
        With `trust_models`, a model's recorded output is checked against its quote instead of a new call.
        """
        from .replay import replay  # most processes never replay

        return replay(self, catalog, flow, trust_models)

    def seal_is_intact(self) -> bool:
        """Is all that lies outside the chain of records as it was?"""
        fingerprint = digest(self.fingerprint) if self.fingerprint else self.seal.get("fingerprint")
        return self.seal == {"run": self._run_digest(), "fingerprint": fingerprint}

    def dump(self, write: Convert, compact: bool = False) -> dict[str, Any]:
        """The trace as a dict, without the results. Values pass through `write`; a store's is `compact`."""
        data = {
            "version": VERSION,
            "init": {name: write(value) for name, value in self.init.items()},
            "init_hash": self.init_hash,
            "records": [record.stored() if compact else record.dump(write) for record in self.records],
            "skipped": [list(pair) for pair in self.skipped],
            "rejected": [list(pair) for pair in self.rejected],
            "timings": {name: round(ms, 4) for name, ms in self.timings.items()},
            "fingerprint": write(self.fingerprint),
            "early_exit": self.early_exit,
            "seal": dict(self.seal),
        }
        # NumPy's numbers are stored as Python's, but parts compute differently with them.
        if dtypes := {name: value.dtype.str[1:] for name, value in self.init.items() if _is_number(value)}:
            data["dtypes"] = dtypes
        return data

    @classmethod
    def load(cls, data: dict[str, Any], read: Convert, results: dict[str, Result]) -> Trace:
        """Undo `dump`."""
        if data["version"] != VERSION or type(data["version"]) is not int:
            raise ValueError(f"the trace has format version {data['version']!r}; upgrade solvi to read it")
        self = cls()
        self.init = {name: read(value) for name, value in data["init"].items()}
        for name, dtype in data.get("dtypes", {}).items():
            scalar = decode({"$numpy": [dtype, write_value(self.init[name])]})
            if not isinstance(scalar, Opaque):  # as it is where NumPy is not installed
                self.init[name] = scalar
        self.records = [Record.load(record, read) for record in data["records"]]
        self.skipped = [(name, why) for name, why in data["skipped"]]
        self.rejected = [(name, why) for name, why in data["rejected"]]
        self.init_hash, self.early_exit, self.results = data["init_hash"], data["early_exit"], results
        self.timings, self.seal = dict(data["timings"]), dict(data["seal"])
        self.fingerprint = read(data.get("fingerprint"))
        return self

    def _run_digest(self) -> str:
        last = self.records[-1].hash if self.records else self.init_hash
        whys = {name: result.why for name, result in self.results.items()}
        return digest_encoded(sealed_fields(last, self.skipped, self.rejected, self.early_exit, whys))


def sealed_fields(
    last_hash: str,
    skipped: list[tuple[str, str]],
    rejected: list[tuple[str, str]],
    early_exit: bool,
    whys: dict[str, str],
) -> list[Any]:
    """What a run's seal covers. Replay derives the rest of each result again; only wording may change."""
    return [last_hash, skipped, rejected, early_exit, whys]


def _is_number(value: Any) -> bool:
    """Is this one of NumPy's numbers or booleans?"""
    return is_numpy_scalar(value) and value.dtype.kind in "biufc"
