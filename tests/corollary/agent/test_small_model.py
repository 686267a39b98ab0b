"""The shapes of reply that HuggingFaceTB/SmolLM2-360M-Instruct gave to this system prompt."""

import pytest

from tests.corollary.agent.script import agent_with

CALL = '{"type": "call_tool", "tool": "price", "args": {"product": "valve"}}'


def price(product: str):
    return 42.5


def first_step(response):
    agent = agent_with(response, tools=[price])
    return agent.kb, agent.run("What is the price of a valve?", max_steps=1).steps[0]


@pytest.mark.parametrize("response", [CALL, f'{{"actions": [{CALL}], "follows_from": ["KEY"]}}]'])
def test_a_bare_action_or_a_stray_field_and_bracket_is_read(response):
    kb, step = first_step(response)
    assert (kb.value("price:valve"), step.rejected) == (42.5, ())


@pytest.mark.parametrize(
    ("response", "words"),
    [
        pytest.param("The price of a valve is 42.5.", "even an answer must be an action", id="prose"),
        pytest.param(
            'The response is not valid JSON at line 1, column 1: expected {"actions": [...]}',
            "not valid JSON",
            id="the feedback, echoed",
        ),
        pytest.param(
            '{"type": "call_tool", "tool": "NAME", "args": {"PARAMETER": "VALUE"}, "key": "KEY"}',
            "unknown tool 'NAME'",
            id="the template, copied",
        ),
        pytest.param(
            f'{{"actions": [{CALL}, {CALL}, {CALL}, {{"type": "call_tool", "',
            "cut off",
            id="one action, repeated up to the token limit",
        ),
    ],
)
def test_the_rest_is_rejected_with_a_reason(response, words):
    kb, step = first_step(response)
    assert (len(kb), step.accepted) == (0, ())
    assert words in step.rejected[0]
