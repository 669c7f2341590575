"""The last twelve months' news, one fact for each story."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from briefing.documents import Fact, Passage
from briefing.evidence.listings import dated_headlines
from briefing.evidence.statements import FOOT, Statement, named_outright, statements
from briefing.evidence.wording import is_unfit, quoted, tidy
from briefing.text import fold, words
from briefing.text.articles import article_of, headline_of, is_advert, is_forum, is_home, length_in_words, path_says
from briefing.text.companies import Company, Span, vocabulary
from briefing.text.dates import find_dates, month_number
from briefing.text.domains import domain_of, is_platform, page_key
from briefing.text.terms import language_of, overlap, terms
from briefing.text.titles import has_role_word
from briefing.text.vocabulary import says, word_set
from tools.search.hits import Hit
from tools.web.page import Block, Page

RECENT = dt.timedelta(days=365)
_LEAD = 6
"""A story says what happened within this many sentences."""
_BRIEF = 230
_KINDS = ("takeover", "funding", "new_site", "job_cuts")
_SAME_STORY = dt.timedelta(days=21)
_MAX_STORIES, _ENOUGH, _MAX_OUTLETS = 8, 3, 3
_FIGURE = re.compile(r"\d[\d,.]*\d|\d")
_DAY = re.compile(r"\b\d\d?(?:,? |\.? \w+ )(?=(?:19|20)\d\d)")
_YEAR = re.compile(r"(?:19|20)\d\d")
_DEED = re.compile(
    r"(?:['’]s \w+)? (?:is \w+ing (?!to\b)"
    r"|said (?:\w+ ){0,3}it "
    r"|(?:has|have|was|were) (?:been |just |now )?(?:\w+(?:ed|en|wn|ght)|lost|hit|left|put|set|made|struck)\b"
    r"|(?!(?:need|us)ed\b)\w+ed\b|lost |took |will (?!be\b|have\b)|is to |hat |wird |a \w+e |ha \w+[dt]o |va |vont )"
    r"(?! (?:in business|around|based|founded)\b)(?<!founded)(?<!based)(?<!established)"
)
_OF_A_PERSON = re.compile(r"[A-Z]\w+ [A-Z]\w+ (?:of|at|from) $")
_LONG_AGO = re.compile(r"\b(?:in|im jahr|en) ((?:19|20)\d\d)\b")


@dataclass(frozen=True)
class Report:
    """One outlet's account of one story."""

    text: str
    passage: Passage
    date: dt.date
    headline: str
    worth: int
    """A sentence from the page is worth more than a headline, and an event more than a mention."""
    name_terms: frozenset[str]

    @cached_property
    def terms(self) -> frozenset[str]:
        text = _FIGURE.sub(
            lambda figure: f" {figure[0]} ", _DAY.sub("", f"{self.headline}. {self.text}").replace(",", "")
        )
        return frozenset(term for term in terms(text) - self.name_terms if not _is_filler(term))

    @cached_property
    def names(self) -> frozenset[str]:
        """Who and where. Capitals say nothing in a headline that has them throughout."""
        parts = self.text.split()[1:]
        if sum(part[0].islower() for part in parts) < 0.35 * len(parts):
            return frozenset()
        names = [part for part in parts if part[0].isupper() and not _is_role(part) and "day" not in part[-5:]]
        return terms(" ".join(names)) & self.terms

    @cached_property
    def kinds(self) -> frozenset[str]:
        return frozenset(kind for kind in _KINDS if says("topics", kind, text=f"{self.headline}. {self.text}"))

    @cached_property
    def figures(self) -> frozenset[str]:
        return frozenset(term for term in self.terms if term.isdigit())


def news_facts(company: Company, pages: Sequence[Page], hits: Sequence[Hit], today: dt.date) -> list[Fact]:
    """Newest first. Outlets that tell the same story are the passages of one fact."""
    recent = [report for report in reports(company, pages, hits) if -1 <= (today - report.date).days <= RECENT.days]
    # When there is plenty, what happened comes before what was merely written.
    told = sorted(stories(recent), key=lambda story: (story[0].worth < 3, -story[0].date.toordinal(), story[0].text))
    room = min(_MAX_STORIES, max(_ENOUGH, sum(story[0].worth >= 3 for story in told)))
    return sorted(map(story_fact, told[:room]), key=lambda fact: (fact.date, fact.text), reverse=True)


def stories(found: Sequence[Report]) -> list[list[Report]]:
    """Reports grouped by story, the best of each first."""
    groups: list[list[Report]] = []
    for report in sorted(found, key=lambda r: (-r.worth, -len(r.figures), r.date, r.passage.url, r.text)):
        if group := next((group for group in groups if any(_same_story(report, other) for other in group)), None):
            group.append(report)
        else:
            groups.append([report])
    return groups


