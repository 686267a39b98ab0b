import json
from pathlib import Path

import pytest

from solvi import __version__
from solvi.support import jsonfile

ASK = "ask catalog.py:system"
STATE = '{\n"price": 2, "quantity": 3, "budget": 10, "note": "Grüße"\n}\n'


def test_version(solvi):
    assert solvi("--version") == f"solvi {__version__}\n"


def test_each_way_to_give_the_state(shop):
    data = shop(f"{ASK} example.json --json")
    assert data.keys() == {"answers", "safeguards", "ms", "stored_id"}
    expected = {"answer": "yes", "status": "ok", "confidence": 1.0, "why": "quantity = 4", "guard": None}
    assert data["answers"] == {"approve": expected}
    assert (
        shop(f"{ASK} -", stdin=STATE)
        == shop(f"{ASK} --state '{STATE}'")
        == "approve  yes  ok  quantity = 3\n"
    )
    assert "in one way" in shop(ASK, 2)
    assert "in one way" in shop(f"{ASK} example.json --state {{}}", 2)


def test_an_abstention_exits_with_1(shop):
    assert "cannot compute" in shop(f"{ASK} --state {{}}", 1)


def test_a_failing_part_is_named_with_its_place(shop, edit):
    edit("catalog.py", "price * quantity", "price * quantty")
    expected = "total (defined in catalog.py, line 8) failed: NameError: name 'quantty' is not defined"
    assert expected in shop(f"{ASK} example.json", 1)
    assert "got an abstention (total: NameError" in shop("test", 1)


def test_questions_audit_and_reports(solvi):
    solvi("init")
    assert list(solvi(f"{ASK} example.json --question priority --json")["answers"]) == ["priority"]
    assert list(solvi(f"{ASK} example.json --question 'priority, team' --json")["answers"]) == [
        "priority",
        "team",
    ]
    assert (
        solvi(f"{ASK} example.json --question tem", 2)
        == "solvi: unknown question 'tem'; did you mean 'team'?\n"
    )
    assert "hours_left = 22.0" in solvi(f"{ASK} example.json --audit")
    assert "team" in solvi(f"{ASK} example.json --audit --json")["audit"]["answers"]
    assert solvi(f"{ASK} example.json --report md").startswith("# Decision")
    assert solvi(f"{ASK} example.json --report html").startswith("<!doctype html>")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_state_as_users_save_it(shop, encoding):
    Path("s.json").write_bytes(STATE.replace("\n", "\r\n").encode(encoding))
    assert "| note | 'Grüße' |" in shop(f"{ASK} s.json --report md")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "is empty"),
        (b'{"a": 1,\n "b": True}', "line 2, column 7, near '\"b\": True}'"),
        (b"[1]", "one JSON object"),
        (b'{"a": 1, "a": 2}', "'a' appears twice"),
        (b'{"a": NaN}', "NaN is not a finite number"),
        (b'{"a": 1e999}', "1e999 is not a finite number"),
        (STATE.encode("latin-1"), "save it as UTF-8"),
        (b'{"a":' * 101 + b"1" + b"}" * 101, "limit of 100 levels"),
        (b"[" * 100_000, "limit of 100 levels"),
        (b" " * 2**20 + b"{}", "larger than the limit of 1 MiB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_state_names_the_file_and_the_cause(shop, monkeypatch, content, cause):
    monkeypatch.setattr(jsonfile, "MAX_BYTES", 2**20)
    Path("s.json").write_bytes(content)
    message = shop(f"{ASK} s.json", 2)
    assert message.startswith("solvi: s.json ")
    assert cause in message


def test_the_deepest_state_allowed_is_stored_and_shown(shop):
    state = STATE.replace('"Grüße"', "[" * 99 + "]" * 99)
    stored = shop(f"{ASK} - --store d.jsonl --json", stdin=state)["stored_id"]
    assert "same result" in shop(f"show d.jsonl {stored} --system catalog.py:system")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("catalog.py", "expected module:attr or file.py:attr"),
        ("gone.py:system", "there is no file gone.py"),
        ("gone:system", "No module named 'gone'"),
        ("catalog.py:sytem", "did you mean 'system'?"),
        ("catalog:cat", "catalog:cat is a Catalog"),
        ("catalog:approve", "missing 1 required positional argument"),
    ],
)
def test_an_unknown_system(shop, name, message):
    assert message in shop(f"ask {name} example.json", 2)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("x = 1\nx = (", "app.py, line 2: SyntaxError: '(' was never closed"),
        ("import json\njson.loads('')", "app.py, line 2: JSONDecodeError"),
        ("import helper", "helper.py, line 1: ZeroDivisionError: division by zero"),
        ("def system():\n    return missing", "app.py, line 2: NameError"),
        ("raise SystemExit(0)", "app.py, line 1: SystemExit: 0"),
        ("from catalog import *\ncat.fn(total)", "app.py, line 2: ValueError: the catalog already has"),
        ("from catalog import *\nprepare = lambda state: state['x']", "app.py, line 2: KeyError: 'x'"),
        (
            "from catalog import *\ncat.rule('approve')(lambda: __import__('sys').exit(0))",
            "line 2: SystemExit",
        ),
    ],
)
def test_an_error_in_the_users_code_names_file_line_and_cause(shop, code, message):
    Path("app.py").write_text(code)
    Path("helper.py").write_text("1 / 0")
    output = shop("ask app.py:system example.json", 2)
    assert message in output
    assert output.count("\n") == 1


def test_prepare_runs_and_what_the_module_prints_stays_out_of_the_json(shop):
    Path("app.py").write_text("from catalog import *\nprint('hi')\ndef prepare(state): state['budget'] = 1")
    assert shop("ask app:system example.json --json")["answers"]["approve"]["status"] == "forced"


@pytest.mark.parametrize("name", ["json.py", "my-rules.v2.py", "shop/rules/app.py"])
def test_a_file_of_any_name_and_in_a_package(shop, name):
    Path("shop/rules").mkdir(parents=True)
    for made in ("shop/__init__.py", "shop/rules/__init__.py"):
        Path(made).touch()
    Path("shop/base.py").write_text(Path("catalog.py").read_text())
    Path(name).write_text("from ..base import system" if "/" in name else Path("catalog.py").read_text())
    assert "yes" in shop(f"ask {name}:system example.json")


def test_users_text_stays_text(shop, edit):
    edit("catalog.py", "budget: float)", "budget: float, note)")
    edit("catalog.py", 'Fail(f"{total} is over the budget of {budget}")', "Fail(note)")
    state = json.dumps(
        {"\ud800": 0, "price": 9, "quantity": 9, "budget": 1, "note": "[/b][red]:smile:\x1b[2J\u202e\nok"}
    )
    stored = shop(f"{ASK} - --store d.jsonl --json", stdin=state)["stored_id"]
    for line in (f"{ASK} -", f"show d.jsonl {stored}"):
        assert r"[/b][red]:smile:\x1b[2J\u202e\nok" in shop(line, stdin=state)
    for line in (f"{ASK} - --audit", f"{ASK} - --report md", f"{ASK} - --report html"):
        assert not {"\x1b", "\u202e"} & set(shop(line, stdin=state))
    assert "\x1b" not in shop("verify a '\x1b[2J'", 2) + shop("verify '\x1b[2J'", 2)
