"""Company facts that a page gives as data rather than in sentences: JSON-LD, fact tables and taglines."""

import re
from collections.abc import Iterator
from itertools import pairwise

from briefing.documents import Fact, Passage
from briefing.evidence.wording import is_unfit, leans_back, quoted, tidy
from briefing.text import fold, words
from briefing.text.articles import (
    TITLE_BREAK,
    article_of,
    is_general,
    is_home,
    length_in_words,
    path_says,
    title_parts,
)
from briefing.text.companies import Company, page_texts
from briefing.text.json_ld import organisations, value_of
from briefing.text.sentences import sentences
from briefing.text.vocabulary import phrases, says, word_set
from tools.web.page import Page

Outlined = tuple[Fact, frozenset[str], float]
"""A fact, the topics that it covers, and its merit beside a good sentence on the same topics."""

_LABELS = ("offer", "size", "origin", "ownership")
_LABELLED = re.compile(r"([^:：]{2,30})[:：] ?(.+)")
_POSTAL = re.compile(r"(?:[A-Z]{1,2}-)?\d{4,5} ([A-ZÄÖÜ][^\W\d][^\d,|]{1,35})$")
_FOR_WHOM = re.compile(r"\b(?:for|fur|pour|para)\b")
_FRAGMENT = re.compile(r"\d|[\w-]+ed\b|(?:Over|More than|Since|Seit|Depuis|Desde) ")
_RENAMED = re.compile(r"([A-ZÀ-Þ][\w&.-]*(?: [A-ZÀ-Þ&][\w&.-]*){0,3})(?:, | \(| [–|-] )([a-z ]{5,20}) ")
_MAX_BLOCKS, _MAX_ROWS, _BANNER, _RENAME_REACH = 400, 4, 3, 8


def outline_facts(company: Company, page: Page) -> Iterator[Outlined]:
    if not company.owns(page.url):
        return
    yield from _from_records(company, page)
    for name, source in new_names(company, page):
        yield from _outlined(page, f"Now goes by the name {name}.", source, "ownership", merit=3)
    if is_general(page.url):
        yield from _from_table(page)
        yield from _from_description(company, page, page.description)
        yield from _from_banner(company, page)
    yield from _from_title(company, page)
    if path_says(page.url, "legal"):
        yield from _from_legal_notice(company, page)


def new_names(company: Company, page: Page) -> list[tuple[str, str]]:
    """What its home page calls it now, as in "Kane (formerly Acme)", with the words that say so."""
    texts = page_texts(page)[:_RENAME_REACH] if is_home(page.url) and company.owns(page.url) else []
    found = (
        (lead[1], text)
        for text in texts
        for start, _ in company.spellings_in(text)
        if (lead := _RENAMED.fullmatch(text, 0, start)) and phrases("prose", "renamed").fullmatch(lead[2])
    )
    return [(name, text) for name, text in found if not Company(company.name).spellings_in(name)][:1]


def _outlined(page: Page, text: str, source: str, *topics: str, merit: float = -1.5) -> Iterator[Outlined]:
    if not is_unfit(source):
        yield Fact(text, (Passage(quoted(source), page.url, page.title),)), frozenset(topics), merit


def _from_records(company: Company, page: Page) -> Iterator[Outlined]:
    for record in organisations(page):
        name = value_of(record, "name")
        if not company.mentions(name, page):
            continue
        yield from _from_description(company, page, value_of(record, "description"))
        town = ", ".join(
            filter(None, (value_of(record, "address", key) for key in ("addressLocality", "addressRegion")))
        )
        rows = [
            ("origin", "Based in {}", town),
            ("origin", "founded in {}", value_of(record, "foundingDate")[:4]),
            ("size", "{} employees", value_of(record, "numberOfEmployees")),
            ("ownership", "part of {}", value_of(record, "parentOrganization")),
        ]
        if rows := [row for row in rows if 0 < len(row[2]) < 80]:
            text = "; ".join(form.format(value) for _, form, value in rows)
            source = " · ".join([name, *(value for *_, value in rows)])
            yield from _outlined(page, f"{text[0].upper()}{text[1:]}.", source, *(topic for topic, *_ in rows))


