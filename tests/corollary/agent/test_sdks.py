"""The real SDKs against a loopback server."""

import json
import typing

import pydantic
import pytest
import typing_extensions

from corollary import Agent, AnthropicModel, ModelError, ModelRefusalError, OpenAIModel, Usage
from corollary.contract import CONTRACT_SCHEMA, SYSTEM_PROMPT
from tests.corollary.agent.loopback import HANG, completion, message, serving
from tests.corollary.agent.script import answer, call, claim, reply

anthropic = pytest.importorskip("anthropic")
openai = pytest.importorskip("openai")
WIRE = {"anthropic": message, "openai": completion}
REFUSAL = {"type": "refusal", "explanation": "No."}


@pytest.fixture
def server():
    with serving() as server:
        yield server


def connect(provider, server, timeout=10, **options):
    settings = {"base_url": server.url, "api_key": "test", "max_retries": 1, "timeout": timeout}
    if provider == "anthropic":
        return AnthropicModel(client=anthropic.Anthropic(**settings), **options)
    return OpenAIModel("m", client=openai.OpenAI(**settings), **options)


def price() -> int:
    return 10


@pytest.mark.parametrize("provider", WIRE)
def test_a_run_and_a_repair_through_a_rate_limit(provider, server):
    wire = WIRE[provider]
    server.replies += [
        429,
        wire(reply(call("price"))),
        wire(reply(claim("total", formula="{price} * 2"), answer("20"))),
        wire(reply(claim("total", formula="{price} * 2"))),
        wire(reply(claim("answer", "22"))),
    ]
    agent = Agent(connect(provider, server), tools=[price])
    report = agent.run("Total?")
    assert (report.answer, report.verify().ok) == ("20", True)
    agent.kb.assert_("price", 11, supersede=True)
    assert agent.repair().settled
    assert (report.answer, agent.kb.value("total"), report.verify().ok) == ("22", 22, True)


@pytest.mark.parametrize(
    ("provider", "replies", "error", "words"),
    [
        ("anthropic", [message("", "refusal", stop_details=REFUSAL)], ModelRefusalError, "No."),
        ("anthropic", [message(reply(answer()), "max_tokens")], ModelError, "truncated"),
        ("anthropic", [message(reply(answer()), "model_context_window_exceeded")], ModelError, "truncated"),
        ("anthropic", [message(reply(answer()), "schema_enforcement_failed")], ModelError, "schema"),
        ("anthropic", [message("")], ModelError, "empty"),
        ("openai", [completion(None, refusal="No.")], ModelRefusalError, "No."),
        ("openai", [completion("", "content_filter")], ModelRefusalError, "content filter"),
        ("openai", [completion(reply(answer()), "length")], ModelError, "truncated"),
        ("openai", [completion(None)], ModelError, "empty"),
        ("openai", [completion("") | {"choices": []}], ModelError, "no choices"),
        *((provider, [500, 500], ModelError, "InternalServerError") for provider in WIRE),
        *((provider, [HANG, HANG], ModelError, "APITimeoutError") for provider in WIRE),
        *((provider, ["a proxy's page"], ModelError, "failed") for provider in WIRE),
    ],
)
def test_a_failure_ends_the_run_and_loses_nothing(provider, replies, error, words, server):
    server.replies += [WIRE[provider](reply(call("price"))), *replies]
    agent = Agent(connect(provider, server), tools=[price])
    if HANG in replies:
        agent.on_step = lambda step: setattr(agent, "model", connect(provider, server, timeout=0.05))
    report = agent.run("Total?")
    assert type(report.error) is error
    assert words in str(report.error)
    assert (report.completed, report.steps[-1].response, agent.kb.value("price")) == (False, "", 10)


def check_fields(data, params):
    """Validate a request against the SDK's TypedDict, which must know every field."""
    hints = typing_extensions.get_type_hints(params)
    assert data.keys() <= hints.keys()
    for name in data.keys() - {"messages", "fallbacks"}:  # pydantic does not look inside an Iterable
        assert pydantic.TypeAdapter(hints[name]).validate_python(data[name]) == data[name]


@pytest.mark.parametrize("fallbacks", ["default", None])
def test_anthropic_fields_match_the_sdk(fallbacks, server):
    types = anthropic.types.beta if fallbacks else anthropic.types
    model = connect("anthropic", server, structured=True, fallbacks=fallbacks)
    server.replies.append(message("hello there"))
    assert model.complete(SYSTEM_PROMPT, "p") == "hello there"
    anthropic.types.Message.model_validate(message("hello there"))
    request = model.request(SYSTEM_PROMPT, "p")
    check_fields(request, types.message_create_params.MessageCreateParamsBase)
    [(path, headers, body)] = server.requests
    betas = request.pop("betas", [None])
    assert (body, [headers["anthropic-beta"]]) == (request, betas)
    assert path.partition("?")[0] == "/v1/messages"
    assert body["messages"] == [{"role": "user", "content": "p"}]
    if fallbacks:
        assert typing.Literal[body["fallbacks"]] in typing.get_args(types.BetaFallbacksParam)
        assert betas[0] in typing.get_args(typing.get_args(anthropic.types.AnthropicBetaParam)[1])