def story_fact(story: Sequence[Report]) -> Fact:
    by_outlet: dict[str, Passage] = {}
    for report in story:
        by_outlet.setdefault(domain_of(report.passage.url or ""), report.passage)
    return Fact(story[0].text, tuple(by_outlet.values())[:_MAX_OUTLETS], date=story[0].date)


def reports(company: Company, pages: Sequence[Page], hits: Sequence[Hit]) -> Iterator[Report]:
    """Every dated report about the company, however old."""
    for page in pages:
        if report := _from_page(company, page, page_date(page, hits)):
            yield report
        if company.owns(page.url) and (is_home(page.url) or path_says(page.url, "story")):
            yield from _from_index(company, page)
    read = {page_key(page.url) for page in pages if article_of(page).paragraphs}
    for hit in hits:
        if hit.date and page_key(hit.url) not in read and (report := _from_hit(company, hit, hit.date)):
            yield report


def page_date(page: Page, hits: Sequence[Hit]) -> dt.date | None:
    listed = (hit.date for hit in hits if hit.date and page_key(hit.url) == page_key(page.url))
    return article_of(page).date or min(listed, default=None)


def _is_filler(term: str) -> bool:
    return bool(_YEAR.fullmatch(term) or month_number(term)) or (len(term) == 1 and not term.isdigit())


def _is_role(word: str) -> bool:
    return fold(word.strip(".,()")) in vocabulary("officers", "neighbours") or has_role_word(word)


def _is_event(text: str) -> bool:
    return says("topics", "event", "appointment", text=text)


def _is_event_or_plan(text: str) -> bool:
    return says("topics", "event", "appointment", "pressure", "goal", text=text)


def _is_noise(text: str) -> bool:
    return says("prose", "market_noise", text=text)


def _is_comment(headline: str, url: str) -> bool:
    """An opinion, a list or a guide, in which nothing happens."""
    return path_says(url, "opinion") or is_forum(url) or says("prose", "opinions", text=headline)


def _from_page(company: Company, page: Page, day: dt.date | None) -> Report | None:
    article, own = article_of(page), company.owns(page.url)
    if not day or not article.is_story(own) or _is_noise(article.headline) or is_advert(page):
        return None
    restamped = (article.filed_in or day.year) < day.year - 1 or says("prose", "looking_back", text=article.title)
    if restamped or path_says(page.url, "opinion"):
        return None
    headline = tidy(article.headline)
    featured = _features(company, headline, page)
    gist = terms(headline) - terms(company.name)
    leads = [(_lead_worth(s, gist, featured or own, day), -s.position, s) for s in statements(company, page)]
    worth, _, lead = max(leads, key=lambda lead: lead[:2], default=(0, 0, None))
    if lead and worth:
        passage = Passage(lead.source, page.url, page.title, day)
        return Report(lead.text, passage, day, headline if featured or own else "", worth, terms(company.name))
    happened = _is_event(headline)
    if (happened and own and (featured or _is_own_news(headline, page.url))) or (
        featured and not own and (happened or not is_platform(page.url))
    ):
        return _from_headline(company, Passage(quoted(article.headline), page.url, page.title, day), headline, day)
    return None


def _is_own_news(headline: str, url: str) -> bool:
    """Of a headline on the company's site that does not name it. Blogs and case studies tell of others too."""
    speaks = says("prose", "first_person", text=headline) or headline.partition(" ")[0].endswith("ing")
    return speaks or not path_says(url, "voice")


def _lead_worth(statement: Statement, gist: frozenset[str], featured: bool, day: dt.date) -> int:
    """How well a sentence tells what happened; 0 if it does not."""
    text, early = statement.text, statement.position < _LEAD
    if statement.derived or statement.position >= FOOT or _is_noise(text) or _recalls_the_past(text, day):
        return 0
    if says("prose", "slogans", text=text) and not _is_event(text):
        return 0
    echoes = featured and len(gist & terms(text)) >= max(1, min(3, len(gist) / 2))
    happened = _is_event_or_plan(statement.predicate)
    if _in_passing(text, statement.span):
        return 0
    if statement.role == "mentioned":
        if early and echoes:
            return 4 if _is_event(text) and len(text) < _BRIEF else 0
        return _worth_of_mention(statement)
    if early and echoes and (happened or len(gist) > 2):
        return 5 if happened else 4
    if (statement.role == "we" and statement.position) or "the company" in statement.folded[:40]:
        return 0
    if statement.predicate.startswith(" had ") or "comment" in statement.predicate:
        return 0
    if _is_event_or_plan(statement.predicate[:60]):
        return 3 if not featured or statement.position < 2 else 0
    # No list holds every verb, but a story's first sentences tell what was done.
    if not _DEED.match(statement.predicate):
        return 2 if not statement.position and _tells_in_the_present(statement) else 0
    return 3 if statement.position == 0 else 2 if early and not featured else 0


