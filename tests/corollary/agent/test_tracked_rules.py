"""`compute` and `for_each` through the command and the MCP server."""

import sys
from contextlib import closing

import pytest

from corollary import BeliefBase, rule
from corollary.frontend.store import Store
from corollary.mcp import make_server
from tests.corollary.agent.test_cli import corollary
from tests.corollary.agent.test_mcp import talk
from tests.corollary.kernel.test_tracking import BALANCE, RULES, bank

WITH_RULES = ["--rules", "tests.corollary.kernel.test_tracking:RULES"]


@pytest.fixture(params=["bank.json", "bank.jsonl", "bank.db"])
def store(request, tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    path = str(tmp_path / request.param)
    if path.endswith(".json"):
        bank(BeliefBase()).save(path)
    else:
        bank(BeliefBase.open(path)).close()
    return path


def test_the_command(store):
    outcome = corollary("assert", store, "customer:44:balance", "70", "--json")
    assert {item["ref"] for item in outcome["pending"]} == {"owed@1", "customer:44:overdrawn@0"}
    assert "outdated by: customer:44:balance" in corollary("why", store, "owed", *WITH_RULES)
    assert corollary("retract", store, "customer:43:balance", "--json", *WITH_RULES)["pending"] == []
    why = corollary("why", store, "owed", "--json", *WITH_RULES)
    assert why["value"] == 105
    assert why["justifications"][0]["reads"]["matched"] == {BALANCE: [BALANCE.format(id=n) for n in (42, 44)]}
    corollary("verify", store, "owed", *WITH_RULES)


def test_the_server(store):
    async def conversation(ask):
        assert (await ask("assert", key="customer:44:balance", value=-70))["pending"] == []
        assert (await ask("why", key="customer:44:overdrawn"))["value"] is True
        return (await ask("proof", key="owed"))["proof"]

    with closing(Store(store, list(map(rule, RULES)))) as opened:
        proof = talk(make_server(opened), conversation)
    assert proof.startswith("owed = -40") and "matched 3 keys" in proof
