"""What is different since the last briefing on this account. It compares evidence, so rewording is no change."""

import datetime as dt
from collections.abc import Iterator
from dataclasses import dataclass

from briefing.crm import wording
from briefing.crm.history import History
from briefing.documents import Document, Fact
from briefing.research.evidence import Evidence
from briefing.text import joined, overlap, shorten, spell_date
from briefing.text.names import same_person
from briefing.text.titles import same_title
from tools.crm.records import Deal

MOST_OF_A_KIND = 4
SAME_STORY_OVERLAP = 0.7
DATE_SLACK = dt.timedelta(days=7)
"""A search dates a story roughly ("2 weeks ago"), and finds it some days late."""


@dataclass(frozen=True)
class Changes:
    since: dt.date
    facts: tuple[Fact, ...]
    stories: frozenset[str]
    """The addresses of the stories that are new."""


def changes_between(old: Evidence, new: Evidence) -> Changes:
    facts = list(_people(old, new))
    if old.history and new.history:
        facts += list(_deals(old.history, new.history, new.company.name))[:MOST_OF_A_KIND]
        facts += list(_contacts(old.history, new))[:MOST_OF_A_KIND]
    known = [document for document in old.documents if document.url and document.date]
    fresh = (one for one in new.documents if one.url and one.date and one.date >= old.day - DATE_SLACK)
    stories = (story for story in fresh if not any(_same_story(story, other) for other in known))
    return Changes(old.day, tuple(facts), frozenset(story.url or "" for story in stories))


def _people(old: Evidence, new: Evidence) -> Iterator[Fact]:
    for person in new.people:
        before = next((known for known in old.people if same_person(known.name, person.name)), None)
        if not person.proof or any(passage.origin == "rep" for passage in person.proof):
            continue
        if not before:
            if person.status == "confirmed":
                yield Fact(f"{joined(', ', person.name, person.title)}.", person.proof[:1], "New to the meeting")
        elif person.status == "left" and before.status == "confirmed":
            yield Fact(f"{person.name} is no longer at {new.company.name}.", person.proof[:1], "Left")
        elif person.title and before.title and not same_title(person.title, before.title):
            text = f"{person.name} is now {person.title}; last time, {before.title}."
            yield Fact(text, (person.proof[0], *before.proof[:1]), "New title")


def _deals(old: History, new: History, company: str) -> Iterator[Fact]:
    known = {deal.id or deal.name: deal for deal in old.deals}
    by_name = {deal.name: deal for deal in old.deals}
    for deal in new.deals:
        before = known.get(deal.id or deal.name) or (by_name.get(deal.name) if deal.status != "open" else None)
        passage = (wording.deal_passage(deal, company),)
        if not before:
            yield Fact(f"{joined(', ', wording.deal_name(deal), deal.stage)}.", passage, "New deal")
        elif moves := joined("; ", *_moves(before, deal)):
            yield Fact(f"{shorten(deal.name, 80)} {moves}.", (*passage, wording.deal_passage(before, company)), "Deal")


def _moves(before: Deal, deal: Deal) -> Iterator[str]:
    if deal.status != before.status:
        yield "is open again" if deal.status == "open" else f"was {deal.status}"
    elif deal.stage and before.stage and deal.stage.casefold() != before.stage.casefold():
        yield f"moved from {before.stage} to {deal.stage}"
    if deal.amount is not None and before.amount is not None and deal.amount != before.amount:
        verb = "changed" if deal.currency != before.currency else "rose" if deal.amount > before.amount else "fell"
        was, now = wording.money(before.amount, before.currency), wording.money(deal.amount, deal.currency)
        yield f"{verb} from {was} to {now}"
    if deal.status == "open" and deal.close_date and before.close_date and deal.close_date != before.close_date:
        yield f"is now due on {spell_date(deal.close_date)}, not {spell_date(before.close_date)}"


def _contacts(old: History, new: Evidence) -> Iterator[Fact]:
    known = {key for contact, _ in old.contacts for key in (contact.name, contact.email) if key}
    for contact, passage in new.history.contacts if new.history else ():
        if known.isdisjoint((contact.name, contact.email)) and not any(
            same_person(contact.name, p.name) for p in new.people
        ):
            yield Fact(f"{joined(', ', contact.name, contact.title)}.", (passage,), "New contact")


def _same_story(story: Document, known: Document) -> bool:
    alike = min(overlap(story.title, known.title), overlap(known.title, story.title)) >= SAME_STORY_OVERLAP
    return story.url == known.url or (alike and bool(story.title))
