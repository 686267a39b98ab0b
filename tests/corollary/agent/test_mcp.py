"""The server, through the SDK's own client."""

import asyncio
import json
import os
import shlex
import sys
from contextlib import closing
from datetime import datetime, timezone

import pytest
from mcp import Client, StdioServerParameters, stdio_client
from mcp.types import Implementation

from corollary import BeliefBase, Rule, Tool
from corollary.frontend.store import Store
from corollary.mcp import make_server


def talk(server, conversation, name="helper"):
    async def main():
        async with Client(server, client_info=Implementation(name=name, version="1")) as client:

            async def ask(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            return await conversation(ask)

    return asyncio.run(asyncio.wait_for(main(), 60))


def test_a_conversation_over_stdio(tmp_path):
    path, memo = str(tmp_path / "kb.jsonl"), tmp_path / "memo.txt"
    memo.write_text("\ufeffWe sold 15 units.", encoding="utf-8")

    async def conversation(ask):
        assert (await ask("documents", name="memo.txt"))["text"] == "We sold 15 units."
        await ask("cite", key="units", value=15, document="memo.txt", quote="sold 15 units")
        with BeliefBase.open(path) as other_writer:
            other_writer.assert_("price", 4, source="tool:erp")
        assert (await ask("conclude", key="sales", formula="{units} * {price}"))["refs"] == ["sales@1"]
        await ask("conclude", key="verdict", value="good", follows_from=["sales"])
        proof = await ask("proof", key="verdict")
        assert proof["verification"]["ok"] and "sales = 60" in proof["proof"]

        assert (await ask("assert", key="price", value=5))["conflicts"] == ["value:price"]
        [conflict] = (await ask("conflicts"))["conflicts"]
        assert [side["source"] for side in conflict["beliefs"]] == ["tool:erp", "model:helper"]
        outcome = await ask("retract", key="price@1", reason="outdated")
        assert [pending["ref"] for pending in outcome["pending"]] == ["verdict@1"]
        assert (await ask("why", key="price@1"))["why_out"] == "retracted: by model:helper: outdated"
        assert [row["value"] for row in (await ask("beliefs", query="sales"))["beliefs"]] == [75]
        errors = (await ask("proof", key="sales", format="json"))["verification"]["errors"]
        assert [error["check"] for error in errors] == ["grounding"]

    command = ["-m", "corollary", "mcp", path, "--document", str(memo)]
    env = {"PYTHONPATH": os.pathsep.join(sys.path)}
    talk(stdio_client(StdioServerParameters(command=sys.executable, args=command, env=env)), conversation)
    with BeliefBase.open(path) as kb:
        assert (kb.value("sales"), kb["units"].metadata) == (75, {"cited_by": "model:helper"})


@pytest.fixture
def snapshot(tmp_path):
    kb = BeliefBase()
    kb.add_document("d", "We sold 15 units.")
    kb.assert_("a", 1)
    kb.save(path := tmp_path / "kb.json")
    return path


def test_failed_checks_are_explained_and_store_nothing(snapshot):
    before = snapshot.read_bytes()

    async def conversation(ask):
        for tool, arguments, words in [
            ("cite", {"key": "u", "value": 16, "document": "d", "quote": "16 units"}, "quote not found"),
            ("cite", {"key": "u", "value": 5, "document": "d", "quote": "5 units"}, "not stated"),
            ("conclude", {"key": "b", "value": 3, "formula": "{a} * 2"}, "evaluates to 2"),
            ("conclude", {"key": "b", "formula": "42", "follows_from": ["a"]}, "at least one {key}"),
            ("conclude", {"key": "b", "value": 3}, "must follow from"),
            ("conclude", {"key": "b", "follows_from": ["a"]}, "value or a formula"),
            ("conclude", {"key": "b", "value": 3, "follows_from": ["nope"]}, "nope"),
            ("assert", {"key": "a b", "value": 1}, "invalid belief key"),
            ("assert", {"key": "b", "value": 1, "confidence": 2}, "confidence"),
            ("why", {"key": "nope"}, "nope"),
            ("documents", {"name": "nope"}, "unknown document"),
        ]:
            assert words in await ask(tool, **arguments)
        assert (await ask("beliefs", include_out=True))["total"] == 1

    with closing(Store(str(snapshot))) as store:
        talk(make_server(store), conversation)
    assert snapshot.read_bytes() == before


@pytest.mark.parametrize(("pinned", "source"), [(None, "model:human:ceo"), ("bot", "model:bot")])
def test_the_client_cannot_pose_as_a_person_or_a_tool(snapshot, pinned, source):
    async def conversation(ask):
        assert "unknown argument" in await ask("assert", key="b", value=2, source="tool:erp")
        assert "unknown argument" in await ask("retract", key="a", fault="source")
        await ask("assert", key="b", value=2, confidence=1)
        await ask("retract", key="a")

    with closing(Store(str(snapshot))) as store:
        talk(make_server(store, pinned), conversation, name="human:ceo")
    kb = BeliefBase.load(snapshot)
    assert (kb["b"].source.id, kb.confidence("b"), kb.ledger.sources()) == (source, pytest.approx(0.9), [])


def test_an_echo_neither_corroborates_nor_borrows_a_tools_name(tmp_path):
    kb = BeliefBase()
    kb.assert_("price", 4, source="tool:erp")
    kb.assert_("price", 5, source="tool:web")
    kb.assert_("rate", 2, source="tool:bank", valid_until=datetime(2020, 1, 1, tzinfo=timezone.utc))
    kb.save(path := tmp_path / "kb.json")

    async def conversation(ask):
        assert (await ask("assert", key="price", value=4, supersede=True))["conflicts"] == []
        await ask("assert", key="rate", value=2)
        assert (await ask("proof", key="price"))["verification"]["ok"]
        return [(row["source"], row["confidence"]) for row in (await ask("beliefs"))["beliefs"]]

    with closing(Store(str(path))) as store:
        assert talk(make_server(store), conversation) == [("tool:erp", 0.95), ("model:helper", 0.9)]


SHOP = '''
from corollary import tool

refunds = []

def price(product: str) -> float:
    """The list price."""
    print("looking it up", end="")
    return {"valve": 42.5}[product]

@tool(once=True)
async def refund(order: int) -> int:
    refunds.append(order)
    return len(refunds)

def double(value):
    print("doubling")
    return value * 2

TOOLS = [price, refund]
'''


def test_the_users_tools_are_grounded_and_their_prints_stay_off_the_wire(tmp_path):
    (tmp_path / "shop.py").write_text(SHOP)
    (tmp_path / "memo.txt").write_text("Nothing here.\n" * 9000 + "We sold 15 valves.")
    with BeliefBase.open(tmp_path / "kb.jsonl") as kb:
        kb.assert_("n", 1)
        kb.derive("twice", Rule("double", lambda value: value * 2), "n")
        kb.assert_("n", 2, supersede=True)
    command = [sys.executable, "-m", "corollary", "mcp", "~/kb.jsonl", "--document", "~/memo.txt"]
    command += ["--tools", "shop.py:TOOLS", "--rules", "shop.py:double"]
    wire = ["-o", "pipefail", "-c", f"{shlex.join(command)} | tee wire.txt"]

    async def conversation(ask):
        assert (await ask("price", product="valve"))["key"] == "price:valve"
        assert "raised KeyError" in await ask("price", product="pump")
        assert "missing argument" in await ask("price")
        assert "'supercede'" in await ask("assert", key="n", value=3, supercede=True)
        await ask("assert", key="n", value=3, supersede=True)
        await ask("conclude", key="pair", formula="{price:valve} * 2")
        assert (await ask("proof", key="pair"))["verification"] == {"ok": True, "errors": [], "warnings": []}
        results = await asyncio.gather(*(ask("refund", order=7) for _ in range(3)))
        assert sorted("only once" in result for result in results) == [False, True, True]
        found = await ask("search", query="valves")
        assert found["beliefs"][0]["key"] == "price:valve" and "15 valves" in found["passages"][0]["text"]

    server = StdioServerParameters(command="bash", args=wire, cwd=tmp_path, env={"HOME": str(tmp_path)})
    talk(stdio_client(server), conversation)
    assert all(json.loads(line)["jsonrpc"] for line in (tmp_path / "wire.txt").read_text().splitlines())


def test_pages_fit_inline_and_a_value_has_a_type(tmp_path):
    text = 'a "b"\n' * 20_000

    async def main(server):
        async with Client(server) as client:
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}
            assert {"type": "number"} in schemas["assert"]["properties"]["value"]["anyOf"]
            read, start = "", 0
            while start is not None:
                result = await client.call_tool("documents", {"name": "d", "start": start})
                assert len(result.content[0].text) < 50_000
                read, start = read + result.structured_content["text"], result.structured_content["next"]
            assert read == text

    with closing(Store(str(tmp_path / "kb.jsonl"), create=True)) as store:
        store.change(lambda kb: kb.add_document("d", text) or [])
        asyncio.run(main(make_server(store)))
        with pytest.raises(ValueError, match="rename yours"):
            make_server(store, tools=[Tool("cite", len)])
