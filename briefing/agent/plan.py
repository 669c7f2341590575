"""The plan for the call that code drafts, for when no model writes one."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice, product
from string import Template

from briefing.agent.citations import as_source
from briefing.agent.findings import Evidence
from briefing.crm.history import History
from briefing.documents import Fact, Passage
from briefing.evidence.wording import is_unfit
from briefing.resources import data_table
from briefing.text import overlap, shorten
from briefing.text.sentences import sentences
from briefing.text.terms import terms

QUESTIONS = 4
_QUOTED, _OFFER_SENTENCES = 90, 20
_AIM = re.compile(r"(?:(?!\b(?:no|not|never|that|who|which)\b).){1,60}? (?:aims?|plans|intends?) to (.{15,})", re.I)
_SITE_NAME = re.compile(r" [|–—-] ")


def draft_plan(evidence: Evidence, offer: str = "") -> list[Fact]:
    """`offer` is what we sell."""
    if not (questions := list(islice(_questions(evidence), QUESTIONS))):
        return []
    return [*questions, *_talking_point(evidence, offer), _next_step(evidence, questions[-1].passages)]


def _line(name: str, passages: Sequence[Passage], /, **values: str) -> Fact:
    short = {key: shorten(value, _QUOTED).rstrip(".") for key, value in values.items()}
    return Fact(Template(data_table("prompts/plan.toml")[name]).substitute(short), tuple(passages[:2]))


def _questions(evidence: Evidence) -> Iterator[Fact]:
    """The most pressing first."""
    for person in evidence.people:
        if person.status == "left":
            yield _line("left", person.proof, name=person.name)
        elif person.alert and person.title:
            yield _line("changed", person.alert.passages, name=person.name, title=person.title)
    if evidence.history:
        yield from islice(_risks(evidence.history), 2)
    for story in evidence.news[:1]:
        yield _line("news", story.passages, story=_headline(story))
    for aim in _aims(evidence)[:1]:
        yield _line("aim", aim.passages, aim=aim.text)
    for person in [person for person in evidence.people if person.title and not person.alert][:1]:
        yield _line("priorities", person.proof, name=person.name, title=person.title)
    for fact in evidence.profile[:1]:
        yield _line("buying", fact.passages, company=evidence.company.name)


def _risks(history: History) -> Iterator[Fact]:
    proof = {fact.label: fact.passages for fact in (*history.glance, *history.risks, *history.facts)}
    lost = next((deal for deal in history.deals if deal.status == "lost"), None)
    if history.overdue_task:
        yield _line("overdue", proof["Overdue"][:1], task=history.overdue_task)
    if lost and lost.lost_reason:
        yield _line("lost", proof["Lost"], reason=lost.lost_reason)
    if "Only one contact" in proof:
        yield _line("one_contact", proof["Only one contact"], deal=history.deals[0].name)
    if "Gone quiet" in proof:
        yield _line("quiet", proof["Gone quiet"])


def _headline(story: Fact) -> str:
    """The page's title where that only says the story in fewer words, else the story's own."""
    title = _SITE_NAME.split(as_source(story.passages[0]).title)[0]
    same_figures = {*re.findall(r"\d+", title)} <= {*re.findall(r"\d+", story.text)}
    alike = len(title.split()) > 4 and same_figures and overlap(title, story.text) >= 0.7
    return title if alike and not is_unfit(title) else story.text


def _aims(evidence: Evidence) -> list[Fact]:
    """What the company says that it means to do. An old aim carries a date, and may be long met."""
    return [
        Fact(aim[1], fact.passages) for fact in evidence.profile if not fact.date and (aim := _AIM.match(fact.text))
    ]


def _talking_point(evidence: Evidence, offer: str) -> Iterator[Fact]:
    """The sentence of what we sell and the aim or story that share the most words, if any do."""
    needs = [*_aims(evidence), *(Fact(_headline(story), story.passages) for story in evidence.news)]
    ours = [sentence for line in offer.splitlines() for sentence in sentences(line.lstrip("-*• "))][:_OFFER_SENTENCES]

    def shared(pair: tuple[str, Fact]) -> int:
        return len(terms(pair[0]) & terms(pair[1].passages[0].text) - terms(evidence.company.name))

    if (best := max(product(ours, needs), key=shared, default=None)) and shared(best):
        yield _line("offer", best[1].passages, offer=best[0], need=best[1].text)


def _next_step(evidence: Evidence, otherwise: Sequence[Passage]) -> Fact:
    history = evidence.history
    if not history or not history.deals or (deal := history.deals[0]).status != "open":
        return _line("follow_up", otherwise)
    if deal.close_date and deal.close_date < evidence.day:
        return _line("late", history.passages[:1], deal=deal.name)
    if deal.next_step:
        return _line("next_step", history.passages[:1], step=deal.next_step)
    return _line("close", history.passages[:1], deal=deal.name)