def _tells_in_the_present(statement: Statement) -> bool:
    """As German, French and Spanish papers do, unless the sentence only says what the company is."""
    describes = says("prose", "is_a", text=statement.predicate[:20]) or says(
        "topics", "offer", "size", text=statement.text
    )
    return not describes and language_of(statement.text) in ("german", "french", "spanish")


def _in_passing(text: str, span: Span) -> bool:
    """The news is somebody else's: "a rival of Acme", "a former Acme engineer", "Acme supplier Kane"."""
    before, after = " ".join(text[: span[0]].split()[-3:]), words(text[span[1] : span[1] + 30])[:2]
    after = after[1:] if after[:1] == ["s"] else after[:1]
    return says("prose", "unrelated", "comparisons", text=before) or bool({*after} & word_set("prose", "outsiders"))


def _features(company: Company, headline: str, page: Page) -> bool:
    return any(not _in_passing(headline, span) for span in named_outright(company, headline, page))


def _worth_of_mention(statement: Statement) -> int:
    """ "Kane has bought Acme" and "Workers at Acme voted to strike", but not "said a director of Acme"."""
    before = statement.text[: statement.span[0]]
    if statement.position or not before or "," in before or has_role_word(before) or _OF_A_PERSON.search(before[-60:]):
        return 0
    if ":" in before or len(statement.text) > _BRIEF:
        return 0
    return 3 if says("topics", "event", text=statement.text) else 2 if _DEED.search(fold(before)) else 0


def _recalls_the_past(text: str, day: dt.date) -> bool:
    years = [int(year) for year in _LONG_AGO.findall(fold(text))]
    days = find_dates(text)
    return bool(years and max(years) < day.year - 1) or bool(days and day - max(days) > RECENT)


def _from_headline(company: Company, passage: Passage, headline: str, day: dt.date) -> Report | None:
    if length_in_words(headline) < 4 or is_unfit(headline) or _is_noise(headline):
        return None
    worth = 3 if _is_event_or_plan(headline) else 1
    said = terms(headline) - terms(company.name)
    if _is_comment(headline, passage.url or "") or (worth == 1 and len(said) < 2):
        return None
    return Report(headline, passage, day, headline, worth, terms(company.name))


def _from_hit(company: Company, hit: Hit, day: dt.date) -> Report | None:
    """A snippet is glued together from fragments, but the headline is whole."""
    headline = tidy(headline_of(hit.title, hit.url))
    happened = _is_event(headline)
    if not hit.news and (not happened or is_home(hit.url) or is_platform(hit.url)):
        return None
    context = Page(hit.url, hit.title, blocks=(Block(hit.snippet),))
    if is_advert(context):
        return None
    if not _features(company, headline, context) and not (
        company.owns(hit.url) and happened and _is_own_news(headline, hit.url)
    ):
        return None
    return _from_headline(company, Passage(quoted(hit.title), hit.url, hit.title, day, "search"), headline, day)


def _from_index(company: Company, page: Page) -> Iterator[Report]:
    article = article_of(page)
    if article.date and article.is_story(own=True) and length_in_words(article.headline) > 3:
        return
    for headline, day, source in dated_headlines(article.body):
        if _is_event(headline) or named_outright(company, headline, page):
            passage = Passage(quoted(source), page.url, page.title, day)
            if report := _from_headline(company, passage, tidy(headline), day):
                yield report


def _same_story(one: Report, other: Report) -> bool:
    alike = overlap(one.terms, other.terms)
    if abs(one.date - other.date) > _SAME_STORY:
        return one.terms == other.terms
    if one.names and other.names and not one.names & other.terms and not other.names & one.terms:
        return False
    marks = (one.figures & other.figures) | (one.names & other.terms) | (other.names & one.terms)
    # One event, told in other words and with other figures: neither report names a party that the other lacks.
    if marks and one.kinds & other.kinds and not (one.names - other.terms and other.names - one.terms):
        return True
    if one.figures and other.figures and not one.figures & other.figures:
        return alike >= 0.8 and one.passage.url != other.passage.url
    return alike >= 0.6 or (alike >= 0.3 and len(marks) > 1) or (alike >= 0.4 and bool(marks))
