import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from tests.corollary.agent.loopback import completion, message, serving
from tests.corollary.agent.script import claim

EXAMPLES = Path(__file__).parents[3] / "examples"


def test_the_offline_agent_needs_no_heavy_library():
    heavy = ["solvi", "typer", "sqlalchemy", "pydantic", "asyncio", "anthropic", "openai", "mcp"]
    code = (
        f"import runpy, sys; sys.modules.update(dict.fromkeys({heavy}));"
        f"runpy.run_path({str(EXAMPLES / 'offline_agent.py')!r}, run_name='__main__')"
    )
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.index("the claim states 51,000") < printed.index("$56,100") < printed.rindex("$52,800")
    assert printed.count("Verification PASSED: 6 checks, 0 errors, 0 warnings") == 2


@pytest.mark.parametrize(("library", "wire"), [("anthropic", message), ("openai", completion)])
def test_the_hosted_agent(library, wire, monkeypatch, capsys):
    pytest.importorskip(library)
    script = runpy.run_path(str(EXAMPLES / "offline_agent.py"))
    recompute = [claim("worth", formula="round({units} * {price} * {rate})")]
    with serving() as server:
        server.replies += map(wire, [script["GATHER"], script["CONCLUDE"], recompute, script["RESTATE"]])
        settings = {f"{library.upper()}_BASE_URL": server.url, f"{library.upper()}_API_KEY": "test"}
        monkeypatch.setattr(os, "environ", settings)  # nothing of the real environment reaches the SDK
        runpy.run_path(str(EXAMPLES / "hosted_agent.py"))["main"](f"{library}:m")
    printed = capsys.readouterr().out
    assert printed.index("$56,100") < printed.rindex("$52,800")
    assert printed.count("Verification PASSED") == 2
