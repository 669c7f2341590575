"""The draft of "The company": the source sentences that tell a rep the most."""

import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from briefing.documents import Fact, Passage
from briefing.evidence.news import RECENT, page_date, reports, stories, story_fact
from briefing.evidence.outline import outline_facts
from briefing.evidence.statements import Statement, statements
from briefing.evidence.wording import is_whole
from briefing.text import fold, words
from briefing.text.articles import article_of, is_advert, is_general, is_home, length_in_words
from briefing.text.companies import Company
from briefing.text.sentences import sentences
from briefing.text.terms import language_of, overlap, terms
from briefing.text.vocabulary import phrases, says, word_set
from tools.search.hits import Hit
from tools.web.page import Block, Page

_WORTH = {
    "identity": 6,
    "offer": 5,
    "tagline": 5,
    "size": 4.5,
    "customers": 4,
    "origin": 3.5,
    "ownership": 3.5,
    "goal": 4,
    "pressure": 4,
    "summary": 2,
}
_STATED = ("size", "customers", "origin", "ownership", "goal", "pressure")
"""Topics that a phrase shows, wherever it stands."""
_VERB_LAST = ("german", "japanese")
_PERISHABLE = frozenset(["goal", "pressure"])
_LASTING = frozenset(["identity", "offer", "origin", "summary"])
_OPENING = 6
"""A home page says what the company does within this many sentences."""
_STALE = dt.timedelta(days=3 * 365)
_MAX_FACTS, _ENOUGH = 8, 3
_FLOOR = 2.0
_VERB_REACH = 45
"""How far after the subject its verb may stand, in characters."""
_BETWEEN = re.compile(
    r"(?: \([^()]{1,40}\))?(?:, [^,]{3,80},)?"
    r"(?:(?:['’]s)? (?:[\w-]+ ){0,2}(?:software|platform|products?|technology|services|solutions|tools))?"
    r"(?: (?:\w+ly|also|now|is|are|has|have|ve|been|est|es|\w+,|\w+,? and)){0,4}[ '’]?"
)
"""What may stand between a subject and its own verb: an aside, "its products", an adverb, other verbs."""
_ANY_TRADE = re.compile(
    r" ([a-z]+s)(?:,| and| [a-z]+s\b){0,4} (?!to |that |the |an? )[^,]{3,80} (?:for|to|in|across) (?!be )\w"
)
"""As in "forges valves for shipyards": no list holds every trade's verb."""
_ELLIPSIS = re.compile(r" ?\.\.\.|…| · ")
_YEAR = re.compile(r"\b(?:19|20)\d\d\b")
_THOUSANDS = re.compile(r"(?<=\d)[, ](?=\d{3})")
_FIGURE = re.compile(r"\d[\d.]*\d")


@dataclass(frozen=True)
class _Candidate:
    fact: Fact
    topics: frozenset[str]
    merit: float
    """Of its wording and its source, apart from its topics."""
    age: float = 0
    """In years. An old fact yields to a newer one, but is better than none."""


def company_facts(company: Company, pages: Sequence[Page], hits: Sequence[Hit], today: dt.date) -> list[Fact]:
    """Best first: what it is and sells, then whatever adds most to the facts before. Recent news is left out."""
    found = list(reports(company, pages, hits))
    news = [report for report in found if today - report.date <= RECENT]
    told = {report.text for report in news}
    candidates = [c for page in pages for c in _candidates(company, page, page_date(page, hits), today)]
    candidates += _from_snippets(company, pages, hits, today)
    candidates = [c for c in candidates if c.fact.text not in told]
    name = terms(company.name)
    retold = [terms(report.text) - name for report in news]
    candidates = [c for c in candidates if not any(overlap(terms(c.fact.text) - name, story) > 0.7 for story in retold)]
    facts = _choose([c for c in candidates if "summary" not in c.topics], name)
    for fact in _choose([c for c in candidates if "summary" in c.topics], name):
        if len(facts) < _ENOUGH and not any(_repeats(fact.text, other.text, name) for other in facts):
            facts.append(fact)
    # Older events fill a thin section. Old appointments do not: they would pass for who is there now.
    older = [r for r in found if today - r.date > RECENT and r.headline and r.worth > 2]
    older = [r for r in older if not says("topics", "appointment", text=r.text)]
    for story in sorted(stories(older), key=lambda story: (story[0].date, story[0].text), reverse=True)[:2]:
        room = _MAX_FACTS if today - story[0].date < _STALE else _ENOUGH
        if len(facts) < room and not any(_repeats(story[0].text, fact.text, name) for fact in facts):
            facts.append(story_fact(story))
    return facts


