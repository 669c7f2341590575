"""Asking the fake model server through the real `Model`."""

import asyncio
import datetime as dt
from contextlib import aclosing

from briefing.events import Trace
from briefing.llm.model import Model
from briefing.research.loop import Budget, run_loop
from briefing.research.toolbox import as_tool
from briefing.settings import Settings
from briefing.store.cache import Cache
from tests.fakes.model import call

SYSTEM = "You help a sales rep."
BEDROCK = "bedrock-runtime.eu-west-2.amazonaws.com"


async def get_weather(city: str) -> str:
    """The weather in a city."""
    return f"{city}: 7 °C"


WEATHER = as_tool(get_weather)


def forecaster(asked):
    return " and ".join(asked.outputs) or [call("get_weather", city="Leeds"), call("get_weather", city="Köln")]


def in_turn(*replies):
    """A mind that gives these replies, and then the last one for ever."""
    left = list(replies)
    return lambda asked: left.pop(0) if len(left) > 1 else left[0]


def use_wire(world, wire):
    world.use_model()
    world.set(BRIEFING_MODEL_PRESET={"responses": "openai", "converse": "bedrock"}.get(wire))
    world.model.native_tools = wire != "prompted"


def open_model(world, trace=None):
    cache = Cache(world.workspace, dt.timedelta(hours=1))
    return Model(Settings.load(world.workspace), cache, trace or Trace())


def with_model(world, work, trace=None):
    async def run():
        async with aclosing(open_model(world, trace)) as model:
            return await work(model)

    return asyncio.run(run())


def ask(world, *messages, tools=(), trace=None):
    specs = [tool.spec for tool in tools]
    return with_model(world, lambda model: model.ask("Test", SYSTEM, messages or ["Hello"], specs), trace)


def converse(world, question="What is the weather?"):
    """All messages of an agent loop that has the weather tool."""
    messages = [question]
    assert not with_model(world, lambda model: run_loop(model, SYSTEM, messages, [WEATHER], Budget(60, 100_000)))
    return messages