def _from_description(company: Company, page: Page, description: str) -> Iterator[Outlined]:
    """A description that is no sentence about the company can still say what it sells: "Pumps for water utilities"."""
    first = next(iter(sentences(description[:600])), "")
    text, folded = tidy(first), fold(first)
    if not 3 < length_in_words(text) < 35 or text.endswith(("..", "…", "!")) or leans_back(text):
        return
    if says("prose", "slogans", "biography", text=first) or len(phrases("prose", "puffery").findall(folded)) > 1:
        return
    sells = says("topics", "offer", "kinds", text=first)
    if sells or (is_home(page.url) and _FOR_WHOM.search(folded)):
        yield from _outlined(page, text if text[-1] in ".。" else f"{text}.", first, "offer")


def _from_title(company: Company, page: Page) -> Iterator[Outlined]:
    """The words after the name in "Acme | Pumps for water utilities": a last resort, and marked as its own."""
    title = article_of(page).title
    parts = title_parts(title)
    first, *others = TITLE_BREAK.split(title)
    if not parts or not others or company.mentions(parts[-1], page) or article_of(page).is_story(own=True):
        return
    after_name = len(parts) > 1 and company.mentions(parts[-2], page) and (is_home(page.url) or len(others) > 1)
    after_page_name = len(others) == 1 and {*words(first)} <= word_set("sites", "page_names") and not is_home(page.url)
    plain = length_in_words(parts[-1]) > 2 and not says("prose", "slogans", "puffery", text=parts[-1])
    if plain and (after_name or after_page_name):
        merit = -2.5 if is_general(page.url) else -0.8
        yield from _outlined(page, f"Describes itself as “{parts[-1]}”.", page.title, "tagline", merit=merit)


def _from_banner(company: Company, page: Page) -> Iterator[Outlined]:
    """The lines with no subject that open a home page: "Labels for craft breweries", "Family-owned since 1988"."""
    for block in article_of(page).body[:_BANNER]:
        text = block.text
        if len(text) > 160 or block.quoted or block.links or company.mentions(text, page):
            continue
        if says("prose", "slogans", "puffery", "biography", "first_person", "the_company", text=text):
            continue
        topics = [topic for topic in ("size", "origin", "ownership") if says("topics", topic, text=text)]
        if topics and _FRAGMENT.match(text) and length_in_words(text) > 3:
            yield from _outlined(page, f"{text.rstrip('.')}.", text, *topics)
        elif is_home(page.url) and length_in_words(text) > 3 and _FOR_WHOM.search(fold(text)) and not leans_back(text):
            yield from _outlined(page, f"Describes itself as “{text.rstrip('.')}”.", text, "tagline", merit=-2.5)


def _from_table(page: Page) -> Iterator[Outlined]:
    """Rows such as "Employees | 240"."""
    blocks = article_of(page).body[:_MAX_BLOCKS]
    rows = [(row[1], row[2], block.text) for block in blocks if (row := _LABELLED.fullmatch(block.text))]
    rows += [
        (label.text.rstrip(":： "), value.text, f"{label.text} · {value.text}")
        for label, value in pairwise(blocks)
        if len(label.text) < 30 and label.kind in ("cell", "item") and label.kind == value.kind and not label.links
    ]
    for topic in _LABELS:
        labels = word_set("topics", f"{topic}_labels")
        known = [row for row in rows if fold(row[0]) in labels and len(row[1]) < 120 and fold(row[1]) not in labels]
        known = [row for row in known if topic != "size" or re.search(r"\d", row[1])][:_MAX_ROWS]
        if known:
            text = "; ".join(f"{label}: {value.rstrip('.')}" for label, value, _ in known)
            passages = tuple(Passage(source, page.url, page.title) for *_, source in known)
            if not is_unfit(text):
                yield Fact(f"{text}.", passages), frozenset([topic]), -0.5


def _from_legal_notice(company: Company, page: Page) -> Iterator[Outlined]:
    """The name with the address below it, which for a small firm may be all that there is."""
    lines = [block.text for block in article_of(page).body[:_MAX_BLOCKS]]
    for at, line in enumerate(lines):
        if len(line) < 120 and company.mentions(line, page):
            for end in range(at, min(at + 4, len(lines))):
                if len(lines[end]) < 120 and (postal := _POSTAL.search(lines[end])):
                    yield from _outlined(page, f"Based in {postal[1]}.", " · ".join(lines[at : end + 1]), "origin")
                    return
