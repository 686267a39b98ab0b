"""The data of a report on one decision."""

from __future__ import annotations

from typing import Any


def decision_data(response: dict[str, Any], stored_id: str | None = None) -> dict[str, Any]:
    """The report's data for a response as `Response.to_dict` gives it. Values keep their stored form."""
    trace, checks = response["trace"], response["flow"]["checks"]
    answer_keys = ("answer", "status", "confidence", "why", "guard")
    step_keys = ("step", "kind", "name", "value", "error", "quote", "confidence", "provenance", "model")
    return {
        "kind": "decision",
        "id": stored_id,
        "answers": {
            q: {key: result[key] for key in answer_keys} for q, result in response["results"].items()
        },
        "given": trace["init"],
        "steps": [
            {
                **{key: record[key] for key in step_keys},
                "hard": record["name"] in checks and checks[record["name"]][0],
                "inputs": list(record["inputs"]),
                "reasons": (record["extra"] or {}).get("reasons", []),
            }
            for record in trace["records"]
        ],
        "skipped": trace["skipped"],
        "safeguards": response["safeguards"],
        "catalog": (trace["fingerprint"] or {}).get("catalog"),
        "init_hash": trace["init_hash"],
        "ms": response["ms"],
    }