def test_the_schema_is_one_that_anthropic_takes_as_it_is():
    transformed = anthropic.transform_schema(CONTRACT_SCHEMA)
    transformed["properties"]["actions"]["items"]["properties"]["type"]["type"] = "string"
    assert transformed == CONTRACT_SCHEMA


def test_openai_fields_match_the_sdk(server):
    model = connect("openai", server, temperature=0)
    server.replies.append(completion("hello"))
    assert model.complete(SYSTEM_PROMPT, "p") == "hello"
    openai.types.chat.ChatCompletion.model_validate(completion("hello"))
    [(path, _, body)] = server.requests
    check_fields(body, openai.types.chat.completion_create_params.CompletionCreateParamsBase)
    assert (path, body) == ("/chat/completions", model.request(SYSTEM_PROMPT, "p"))
    assert [said["role"] for said in body["messages"]] == ["system", "user"]
    assert "JSON" in SYSTEM_PROMPT  # JSON mode needs the messages to ask for it


FILTERED = {"error": {"code": "content_filter", "message": "The prompt was filtered."}}


@pytest.mark.parametrize(
    ("sent", "error", "words"),
    [
        ({"error": {"message": "The provider is overloaded", "code": 502}}, ModelError, "is overloaded"),
        ((400, FILTERED), ModelRefusalError, "prompt was filtered"),
        ((404, {"error": {"message": "model 'm' not found"}}), ModelError, "model 'm' not found"),
        (completion('{"actions": [{"type": "ans', "error"), ModelError, "broke off"),
        (completion('{"actions": [{"type": "ans', "abort"), ModelError, "broke off"),
    ],
)
def test_a_failure_has_the_servers_own_words(sent, error, words, server):
    server.replies.append(sent)
    failure = Agent(connect("openai", server)).run("?").error
    assert type(failure) is error and words in str(failure)


def test_content_as_a_list_of_chunks(server):
    sent = completion(None)
    draft = {"type": "thinking", "thinking": [{"type": "text", "text": json.dumps(answer("40"))}]}
    sent["choices"][0]["message"]["content"] = [draft, {"type": "text", "text": json.dumps(answer("60"))}]
    server.replies.append(sent)
    assert Agent(connect("openai", server)).run("?").answer == "60"


def test_the_turns_schema_is_sent_in_the_form_that_the_server_takes(server):
    refusal = {"error": {"message": "response_format.type: Input should be 'text' or 'json_object'"}}
    server.replies += [(400, refusal), completion(reply(call("price"))), completion(reply(answer("10")))]
    assert Agent(connect("openai", server), tools=[price]).run("?").answer == "10"
    first, second, third = (body["response_format"] for _, _, body in server.requests)
    assert first["json_schema"]["schema"] == second["schema"] != third["schema"]
    assert third["type"] == "json_object"


def test_tokens_are_counted_for_each_step_the_run_and_the_agent(server):
    used = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
    replies = [completion(reply(call("price"))), completion(reply(answer())), completion("{", "length")]
    server.replies += [sent | {"usage": used} for sent in replies]
    agent = Agent(connect("openai", server), tools=[price])
    report = agent.run("?")
    assert (report.steps[0].usage, report.usage) == (Usage(100, 7, 60), Usage(200, 14, 120))
    assert agent.run("?").usage.total_tokens == 107 and agent.usage.total_tokens == 321


def test_claude_is_asked_to_cache_the_tools_and_documents(server):
    server.replies += [message(reply(answer()))] * 2
    agent = Agent(
        connect("anthropic", server, structured=True), tools=[price], documents={"d": "Text. " * 900}
    )
    agent.run("One?"), agent.run("Two?")
    first, second = (body["messages"][0]["content"] for _, _, body in server.requests)
    assert first[0] == second[0] and first[0]["cache_control"] and "Text." in first[0]["text"]
    assert '"price"' in json.dumps(server.requests[0][2]["output_config"]["format"]["schema"])


def test_effort_and_fallbacks_are_left_out_where_they_are_refused(server):
    class Own(anthropic.AnthropicBedrock):
        pass

    for spec in ("claude-haiku-4-5", "claude-opus-5-5?effort=none"):
        assert "output_config" not in Agent(spec).model.request("s", "p")
    for kind in (Own, anthropic.AnthropicAWS):
        assert "fallbacks" not in AnthropicModel(client=object.__new__(kind)).request("s", "p")
    refusal = {"error": {"message": "This model does not support the effort parameter."}}
    server.replies += [(400, refusal), message(reply(answer()))]
    assert Agent(connect("anthropic", server)).run("?").completed
    assert ["output_config" in body for _, _, body in server.requests] == [True, False]
