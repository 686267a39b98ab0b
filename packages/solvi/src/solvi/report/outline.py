"""What a report says, and in what order, whatever its format."""

from __future__ import annotations

from typing import Any

from tracecore import decode

from ..support.wording import answer_text
from .blocks import Cell, Chart, Code, Outline, Section, Share, Status, Table
from .values import time_text, value_text

Data = dict[str, Any]
SHORT_HASH = 16


def outline(data: Data) -> Outline:
    """Lay out the data of a report on one decision or on a period."""
    report = _decision(data) if data["kind"] == "decision" else _period(data)
    if replay := data.get("replay"):
        failures = replay["failures"]
        report.facts["Replay"] = f"{replay['failed']:,} failed" if replay["failed"] else "same result"
        rows: list[list[Cell]] = [[Code(failure["id"]), failure["summary"]] for failure in failures]
        if replay["failed"]:
            report.alerts.append(
                f"Failed replays: {replay['failed']:,}. Today's code does not confirm what was stored; "
                "run solvi replay to see each step that differs."
            )
        report.sections.append(Section("Not replayed", [Table(["Decision", "Why"], rows)]))
    sections = [
        section._replace(tables=tables)
        for section in report.sections
        if (tables := [table for table in section.tables if table.rows])
    ]
    return report._replace(sections=sections)


def _decision(data: Data) -> Outline:
    facts = {"Stored": f"{time_text(data['time'])} UTC"} if "time" in data else {}
    facts["Catalog"] = Code((data["catalog"] or "unrecorded")[:SHORT_HASH])
    facts["Took"] = f"{data['ms']:.2f} ms"
    answers: list[list[Cell]] = [
        [Code(q), answer_text(decode(a["answer"])), Status(a["status"]), f"{a['confidence']:.2f}", a["why"]]
        for q, a in data["answers"].items()
    ]
    guards: list[list[Cell]] = [
        [Code(found["kind"]), Code(found["fact"]), found["detail"]] for found in data["safeguards"]
    ]
    given: list[list[Cell]] = [[Code(name), Code(value_text(v))] for name, v in data["given"].items()]
    steps = [_step(step, data) for step in data["steps"]]
    skipped: list[list[Cell]] = [[Code(name), why] for name, why in data["skipped"]]
    meta: list[list[Cell]] = [[Code(value_text(data["meta"]))]] if data.get("meta") else []
    sections = [
        *([Section("The run that it won", [_run_table([data["run"]])])] if "run" in data else []),
        Section("Answers", [Table(["Question", "Answer", "Status", "Confidence", "Why"], answers)]),
        Section("Safeguards", [Table(["Safeguard", "Fact", "Detail"], guards)]),
        Section("Given", [Table(["Fact", "Value"], given)]),
        Section("Steps", [Table(["Step", "Kind", "Fact", "Value", "Notes"], steps)]),
        Section("Skipped", [Table(["Part", "Why"], skipped)]),
        Section("Saved with it", [Table(["Meta"], meta)]),
    ]
    alerts = [f"This record is damaged: {data['problem']}."] if data.get("problem") else []
    return Outline(f"Decision {data['id'] or ''}".strip(), facts, alerts, sections)


def _step(step: Data, data: Data) -> list[Cell]:
    notes = [step["error"]] if step["error"] else decode(step["reasons"])
    if step["quote"]:
        start, end, source = step["quote"]
        text = data["given"].get(source)
        words = f"{value_text(text[start:end])} at " if isinstance(text, str) else ""
        notes.append(f"quotes {words}{source}[{start}:{end}]")
    elif step["inputs"]:
        notes.append(f"reads {', '.join(step['inputs'])}")
    if step["model"]:
        notes.append(f"model {step['model']['id']}")
    if step["confidence"] < 1:
        notes.append(f"confidence {step['confidence']:.2f}")
    value = Status("failed") if step["error"] else Code(value_text(step["value"]))
    return [step["step"], "hard " * step["hard"] + step["kind"], Code(step["name"]), value, "; ".join(notes)]


def _period(data: Data) -> Outline:
    facts = {"Decisions": f"{data['decisions']:,}"}
    runs = {
        title: data[title.lower()]
        for title in ("Searches", "Plans")
        if data.get(title.lower(), {}).get("count")
    }
    facts.update({title: f"{found['count']:,} ({found['exact']:,} exact)" for title, found in runs.items()})
    if data["first"] is not None:
        facts["First"], facts["Last"] = (f"{time_text(data[end])} UTC" for end in ("first", "last"))
    facts["Store"] = Code(data["store"])
    if data["filters"]:
        facts["Filters"] = ", ".join(f"{name} = {value}" for name, value in data["filters"].items())
    alerts = [] if data["decisions"] or runs else ["No stored decision matches."]
    if data["damaged"]:
        alerts.append(f"Damaged records: {data['damaged']:,}. Verify the store before you rely on this.")
    sections = [_runs(title, found) for title, found in runs.items()]
    sections += [_question(name, counts, data["timeline"]) for name, counts in data["questions"].items()]
    catalogs: list[list[Cell]] = [[Code(fp[:SHORT_HASH]), n] for fp, n in data["catalogs"].items()]
    models: list[list[Cell]] = [[Code(name), n] for name, n in data["models"].items()]
    in_use = [Table(["Catalog", "Decisions"], catalogs), Table(["Model", "Decisions"], models)]
    return Outline("Decision report", facts, alerts, [*sections, Section("Code and models in use", in_use)])


def _runs(title: str, runs: Data) -> Section:
    listed = len(runs["latest"])
    note = f"The latest {listed:,} of {runs['count']:,}." if listed < runs["count"] else ""
    return Section(title, [_run_table(runs["latest"])], note)


def _run_table(runs: list[Data]) -> Table:
    rows: list[list[Cell]] = []
    for run in runs:
        objective = (run["objective"] or "").removeprefix("fact ")
        goal = f"{'most' if run['maximize'] else 'least'} {objective}" if objective else "first accepted"
        goal = f"{run['question']}: {goal}" if "question" in run else goal
        result = (
            "none found" if not run["found"] else Code(value_text(run["value"])) if objective else "found"
        )
        status = "not exact" if not run["exact"] else "undecided" if run.get("undecided") else "exact"
        why = run["why_exact"].removeprefix("not ").removeprefix("exact: ")
        rows.append([Code(run["id"]), time_text(run["time"]), goal, result, Status(status), why])
    return Table(["Run", "Stored (UTC)", "Objective", "Result", "Status", "Why"], rows)


def _question(name: str, counts: Data, timeline: Data) -> Section:
    def table(title: str, key: str, label: type[str]) -> Table:
        examples = counts["examples"][key]
        rows: list[list[Cell]] = [
            [label(value), n, Share(n / counts["asked"]), Code(" ".join(examples.get(value, ())))]
            for value, n in counts[key].items()
        ]
        return Table([title, "Count", "Share", "Examples"], rows)

    tables = [
        table("Answer", "answers", str),
        table("Status", "status", Status),
        table("Safeguard", "safeguards", Code),
    ]
    chart = Chart(timeline["starts"], timeline["width"], counts["over_time"])
    return Section(name, tables, f"Asked {counts['asked']:,} time{'s' * (counts['asked'] != 1)}.", chart)
