"""What holds on every wire format."""

import asyncio

import pytest

from briefing.llm.messages import ModelBusy, ModelError, ModelRefused, Reply, ToolCall, ToolOutput
from tests.fakes import server
from tests.fakes.model import MODEL_KEY, call, model_error
from tests.llm.talking import SYSTEM, WEATHER, ask, converse, forecaster, in_turn, use_wire, with_model
from tests.world import bullets


@pytest.fixture(params=["responses", "chat", "converse", "prompted"], autouse=True)
def wire(request, world, monkeypatch):
    monkeypatch.setattr("briefing.llm.model.RETRY_WAITS", (0, 0))
    use_wire(world, request.param)
    return request.param


def test_two_tools_are_called_in_one_turn_and_answered_from(world, wire):
    world.model.mind = forecaster
    _, calling, *results, answer = converse(world)
    assert [c.replayable for c in calling.calls] == [{"city": "Leeds"}, {"city": "Köln"}]
    assert len({result.call.id for result in results}) == 2
    assert answer.text == "Leeds: 7 °C and Köln: 7 °C"
    assert answer.tokens_in > calling.tokens_in > answer.tokens_out > 0
    assert all(asked.system.startswith(SYSTEM) and asked.tools == ["get_weather"] for asked in world.model.asked)
    assert world.model.requests[-1].path.endswith(wire if wire in ("responses", "converse") else "chat/completions")
    assert MODEL_KEY not in str([request.body for request in world.model.requests])


def test_wrong_arguments_go_back_to_the_model_to_repair(world):
    world.model.mind = in_turn([call("get_weather", town="Hull")], [call("get_weather", city="Hull")], "Cold.")
    assert converse(world)[-1].text == "Cold."
    refusal, result = world.model.asked[-1].outputs
    assert "city: Field required" in refusal
    assert result == "Hull: 7 °C"


@pytest.mark.parametrize("tools", [[WEATHER], []])
def test_a_conversation_from_another_server_goes_on_with_or_without_tools(world, tools):
    broken = ToolCall("call_1", "get_weather", '{"city": ')
    earlier = ["Weather?", Reply("", (broken,)), ToolOutput(broken, "It is foggy"), "And so?"]
    world.model.mind = lambda asked: "Drive slowly."
    assert ask(world, *earlier, tools=tools).text == "Drive slowly."
    assert all(text in str(world.model.asked[0].body) for text in ("get_weather", "It is foggy", "And so?"))


def test_a_whole_briefing_is_written(world):
    world.model.mind = lambda asked: "\n".join(f"- {text} [{id_}]" for id_, text in asked.passages.items()) or "Done"
    world.model.judge = lambda line, passages: True
    briefing = world.brief("Ann Lee")
    assert briefing.usage.model_calls > 1
    assert any("tunnel kilns" in bullet.text for bullet in bullets(briefing))
    assert not [gap for gap in briefing.gaps if "model" in gap]


def test_a_wrong_key_stops_all_later_calls(world):
    world.set(OPENAI_API_KEY="mistyped", BRIEFING_MODEL_CONCURRENCY=1)

    async def three(model):
        return await asyncio.gather(*(model.ask("Test", SYSTEM, [word]) for word in "abc"), return_exceptions=True)

    assert all(isinstance(e, ModelRefused) and "refused the key" in str(e) for e in with_model(world, three))
    assert len(world.model.requests) == 1


def test_a_failure_is_tried_three_times_and_never_cached_but_an_answer_is(world):
    world.model.mind = in_turn(model_error(503), model_error(429), model_error(500), "Here.")
    with pytest.raises(ModelBusy, match="down or overloaded"):
        ask(world)
    assert ask(world).text == ask(world).text == "Here."
    assert len(world.model.asked) == 4


def test_a_silent_server_is_given_up_and_not_asked_again(world):
    world.set(BRIEFING_MODEL_SECONDS=0.05)
    world.model.mind = lambda asked: world.model.pause(60) or "Late."

    async def twice(model):
        for word in "ab":
            with pytest.raises(ModelError, match=r"no answer in 0\.05 seconds"):
                await model.ask("Test", SYSTEM, [word])

    with_model(world, twice)
    assert len(world.model.requests) <= 1


def test_rubbish_is_an_error_and_no_answer(world):
    odd_call = {"choices": [{"message": {"tool_calls": [{"function": {"name": 7}}]}}], "output": [7]}
    for rubbish in ("<html>Sign in</html>", b"\xff\x00", b"", [], {"choices": []}, odd_call, "[" * 100_000):
        world.model.mind = in_turn(server.Reply(rubbish))
        with pytest.raises(ModelError, match="could not be read"):
            ask(world)


def test_a_reply_that_was_cut_off_keeps_its_whole_lines_only(world, wire):
    def cut_off(text):
        said = {"type": "message", "content": [{"type": "output_text", "text": text}]}
        bodies = {
            "responses": {"status": "incomplete", "output": [said]},
            "converse": {"stopReason": "max_tokens", "output": {"message": {"content": [{"text": text}]}}},
        }
        return server.Reply(bodies.get(wire, {"choices": [{"finish_reason": "length", "message": {"content": text}}]}))

    world.model.mind = in_turn(cut_off("- They sell kilns.\n- They will buy"), *[cut_off("- They will buy")] * 2)
    assert ask(world, "One").text == "- They sell kilns."
    with pytest.raises(ModelError, match="reply was empty"):
        ask(world, "Two")
