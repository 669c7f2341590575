"""Trying a draft prompt on a past briefing's stored evidence. Nothing is searched, and nothing is stored."""

import asyncio
import datetime as dt
from collections import defaultdict
from contextlib import aclosing
from dataclasses import replace

from briefing.agent.assembly import laid_out
from briefing.agent.findings import Evidence, on_topic
from briefing.agent.memory import unpack
from briefing.agent.subjects import Order
from briefing.agent.writers import Writers
from briefing.documents import Passage
from briefing.errors import BadInput
from briefing.events import Trace
from briefing.llm.model import Model
from briefing.policy import Policy
from briefing.prompt import Prompt
from briefing.result import Briefing
from briefing.saved.prompts import check_prompt, current_prompt
from briefing.service.briefings import get_briefing
from briefing.settings import Settings
from briefing.store import briefings as store
from briefing.store.cache import Cache
from briefing.store.workspace import Workspace
from briefing.users import User
from tools.web.page import Block, Page


def try_prompt(workspace: Workspace, user: User, briefing_id: str, draft: Prompt, template: str) -> list[Briefing]:
    """What the published prompt makes of the evidence, and what the draft does."""
    user.require_admin()
    check_prompt(draft)
    briefing = get_briefing(workspace, user, briefing_id).briefing
    if not briefing or not (packed := store.last_finished(workspace, briefing_id, "evidence")):
        raise BadInput("That briefing has no evidence to try a prompt on.")
    settings, evidence = Settings.load(workspace), unpack(packed)
    cache = Cache(workspace, dt.timedelta(hours=settings.cache_hours), briefing_id)

    async def write(prompt: Prompt) -> Briefing:
        trace, sections = Trace(), prompt.template(template).sections
        topics = [spec.topic for spec in sections if spec.is_custom and spec.topic not in evidence.topics]
        full = replace(
            evidence, topics={**evidence.topics, **{t: on_topic(t, _as_pages(evidence), None) for t in topics}}
        )
        order = Order(briefing.meeting, sections, prompt.offer, Policy.load(workspace).notes_to_model)
        async with aclosing(Model(settings, cache, trace)) as model:
            writers = Writers(model if settings.has_model else None, prompt.system, evidence.day, trace, lambda: None)
            writers.start(order.subjects(full))
            failures = list(dict.fromkeys(await writers.finish()))
        notes = dict.fromkeys(
            (spec.key for spec in sections if spec.is_custom), "The stored evidence has nothing on this."
        )
        content = laid_out(order, full, writers.written, notes)
        return briefing.model_copy(update={**content, "gaps": failures, "usage": trace.usage()})

    async def both() -> list[Briefing]:
        return list(await asyncio.gather(write(current_prompt(workspace)), write(draft)))

    return asyncio.run(both())


def _as_pages(evidence: Evidence) -> list[Page]:
    """The stored public passages, for a section that the briefing did not have."""
    passages = [passage for fact in (*evidence.profile, *evidence.news) for passage in fact.passages]
    passages += [passage for found in evidence.topics.values() for passage in found]
    passages += [passage for _, found in evidence.public().answers for passage in found]
    passages += [passage for person in evidence.public_people for passage in person.passages]
    by_url: dict[str, list[Passage]] = defaultdict(list)
    for passage in dict.fromkeys(passages):
        by_url[passage.url or ""].append(passage)
    return [
        Page(url, found[0].title, published=found[0].date, blocks=tuple(Block(passage.text) for passage in found))
        for url, found in by_url.items()
    ]
