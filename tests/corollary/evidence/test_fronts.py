"""Strict checking, cells and files through the command and the MCP server."""

import asyncio
import sys

import pytest
from typer.testing import CliRunner

from corollary import BeliefBase
from corollary.cli.app import app


def test_the_command_verifies_strictly(tmp_path):
    kb, path = BeliefBase(), str(tmp_path / "kb.json")
    kb.add_document("order", "Send 15 valves.")
    kb.cite("valves", 15_000_000, document="order", quote="15 valves")
    kb.save(path)
    run = CliRunner().invoke
    assert [run(app, ["verify", path, *flag]).exit_code for flag in ([], ["--strict"])] == [0, 1]
    assert "Verification failed" in run(app, ["proof", path, "valves", "--html", "--strict"]).output


def test_a_client_cites_a_cell_of_a_file(tmp_path):
    mcp = pytest.importorskip("mcp")
    sheet, store = tmp_path / "a.csv", tmp_path / "kb.jsonl"
    sheet.write_text("Item;2019\nOther;(16,6)\n")
    arguments = ["-m", "corollary", "mcp", str(store), "--strict", "--document", str(sheet)]

    async def cite_both_signs():
        server = mcp.StdioServerParameters(command=sys.executable, args=arguments)
        async with mcp.stdio_client(server) as streams, mcp.ClientSession(*streams) as client:
            await client.initialize()
            cell = {"key": "other", "document": "a.csv", "row": "Other", "column": "2019"}
            return [await client.call_tool("cite", cell | {"value": value}) for value in (16.6, -16.6)]

    wrong, right = asyncio.run(cite_both_signs())
    assert wrong.is_error and "the cell holds -16.6" in wrong.content[0].text and not right.is_error
