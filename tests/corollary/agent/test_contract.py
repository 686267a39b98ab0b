import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corollary import ContractViolation
from corollary.contract import (
    CONTRACT_SCHEMA,
    MAX_NESTING,
    MAX_RESPONSE_CHARS,
    SYSTEM_PROMPT,
    Answer,
    Cite,
    Claim,
    ParsedResponse,
    ToolCall,
    extract,
    extract_json,
    parse_response,
)
from corollary.contract.literals import read_whole

CLAIM = '{"type": "claim", "key": "a", "value": 1}'
ANSWER = '{"type": "answer", "text": "ok"}'
DRAFT = '{"actions": [{"type": "answer", "text": "draft"}]}'
BOTH = f'{{"actions": [{CLAIM}, {ANSWER}]}}'
ACTIONS = (Claim("a", 1), Answer("ok"))


@pytest.mark.parametrize(
    "text",
    [
        BOTH,
        f"\ufeff{BOTH}\r\n",
        f"[{CLAIM}, {ANSWER}]",
        f"{CLAIM}{ANSWER}",
        f"{CLAIM},\n{ANSWER}",
        f"1. {CLAIM}\n2. {ANSWER}",
        f"[{CLAIM}]\n[{ANSWER}]",
        f"{CLAIM} // now finish\n{ANSWER}",
        f"```json\n{CLAIM}\n```\n```json\n{ANSWER}\n```",
        f"<tool_call>{CLAIM}</tool_call>\n<tool_call>{ANSWER}</tool_call>",
        f"Here's what I'd do [1], with {{a}} and {{\"x\": 1}} and []:\n```json\n{BOTH}\n```\nDone {{ok}}.",
        f'The format is {{"actions": [...]}}, so: {BOTH}',
        f"As in [#1]:\n{BOTH}",
        f"{BOTH}\n\nOnce more: {BOTH}",
        repr(json.loads(BOTH)),
        f'{{"actions": [{CLAIM[:-1]},}}, {ANSWER},],}}',
        f'{{ // plan\n"actions": [{CLAIM}, /* then */ {ANSWER} # last\n]}}',
        json.dumps({"actions": f"[{CLAIM}, {ANSWER}]"}),
        f'{{"thought": "hm", "actions": [{CLAIM}, {ANSWER}]}}',
        f"<think>{DRAFT}</think>{BOTH}",
        f"<THINKING>{DRAFT}</THINKING>{BOTH}<think>{DRAFT}",
        f"Maybe {DRAFT}? No.</think>\n{BOTH}",
        f'Maybe {{"actions": [{{"type": "answer", "text": "dra</think>\n{BOTH}',
    ],
)
def test_reply_shapes_are_read_whole(text):
    assert parse_response(text) == ParsedResponse(ACTIONS, ())


@pytest.mark.parametrize(
    "text", ["a </think> b", "<think> a", "see http://x.y // z # w", "a,] b,}", "```json", "True", DRAFT]
)
def test_the_inside_of_a_string_is_only_text(text):
    sloppy = json.dumps({"actions": [{"type": "answer", "text": text}]})[:-2] + ",]}"
    assert parse_response(sloppy) == ParsedResponse((Answer(text),))


@pytest.mark.parametrize(
    "text",
    [
        f"{BOTH}\n{DRAFT}",
        f"{CLAIM}\n{ANSWER}\nOr rather:\n{ANSWER.replace('ok', 'no')}",
        f'{CLAIM}\n{ANSWER}\n{{"ty',
        f'{CLAIM}\n{ANSWER}\n{{"key": "b", "value": 2}}',
        f'{{"key": "b", "value": 2}}\n{CLAIM}\n{ANSWER}',
        f"{BOTH}, {CLAIM}]}}",
        f'{BOTH[:-1]}, "final": {ANSWER}}}',
        f'{BOTH[:-1]}, "tool_calls": [{{"type": "call_tool", "tool": "t"}}]}}',
        f'{{"actions": [{{type: "claim", key: "b"}}]}}\n{BOTH}',
        f'{{"type": "answer", "text": "x", "actions": [{CLAIM}, {ANSWER}]}}',
    ],
)
def test_what_is_left_unread_is_reported(text):
    parsed = parse_response(text)
    assert parsed.actions == ACTIONS
    assert len(parsed.errors) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON at line 1, column 1"),
        ("I cannot help.", "not valid JSON"),
        ('{"actions": [\n  {"type" "claim"}]}', "not valid JSON at line 2, column 11"),
        (f'{{"actions": [{CLAIM} {ANSWER}]}}', "not valid JSON"),
        (f'{{"actions": [{CLAIM}], "actions": [{ANSWER}]}}', "given twice"),
        ('{"type": "claim", "key": "a", "value": 1,200}', "not valid JSON"),
        ('{"type": "claim", "key": "a", "value": 2 * 3}', "not valid JSON"),
        ('{"type": "claim", "key": "a", "value": 007}', "not valid JSON"),
        (r'{"type": "answer", "text": "C:\data"}', "invalid escape"),
        (f"<think>{BOTH}", "not valid JSON"),
        (f"{BOTH}</think>", "not valid JSON"),
        ('{"answer": 3}', "no 'actions' list"),
        (f'{{"actions": {ANSWER}}}', "no 'actions' list"),
        (f'{{"response": {BOTH}}}', "no 'actions' list"),
        ("42", "no 'actions' list"),
        ("[" * (MAX_NESTING + 1), "nested too deeply"),
        pytest.param(BOTH + " " * MAX_RESPONSE_CHARS, "too long", id="long"),
    ],
)
def test_violations_name_their_cause(text, message):
    with pytest.raises(ContractViolation, match=message):
        parse_response(text)


