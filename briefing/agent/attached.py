"""What the rep's attached documents add to a briefing. They are read like pages, but stay private."""

import datetime as dt
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from briefing.documents import Fact, Passage
from briefing.evidence.people import Finding
from briefing.evidence.profile import company_facts
from briefing.evidence.retrieval import best_passages
from briefing.resources import data_table
from briefing.saved.documents import DOCUMENT_DOMAIN
from briefing.text.companies import Company
from briefing.text.sensitive import is_instruction, is_personal
from briefing.text.sentences import sentences
from tools.web.page import Page

MOST_FACTS = 10
_SENTENCE_CHARACTERS = range(40, 400)


def private(passages: Iterable[Passage]) -> tuple[Passage, ...]:
    """Those that came from a document lose their address, and say where they are from."""
    attached = f"https://{DOCUMENT_DOMAIN}/"
    return tuple(replace(p, url=None, origin="document") if (p.url or "").startswith(attached) else p for p in passages)


def _private_fact(fact: Fact) -> Fact:
    return replace(fact, passages=private(fact.passages))


def private_finding(person: Finding) -> Finding:
    return replace(
        person,
        proof=private(person.proof),
        passages=private(person.passages),
        unsure=private(person.unsure),
        ruled_out=private(person.ruled_out),
        background=tuple(map(_private_fact, person.background)),
        alert=person.alert and _private_fact(person.alert),
    )


def document_facts(company: Company, documents: Sequence[Page], goal: str, today: dt.date) -> list[Fact]:
    """What bears on the goal and on a sale, then what describes the company, then how each document opens."""
    if not documents:
        return []
    questions = [goal, *data_table("vocabulary/asks.toml")["in_documents"]]
    passages = [passage for question in questions if question for passage in best_passages(question, documents, 1)]
    described = company_facts(replace(company, domains=(DOCUMENT_DOMAIN,)), documents, [], today)
    passages += [passage for fact in described for passage in fact.passages]
    passages += [passage for document in documents for passage in _opening(document)]
    distinct = {passage.text: passage for passage in private(passages)}
    return [Fact(text, (passage,)) for text, passage in distinct.items()][:MOST_FACTS]


def _opening(document: Page) -> list[Passage]:
    texts = (text for block in document.blocks[:50] if not block.aside for text in sentences(block.text))
    fit = (t for t in texts if len(t) in _SENTENCE_CHARACTERS and not is_instruction(t) and not is_personal(t))
    return [Passage(text, document.url, document.title, document.published) for text in islice(fit, 2)]
