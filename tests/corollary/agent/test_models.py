import sys
from types import SimpleNamespace

import pytest

from corollary import AnthropicModel, CallableModel, Model, ModelError, OpenAIModel, ScriptedModel
from corollary.models import Call, resolve_model


def test_scripted_model():
    model = ScriptedModel(["a", {"b": 1}]).add(lambda prompt: [prompt])
    assert isinstance(model, Model)
    assert model.remaining == 3
    assert [model.complete("s", "p") for _ in range(3)] == ["a", '{"b": 1}', '["p"]']
    with pytest.raises(ModelError, match="no responses left"):
        model.complete("s", "p")
    assert (len(model.calls), model.calls[0]) == (3, Call("s", "p", "a"))


def test_callable_model():
    assert CallableModel(lambda system, prompt: system + prompt).complete("a", "b") == "ab"
    with pytest.raises(ModelError, match="dict"):
        CallableModel(lambda system, prompt: {}).complete("a", "b")


@pytest.mark.parametrize(
    ("spec", "kind", "name"),
    [
        ("anthropic:", AnthropicModel, "claude-opus-5-5"),
        ("anthropic:x", AnthropicModel, "x"),
        ("claude-x", AnthropicModel, "claude-x"),
        ("openai:llama3:8b", OpenAIModel, "llama3:8b"),
    ],
)
def test_resolve_model(spec, kind, name):
    model = resolve_model(spec)
    assert (type(model), model.name) == (kind, name)
    assert resolve_model(model) is model


@pytest.mark.parametrize(
    ("spec", "error"), [("gpt", ValueError), ("openai:", ValueError), (print, TypeError)]
)
def test_resolve_model_refuses(spec, error):
    with pytest.raises(error):
        resolve_model(spec)


@pytest.mark.parametrize("library", ["anthropic", "openai"])
def test_a_missing_sdk_is_named(library, monkeypatch):
    monkeypatch.setitem(sys.modules, library, None)
    model = resolve_model(f"{library}:m")
    assert model.request("s", "p")["model"] == "m"
    with pytest.raises(ModelError, match=f"pip install {library}"):
        model.complete("s", "p")


def test_optional_fields_are_left_out():
    bare = AnthropicModel(effort=None, fallbacks=None).request("s", "p")
    assert bare.keys() == {"model", "max_tokens", "system", "messages"}
    assert "betas" not in AnthropicModel(client=type("AnthropicBedrock", (), {})()).request("s", "p")
    assert "response_format" not in OpenAIModel("m", json_mode=False).request("s", "p")
    assert OpenAIModel("m", response_format="mine").request("s", "p")["response_format"] == "mine"


def test_an_async_client_is_explained():
    async def create(**request): ...

    client = SimpleNamespace(chat=SimpleNamespace(completions=SimpleNamespace(create=create)))
    with pytest.raises(ModelError, match="synchronous client"):
        OpenAIModel("m", client=client).complete("s", "p")