def descriptions(company: Company, page: Page) -> list[str]:
    """The sentences in which a page says what the company is or sells."""
    general = company.owns(page.url) and is_general(page.url)
    return [s.text for s in statements(company, page) if _topics(s, general) & {"identity", "offer"}]


def _candidates(company: Company, page: Page, day: dt.date | None, today: dt.date) -> Iterator[_Candidate]:
    own = company.owns(page.url)
    story = article_of(page).is_story(own)
    age = today - day if day else dt.timedelta(0)
    general = own and not story and is_general(page.url)
    standing = 0.5 * own + general
    years = age.days / 365 if story else 0
    filed, advert = article_of(page).filed_in or today.year, is_advert(page)
    for statement in statements(company, page):
        topics = _topics(statement, general)
        told_of = max(map(int, _YEAR.findall(statement.text)), default=today.year)
        if story and not own and not day and topics & _PERISHABLE:
            continue  # "next year" could be any year
        if years > _STALE.days / 365 or told_of < today.year - 2 or advert:
            topics -= _PERISHABLE
        if filed < (day or today).year - 1:  # old, with no date to show for it
            topics &= _LASTING
        if not topics:
            continue
        # A standing page says what is so today, whenever it was first put up; but its figures and plans age.
        ages = bool(topics - _LASTING)
        dated = day if (story and (ages or age > RECENT)) or (ages and age > RECENT) else None
        fact = Fact(statement.text, (Passage(statement.source, page.url, page.title, day),), date=dated)
        recalled = 0 if "origin" in topics else today.year - told_of
        # On an inner page, "we offer" is one service among many.
        partial = statement.role == "we" and topics == {"offer"} and not general and not story
        yield _Candidate(fact, topics, standing - partial + _style(statement), max(years, recalled))
    for fact, topics, merit in outline_facts(company, page):
        yield _Candidate(replace(fact, date=day if story and age > RECENT else None), topics, standing + merit, years)


def _from_snippets(
    company: Company, pages: Sequence[Page], hits: Sequence[Hit], today: dt.date
) -> Iterator[_Candidate]:
    """When the company's site could not be read, the whole sentences in search results for it are the next best."""
    if any(company.owns(page.url) and is_home(page.url) for page in pages):
        return
    read = {page.url for page in pages}
    for hit in hits:
        if company.owns(hit.url) and hit.url not in read:
            parts = (" ".join(filter(is_whole, sentences(part))) for part in _ELLIPSIS.split(hit.snippet))
            blocks = tuple(map(Block, parts))
            for found in _candidates(company, Page(hit.url, hit.title, blocks=blocks), hit.date, today):
                passages = tuple(replace(passage, origin="search") for passage in found.fact.passages)
                yield replace(found, fact=replace(found.fact, passages=passages), merit=found.merit - 2)


@lru_cache(maxsize=4096)
def _topics(statement: Statement, general: bool) -> frozenset[str]:
    """`general`: from the home or about page, where whatever the company says that it is defines it."""
    text = _THOUSANDS.sub("", statement.folded)
    if says("prose", "biography", "market_noise", text=text):
        return frozenset()
    if statement.role == "mentioned":
        opens = general and statement.position == 0 and 0 < statement.span[0] < 25 and _is_plain(statement)
        return _topics_of_mention(statement) or frozenset(["summary"] if opens else [])
    topics = {topic for topic in _STATED if says("topics", topic, text=text)}
    if says("prose", "slogans", text=text) or len(phrases("prose", "puffery").findall(text)) > 3:
        return frozenset(topics & {"size", "customers"})
    language = language_of(text)
    # In Spanish "we" is the verb's ending, and German may put the verb first.
    whole = (language == "spanish" and statement.role == "we") or (language == "german" and statement.span[0] > 4)
    predicate = text if whole else statement.predicate
    if _defines(predicate, general):
        topics.add("identity")
    anywhere = bool(topics & {"identity", "origin", "ownership"}) or language in _VERB_LAST
    if _offers(predicate, anywhere) or (general and not topics and _plies_a_trade(predicate)):
        topics.add("offer")
    if general and not topics and statement.position < _OPENING and _is_plain(statement):
        topics.add("summary")
    return frozenset(topics)


