"""Trying the search key and the model. Each test says what worked, or raises the reason why not.

Given no `settings`, a test tries those in force.
"""

import asyncio
import datetime as dt
from collections.abc import Mapping
from contextlib import aclosing

from briefing.errors import BadInput
from briefing.llm.model import Model
from briefing.llm.trial import Trial, run_trial
from briefing.service.usage import counted_trial
from briefing.settings import Settings
from briefing.store.cache import Cache
from briefing.store.workspace import Workspace
from briefing.text import counted
from briefing.users import User
from tools.search.serper import Serper
from tools.web.fetch import Fetcher

_TOOL_USE = {
    "native": "It calls tools natively.",
    "prompted": "It has no native tool calls, so it is asked for JSON in the prompt, which worked.",
    "none": "It did not call the test tool: it can write briefings, but may look up little on its own.",
}


def try_search(workspace: Workspace, user: User, settings: Settings | None = None) -> str:
    user.require_admin()
    settings = settings or Settings.load(workspace)
    if not settings.search_key:
        raise BadInput("Enter a Serper key first.")

    async def search() -> int:
        async with aclosing(Fetcher(settings.page_seconds, settings.contact)) as fetcher:
            return len(await Serper(fetcher, settings.search_key).search("weather", False, workspace.today()))

    with counted_trial(workspace, user) as trace, trace.call("search", "Test") as call:
        found, call.credits = asyncio.run(search()), 1
    return f"The key works: a test search gave {counted(found, 'result')}."


def save_search(workspace: Workspace, user: User, changes: Mapping[str, str]) -> str:
    return Settings.save_if_working(workspace, user, changes, try_search)


def save_model(workspace: Workspace, user: User, changes: Mapping[str, str]) -> str:
    """Left empty, address and name would mean OpenAI's, and another server's key would be sent there."""
    user.require_admin()
    chosen = Settings.load(workspace).model_dump() | dict(changes)
    if chosen["model_preset"] not in ("", "openai"):
        for name, what in (("model_url", "the server's address"), ("model", "the name of the model or deployment")):
            if not chosen[name].strip():
                raise BadInput(f"Enter {what}.")
    return Settings.save_if_working(workspace, user, changes, try_model)


def try_model(workspace: Workspace, user: User, settings: Settings | None = None) -> str:
    user.require_admin()
    settings = settings or Settings.load(workspace)
    if not settings.has_model:
        raise BadInput("Enter a key, or the address of a model server, first.")

    async def run(model: Model) -> Trial:
        async with aclosing(model):
            return await run_trial(model, settings)

    with counted_trial(workspace, user) as trace:
        model = Model(settings, Cache(workspace, dt.timedelta(0)), trace)
        trial = asyncio.run(run(model))
    said = f"{settings.model} answered in {trial.seconds:.1f} seconds. {_TOOL_USE[trial.tools]}"
    if model.abilities.window or settings.model_window:
        return f"{said} Its context window is {model.window:,} tokens."
    if settings.preset.window_at:
        return f"{said} The server did not tell its context window, so {model.window:,} tokens are assumed."
    return said
