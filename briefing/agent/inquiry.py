"""The model's own part in research: looking for what is missing, and pointing at titles that code could not read."""

import asyncio
import datetime as dt
from collections.abc import Iterator, Sequence
from contextlib import suppress

from briefing.agent.bullets import Ledger
from briefing.agent.findings import Evidence, Pointed, seen_in_public
from briefing.agent.subjects import GOAL_CHARACTERS
from briefing.documents import Passage
from briefing.evidence.people import Finding
from briefing.llm.messages import ModelError
from briefing.llm.model import Model
from briefing.prompt import fill
from briefing.text import shorten, spell_date
from briefing.text.names import Attendee

UNSURE_PASSAGES = 4


def research_request(public: Evidence, goal: str, today: dt.date) -> str:
    """What is known and what is missing. The model that reads it has tools, so it is made from public evidence."""
    company = public.company
    known = [
        *(f"{person.name}'s role" for person in public.people if seen_in_public(person)),
        *(shorten(fact.text, 120) for fact in (*public.profile[:2], *public.news[:2])),
        *([f"The rep's goal: {shorten(goal, GOAL_CHARACTERS)}"] if goal else []),
    ]
    return fill(
        "research",
        today=spell_date(today),
        company=f"{company.name} ({company.domains[0]})" if company.domains else company.name,
        known=_listed(known),
        missing=_listed(list(_missing(public))),
    )


def _missing(public: Evidence) -> Iterator[str]:
    for person in public.people:
        if not seen_in_public(person):
            yield f"{person.name}: job title at this company"
        elif not person.background:
            yield f"{person.name}: background"
    if len(public.profile) < 3:
        yield "what the company sells, to whom, and its size"
    if not public.news:
        yield "news of the last twelve months"
    yield from (f"the rep's ask: {ask.text}" for ask, passages in public.answers if ask.keywords and not passages)
    yield from (shorten(topic, 300) for topic, passages in public.topics.items() if len(passages) < 2)


def _listed(lines: Sequence[str]) -> str:
    return "\n".join(f"- {line}" for line in lines) or "- nothing"


async def point_at_titles(model: Model, system: str, attendees: Sequence[Attendee], evidence: Evidence) -> Pointed:
    """Spans that the model takes for an uncertain attendee's title. They count only once code has confirmed them."""

    async def point(person: Finding) -> list[tuple[Passage, str]]:
        ledger = Ledger()
        shown = ledger.show([passage for passage in person.unsure if not passage.private][:UNSURE_PASSAGES])
        if person.status == "uncertain" and shown:
            prompt = fill("title", name=person.name, company=evidence.company.name, passages=shown)
            with suppress(ModelError):  # the attendee stays uncertain, and the writers report what is wrong
                reply = await model.ask(f"Find the title of {person.name}", system, [prompt])
                return [(passage, span) for span, cited in ledger.read(reply.text) for passage in cited]
        return []

    found = await asyncio.gather(*map(point, evidence.people))
    return {attendee: spans for attendee, spans in zip(attendees, found, strict=True) if spans}
