"""The evidence for each part of a briefing, picked by code from all that was found."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from briefing.agent.attached import document_facts, private, private_finding
from briefing.crm.history import History
from briefing.crm.lookup import is_attendee
from briefing.documents import Fact, Passage
from briefing.evidence.news import news_facts
from briefing.evidence.people import Finding, Known, assess
from briefing.evidence.profile import company_facts
from briefing.evidence.retrieval import best_passages
from briefing.research.asks import MAX_ASKS, Ask
from briefing.research.target import Settled, Target
from briefing.text.companies import Company
from briefing.text.names import Attendee, same_person
from tools.web.page import Page

ASK_PASSAGES, TOPIC_PASSAGES = 4, 6
Pointed = Mapping[Attendee, Sequence[tuple[Passage, str]]]


@dataclass(frozen=True)
class Ours:
    """What we hold on the account, and what our own connections said."""

    history: History | None = None
    documents: Sequence[Page] = ()
    notes: Sequence[Fact] = ()
    """What the rep wrote after earlier meetings, newest first."""
    systems: Sequence[Passage] = ()


@dataclass(frozen=True)
class Evidence:
    """All that writing needs. It is stored with the briefing."""

    company: Company
    day: dt.date
    history: History | None = None
    people: Sequence[Finding] = ()
    """In the order of the attendees. Empty until the web has answered."""
    public_people: Sequence[Finding] = ()
    """The same, by the web alone."""
    profile: Sequence[Fact] = ()
    news: Sequence[Fact] = ()
    answers: Sequence[tuple[Ask, Sequence[Passage]]] = ()
    topics: Mapping[str, Sequence[Passage]] = field(default_factory=dict)
    """For the admin's own sections."""
    attached: Sequence[Fact] = ()
    notes: Sequence[Fact] = ()
    systems: Sequence[Passage] = ()

    @property
    def is_empty(self) -> bool:
        known_people = any(person.status in ("confirmed", "left") for person in self.people)
        return not (self.history or self.notes or self.profile or self.news or known_people)

    def public(self) -> "Evidence":
        """As if we had no CRM, documents, notes or connections."""
        answers = [(ask, [passage for passage in found if not passage.private]) for ask, found in self.answers]
        return replace(
            self, history=None, people=self.public_people, answers=answers, attached=(), notes=(), systems=()
        )


def seen_in_public(person: Finding) -> bool:
    return person.status in ("confirmed", "left") and any(not passage.private for passage in person.proof)


def weigh(
    target: Target, found: Settled, ours: Ours, pointed: Pointed, topics: Sequence[str], today: dt.date
) -> Evidence:
    company, pages, hits = found.company, found.pages, found.hits

    def person(attendee: Attendee) -> tuple[Finding, Finding]:
        known, spans = _known(attendee, target, ours.history), pointed.get(attendee, ())
        by_web = Known(rejected_urls=known.rejected_urls)
        public = assess(attendee, company, pages, hits, by_web, today, spans)
        if known == by_web and not ours.documents:
            return public, public
        return private_finding(assess(attendee, company, [*pages, *ours.documents], hits, known, today, spans)), public

    def answer(ask: Ask) -> list[Passage]:
        attached = private(best_passages(ask.text, ours.documents, 2))
        return [*attached, *best_passages(ask.text, pages, ASK_PASSAGES, company)]

    people = list(map(person, target.attendees))
    return Evidence(
        company,
        today,
        ours.history,
        people=[finding for finding, _ in people],
        public_people=[finding for _, finding in people],
        profile=company_facts(company, pages, hits, today),
        news=news_facts(company, pages, hits, today),
        answers=[(ask, answer(ask) if ask.keywords else []) for ask in target.asks[:MAX_ASKS]],
        topics={topic: on_topic(topic, pages, company) for topic in topics},
        attached=document_facts(company, ours.documents, target.goal, today),
        notes=ours.notes,
        systems=ours.systems,
    )


def on_topic(topic: str, pages: Sequence[Page], company: Company | None) -> list[Passage]:
    """An instruction lists several things, and a passage on any one of them will do."""
    parts = (part for part in re.split(r"[.,;:?]| and | or ", topic)[:12] if part.strip())
    found = (passage for part in parts for passage in best_passages(part, pages, 3, company))
    return list(dict.fromkeys(found))[:TOPIC_PASSAGES]


def _known(attendee: Attendee, target: Target, history: History | None) -> Known:
    corrections = [one for one in target.corrections if one.person and same_person(one.person, attendee.name)]
    rejections = [one.wrong_urls for one in corrections if one.kind == "not_person"]
    contacts = history.contacts if history and () not in rejections else []
    fitting = [entry for entry in contacts if is_attendee(attendee, entry[0].name, entry[0].email)]
    by_address = [entry for entry in fitting if attendee.email and entry[0].email.lower() == attendee.email]
    fitting = by_address or fitting
    # "J. Okoro" may fit both Jane and John. Two records of one person are no such doubt.
    one_person = all(same_person(entry[0].name, fitting[0][0].name) for entry in fitting[1:])
    contact, passage = fitting[0] if fitting and one_person else (None, None)
    return Known(
        contact=contact,
        contact_passage=passage,
        title=next((one.title for one in corrections if one.kind == "title"), ""),
        rejected_urls=frozenset(url for urls in rejections for url in urls),
    )