def _is_plain(statement: Statement) -> bool:
    """What opens a home page is worth having even if its verb, or its language, is not in the lists."""
    verb = next(iter(words(statement.predicate)), "")
    idle = word_set("prose", "idle_verbs")
    if verb in idle or f"{verb}s" in idle or verb in ("are", "re", "have", "ve", "will", "do"):
        return False
    fluff = says("prose", "puffery", "slogans", text=statement.text)
    return bool(verb) and not fluff and not says("topics", "appointment", text=verb)


def _topics_of_mention(statement: Statement) -> frozenset[str]:
    """The few things that a sentence says of the company when its subject is something else."""
    before = _THOUSANDS.sub("", fold(statement.text[: statement.span[0]]))
    topics = {topic for topic in ("size", "customers") if says("topics", f"{topic}_before", text=before)}
    if statement.predicate.startswith(("'s ", "’s ")) and says("topics", "pressure", text=before):
        topics.add("pressure")
    return frozenset(topics)


def _defines(predicate: str, any_noun: bool) -> bool:
    copula = phrases("prose", "is_a").search(predicate, 0, _VERB_REACH)
    if not copula or not _BETWEEN.fullmatch(predicate[: copula.start()]):
        return False
    noun = re.split(" (?:at|with|to|by) ", predicate[copula.end() :][:110])[0]
    return says("topics", "kinds", text=noun) or (any_noun and not says("prose", "puffery", text=predicate))


def _offers(predicate: str, anywhere: bool) -> bool:
    verb = phrases("topics", "offer").search(predicate)
    return verb is not None and (anywhere or bool(_BETWEEN.fullmatch(predicate[: verb.start()])))


def _plies_a_trade(predicate: str) -> bool:
    trade = _ANY_TRADE.match(predicate)
    if not trade or trade[1] in word_set("prose", "idle_verbs"):
        return False
    return not says("topics", "event", "appointment", text=trade[1])


def _style(statement: Statement) -> float:
    """Plain, specific sentences near the top of a page come first."""
    length = length_in_words(statement.text)
    merit = 0.5 * (statement.role == "subject") - min(statement.position, 20) * 0.03
    merit -= 0.9 * len(phrases("prose", "puffery").findall(statement.folded))
    return merit - 1.5 * (length < 7) - 0.04 * max(0, length - 28)


def _choose(candidates: list[_Candidate], name: frozenset[str]) -> list[Fact]:
    covered: Counter[str] = Counter()

    def gain(candidate: _Candidate) -> float:
        worths = sorted((_WORTH[topic] * 0.5 ** covered[topic] for topic in candidate.topics), reverse=True)
        return worths[0] + 0.3 * sum(worths[1:]) + candidate.merit

    def rank(candidate: _Candidate) -> float:
        # "Is a listed company" does not say what it does.
        topics = candidate.topics
        defines = topics & {"offer", "tagline"} or ("identity" in topics and "ownership" not in topics)
        opening = 4 if defines and not covered else 0
        return gain(candidate) + opening - 1.2 * math.log1p(candidate.age)

    left = sorted(candidates, key=lambda c: (c.fact.text, c.fact.passages[0].url or ""))
    chosen: list[Fact] = []
    while len(chosen) < _MAX_FACTS and (left := [c for c in left if gain(c) >= _FLOOR]):
        best = max(left, key=rank)
        chosen.append(best.fact)
        covered.update(best.topics)
        left = [c for c in left if c is not best and not _restates(c, best, name)]
    return chosen


def _restates(candidate: _Candidate, chosen: _Candidate, name: frozenset[str]) -> bool:
    """The same thing again, or a second and probably older figure for it."""
    if "tagline" in candidate.topics:
        return bool(chosen.topics & {"identity", "offer", "tagline"})
    if candidate.topics <= chosen.topics:
        if candidate.topics == {"identity"} or (candidate.topics & {"origin"} and _same_figures(candidate, chosen)):
            return True
        if candidate.fact.date and candidate.fact.date != chosen.fact.date and candidate.topics & {"size", "customers"}:
            return True
    return _repeats(candidate.fact.text, chosen.fact.text, name)


def _same_figures(candidate: _Candidate, chosen: _Candidate) -> bool:
    figures = [set(_FIGURE.findall(_THOUSANDS.sub("", c.fact.text))) for c in (candidate, chosen)]
    return figures[0] <= figures[1]


def _repeats(text: str, earlier: str, name: frozenset[str]) -> bool:
    new = terms(text.removeprefix("Based in")) - name
    return len(new & terms(earlier)) >= 0.6 * len(new)