@pytest.mark.parametrize("text", [BOTH, f"[{CLAIM}, {ANSWER}]", f"```json\n{CLAIM}\n{ANSWER}"])
def test_no_cut_off_reply_passes_for_whole(text):
    for length in range(len(text)):
        try:
            parsed = parse_response(text[:length])
        except ContractViolation:
            continue
        assert parsed.errors or text[:length].rstrip().endswith(CLAIM), text[:length]


@pytest.mark.parametrize(
    ("fields", "action"),
    [
        ({"type": "call_tool", "tool": "t", "key": "", "args": ""}, ToolCall("t")),
        ({"type": "call_tool", "tool": "t", "args": None, "extra": 1}, ToolCall("t")),
        ({"type": "call_tool", "tool": "t", "args": '{"n": 1}'}, ToolCall("t", {"n": 1})),
        ({"type": "call_tool", "tool": "t", "arguments": {"n": 1}}, ToolCall("t", {"n": 1})),
        ({"type": "call_tool", "tool": "t", "args": {"type": "claim"}}, ToolCall("t", {"type": "claim"})),
        ({"type": "cite", "document": "d", "quote": "q", "key": "k", "value": 0}, Cite("d", "q", "k", 0)),
        ({"type": "claim", "key": "a b", "value": None, "formula": ""}, Claim("a b", None)),
        (
            {"type": "claim", "key": "k", "formula": "{a}", "follows_from": "a"},
            Claim("k", None, "", ("a",), "{a}"),
        ),
        ({"type": "answer", "text": 3, "follows_from": '["a", "b"]'}, Answer("3", ("a", "b"))),
        ({"type": "answer", "text": "x", "confidence": "90%"}, Answer("x", (), 0.9)),
        ({"type": "answer", "text": "x", "confidence": "0.9"}, Answer("x", (), 0.9)),
    ],
)
def test_field_spellings(fields, action):
    assert parse_response(json.dumps(fields)) == ParsedResponse((action,))


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"type": "claim", "key": "a"}, "action 1 (claim, key 'a'): claim requires 'value'"),
        ({"type": "Claim", "key": "a", "value": 1}, "unknown action type"),
        ({"type": ["claim"]}, "unknown action type"),
        ("claim", "must be a JSON object"),
        ({"type": "cite", "document": "d", "quote": "q", "key": "k"}, "requires 'value'"),
        ({"type": "call_tool", "tool": "t", "args": [1]}, "'args' must be an object"),
        ({"type": "call_tool", "tool": "t", "args": "{n"}, "not valid JSON"),
        ({"type": "call_tool", "tool": "t", "args": {"n": 1}, "arguments": {"n": 2}}, "disagree"),
        ({"type": "claim", "key": "a", "value": float("nan")}, "finite"),
        ({"type": "answer", "text": float("inf")}, "finite"),
        ({"type": "call_tool", "tool": "t", "parameters": {"year": 2023}}, "as 'args'"),
        ({"type": "call_tool", "tool": "t", "then": json.loads(CLAIM)}, "actions of its own"),
        ({"type": "answer", "text": True}, "'text' must be a string"),
        ({"type": "answer", "text": "x", "follows_from": [1]}, "list of keys"),
        *(
            ({"type": "answer", "text": "x", "confidence": bad}, "confidence")
            for bad in (90, True, "high", "nan")
        ),
    ],
)
def test_a_bad_action_spares_the_others(fields, message):
    parsed = parse_response(f'{{"actions": [{json.dumps(fields)}, {ANSWER}]}}')
    assert parsed.actions == (Answer("ok"),)
    assert len(parsed.errors) == 1
    assert message in parsed.errors[0]


def test_raw_line_breaks_and_the_deepest_allowed_value():
    assert parse_response('{"type": "answer", "text": "a\nb"}').actions == (Answer("a\nb"),)
    deep = "[" * MAX_NESTING + "]" * MAX_NESTING
    assert extract_json(deep) == json.loads(deep)
    assert extract_json('As [1] says: {"x": 1}') == {"x": 1}


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(values)
def test_the_reader_agrees_with_json_and_python(value):
    for text in (json.dumps(value), json.dumps(value, indent=1, ensure_ascii=False), repr(value)):
        assert repr(read_whole(text)) == repr(value)


@given(
    st.lists(st.sampled_from([*"{}[](),:\"'\\\n#1", "//", "<think>", "</think>", '"actions"', CLAIM, BOTH]))
)
def test_any_text_is_parsed_or_refused(parts):
    try:
        parsed = parse_response("".join(parts))
    except ContractViolation as violation:
        assert violation.errors
    else:
        assert set(parsed.actions) <= set(ACTIONS)


@pytest.mark.parametrize(
    "unit", ["{", '{"a":1,', "['", "[/*", "[[[x", '["a",', "{x} ", "[/*</think>", "[//</think>"]
)
def test_no_stretch_of_a_broken_reply_is_read_twice(unit, monkeypatch):
    text, spans, read_value = unit * 300, [], extract.read_value

    def counted(text, start):
        try:
            return read_value(text, start)
        except extract.Unreadable as fault:
            spans.append(fault.position - start)
            raise

    monkeypatch.setattr(extract, "read_value", counted)
    with pytest.raises(ContractViolation):
        parse_response(text)
    assert sum(spans) <= len(text)


def test_the_schema_and_the_system_prompt_cover_every_action():
    action = CONTRACT_SCHEMA["properties"]["actions"]["items"]
    assert (action["required"], action["additionalProperties"]) == (["type"], False)
    assert all(
        f'"{name}"' in SYSTEM_PROMPT
        for name in [*action["properties"], *action["properties"]["type"]["enum"]]
    )
