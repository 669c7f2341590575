"""The passages that best match a question, found by code alone: in the briefing, the CRM and on the web."""

import asyncio
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from briefing.chat.crm import stems
from briefing.chat.lookups import NAME_WORDS, Lookups
from briefing.chat.web import Topic, closest_on_pages, keywords
from briefing.crm.accounts import StoredAccount
from briefing.crm.rows import account_key
from briefing.documents import Fact, Passage
from briefing.research.retrieval import closest
from briefing.research.target import trading_name
from briefing.resources import data_table
from briefing.result import Briefing, Source
from briefing.store.tables.crm import directory
from briefing.text import words
from tools.errors import ToolError

BEST, COMPANIES, PAGES = 4, 3, 4
QUESTION_WORDS = 60


def as_passage(source: Source) -> Passage:
    return Passage(
        source.text, source.url, source.title, source.date, source.origin, source.author, source.before, source.after
    )


def quoted(passages: Iterable[Passage]) -> list[Fact]:
    """Each in its own words. A record's text holds its date already."""
    return [
        Fact(one.text, (one,), date=one.date if one.origin in ("page", "search") else None)
        for one in dict.fromkeys(passages)
    ]


async def best_matches(lookups: Lookups) -> list[Fact]:
    question, briefing, crm = lookups.turn.question, lookups.briefing, lookups.crm
    if (
        briefing
        and not _says(question, "deals")
        and (facts := await asyncio.to_thread(_in_briefing, question, briefing))
    ):
        return facts
    accounts = await asyncio.to_thread(_accounts_named, lookups)
    names = [account.name for account in accounts] or ([briefing.company] if briefing else [])
    passages: list[Passage] = []
    if not await asyncio.to_thread(crm.is_empty):
        for name in names or [""]:
            with suppress(ToolError):  # it is not in the CRM, or not just once
                passages += await _in_crm(lookups, name)
    if _says(question, "news") and not names:
        names = [match[1] for one in passages if (match := re.match(r"\w+ deal with (.+?): ", one.text))]
    if _says(question, "news") or not passages:
        topic: Topic = "news" if _says(question, "news") else "question"
        found = await asyncio.gather(
            *(_on_company(lookups, name, topic) for name in [*dict.fromkeys(names)][:COMPANIES])
        )
        passages += [passage for some in found for passage in some] if names else await _on_the_web(lookups, topic)
    return quoted(passages)


def _says(question: str, *keys: str) -> bool:
    entries: Any = data_table("vocabulary/chat.toml")
    for key in keys:
        entries = entries[key]
    return bool(set(entries) & set(words(question)))


def _in_briefing(question: str, briefing: Briefing) -> list[Fact]:
    """Its bullets, each found by its own words, its section's title or its sources' words."""
    sources = {source.id: as_passage(source) for source in briefing.sources}
    facts: dict[Passage, Fact] = {}
    for section in briefing.sections:
        for bullet in section.bullets:
            if bullet.kind == "fact" and (cited := tuple(sources[source] for source in bullet.sources)):
                facts[Passage(f"{section.title}: {bullet.text}")] = Fact(bullet.text, cited)
    matches = [facts[key] for key in closest(question, list(facts), BEST, briefing.company)]
    shown = {passage for fact in matches for passage in fact.passages}
    others = closest(question, [one for one in sources.values() if one not in shown], BEST, briefing.company)
    return [*dict.fromkeys(matches), *quoted(others)][:BEST]


def _accounts_named(lookups: Lookups) -> list[StoredAccount]:
    """A name of one word needs its capital, or an account called Pipeline would be in every question."""
    typed = re.findall(r"[\w&]+", re.sub(r"['’]s\b", "", lookups.turn.question))[:QUESTION_WORDS]
    runs = (typed[start : start + size] for start in range(len(typed)) for size in range(1, NAME_WORDS + 1))
    keys = {account_key(" ".join(run)) for run in runs if len(run) > 1 or not run[0].islower()}
    found = lookups.crm.accounts_where(directory.c.name_key.in_(keys))
    named = {account_key(account.name): account for account in found}
    return [named[key] for key in named if not any(f" {key} " in f" {other} " for other in {*named} - {key})][
        :COMPANIES
    ]


async def _in_crm(lookups: Lookups, account: str) -> list[Passage]:
    question, crm = lookups.turn.question, lookups.crm
    owner = "me" if _says(question, "mine") else ""
    if _says(question, "stages"):
        return await lookups.records(crm.list_stages)
    if _says(question, "deals"):
        filters = _deal_filters(question, await asyncio.to_thread(crm.stages))
        return await lookups.records(crm.find_deals, account=account, owner=owner, **filters)
    if _says(question, "tasks"):
        return await lookups.records(crm.find_activities, account=account, owner=owner, still_open=True)
    if not account or _says(question, "news"):
        return []
    if _says(question, "contacts"):
        return await lookups.records(crm.find_contacts, account=account)
    if _says(question, "activities"):
        return await lookups.records(crm.find_activities, account=account, limit=BEST)
    reads = (crm.find_contacts, crm.find_deals, crm.find_activities)
    found = await asyncio.gather(*(lookups.records(read, account=account, limit=20) for read in reads))
    rows = [row for _, *rows in found for row in rows]
    return await asyncio.to_thread(closest, question, rows, BEST, trading_name(account))


def _deal_filters(question: str, stages: Sequence[str]) -> dict[str, Any]:
    vocabulary, said = data_table("vocabulary/chat.toml"), words(question)
    filters: dict[str, Any] = {
        name: next((value for value in vocabulary[name] if _says(question, name, value)), None)
        for name in ("status", "order")
    }
    named = [stage for stage in stages if stems(stage) and stems(stage) <= stems(question)]
    filters["stage"] = max(named, key=len, default="")
    amount = rf"\b(?:{'|'.join(vocabulary['at_least'])}) \W?(\d[\d,]{{0,13}}(?:\.\d{{1,3}})?)(k|m)?\b"
    if least := re.search(amount, question.lower()):
        filters["min_amount"] = float(least[1].replace(",", "")) * {"k": 1e3, "m": 1e6, None: 1}[least[2]]
        said = words(question[: least.start()])
    counts = (int(word) if word.isdecimal() and len(word) < 3 else _index(vocabulary["numbers"], word) for word in said)
    filters["limit"] = next(filter(None, counts), COMPANIES if _says(question, "news") else 5)
    return {name: value for name, value in filters.items() if value}


def _index(numbers: list[str], word: str) -> int:
    return numbers.index(word) if word in numbers else 0


async def _on_company(lookups: Lookups, name: str, topic: Topic) -> list[Passage]:
    try:
        return await lookups.company(name, topic)
    except ToolError as error:
        lookups.not_found.append(str(error))
        return []


async def _on_the_web(lookups: Lookups, topic: Topic) -> list[Passage]:
    research, question = lookups.research, lookups.turn.question
    query = keywords(question, lookups.private)
    if not (query and research.can_search):
        return []
    with suppress(ToolError):  # `Research` has noted the gap
        hits = await research.search(query, topic == "news")

        async def read(url: str) -> None:
            with suppress(ToolError):
                await research.read(url)

        await asyncio.gather(*(read(hit.url) for hit in hits[:PAGES]))
    return await asyncio.to_thread(closest_on_pages, question, research.pages, BEST)
