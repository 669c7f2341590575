"""What a page says about one company, sentence by sentence, each made to stand alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal
from weakref import WeakKeyDictionary

from briefing.evidence.grammar import description, is_subject, name_end, runs_on, stand_in, without_aside
from briefing.evidence.wording import (
    PASSAGE_LENGTH,
    closed,
    concise,
    is_unfit,
    is_whole,
    leans_back,
    quoted,
    tidy,
    unbalanced,
)
from briefing.text import fold, words
from briefing.text.articles import article_of, is_forum, path_says
from briefing.text.companies import Company, Span
from briefing.text.sensitive import is_instruction
from briefing.text.sentences import sentences
from briefing.text.terms import is_japanese
from briefing.text.vocabulary import says, word_set
from tools.web.page import Page

Role = Literal["subject", "we", "mentioned"]

_IT = re.compile(r"((?:[^,]{3,60}, )?)[Ii]t(s?) (?!(?:is|was|would be|can be) (?:\w+ )?(?:\w+ (?:to|that)|time)\b)")
_FOREIGN_IT = re.compile(
    r"(?:Elle|Il|Sie|Es) (?=(?:compte|emploie|fabrique|réalise|exporte|beschäftigt|fertigt|produziert|betreibt) )"
    r"|(?=(?:Cuenta con|Emplea|Tiene|Dispone de|Factura|Exporta|Fabrica|Produce|Opera|Ofrece) )"
)
"""Spanish leaves the word out."""
_SPEECH = re.compile(r"^[\"“„«「]|[\"”“»],? (?:\w+ ){0,3}(?:said|says|added|sagte?|so|erklärte?|déclare|dijo)\b")
_MAX_SENTENCE, _MAX_SENTENCES = 700, 30
"""Characters of a sentence; sentences of a paragraph."""
_MAX_STATEMENTS = 120
FOOT = 1000
"""The position of whatever stands in a footer."""


@dataclass(frozen=True)
class Statement:
    text: str
    source: str
    """The page's own words, with the sentence before where that names the company."""
    role: Role
    span: Span
    """Of the name, or of the words that stand for it."""
    position: int
    """How many sentences of running text come before it."""
    derived: bool = False
    """Made from an aside: "Acme, a maker of pumps, said" gives "Acme is a maker of pumps"."""

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def predicate(self) -> str:
        """What follows the name, folded."""
        return fold(self.text[name_end(self.text, self.span[1]) :])


def statements(company: Company, page: Page) -> list[Statement]:
    known = _cache(company)
    if (found := known.get(page)) is None:
        found = known[page] = _Reader(company, page).read()
    return found


def named_outright(company: Company, text: str, page: Page) -> list[Span]:
    """Mentions of the company itself. Its own site may name a unit or a product; elsewhere that may be a namesake."""
    return [span for span in company.mentions(text, page) if company.owns(page.url) or not runs_on(text, span)]


@lru_cache(maxsize=32)
def _cache(company: Company) -> WeakKeyDictionary[Page, list[Statement]]:
    return WeakKeyDictionary()


class _Reader:
    """Follows a page's sentences, remembering whether "it" and "the company" still mean this one."""

    def __init__(self, company: Company, page: Page) -> None:
        self.company, self.page = company, page
        self.own = company.owns(page.url)
        self.antecedent = ""
        """The last sentence, if the company was its subject and no other company came into it."""
        self.position = 0

    def read(self) -> list[Statement]:
        if path_says(self.page.url, "legal") if self.own else is_forum(self.page.url):
            return []
        article = article_of(self.page)
        speaking = self.own and not path_says(self.page.url, "voice")
        standing = speaking and not article.is_story(own=True)
        found: list[Statement] = []
        last_heading, about_us = "", False
        for text, heading in article.paragraphs:
            if heading != last_heading:
                last_heading, about_us, self.antecedent = heading, self._introduces(heading), ""
            # Further down a story, "we" is whoever was interviewed.
            lead = speaking and not self.position and not _is_introduction(heading)
            ours = (standing or about_us or lead) and not says("prose", "biography", text=text)
            if len(found) < _MAX_STATEMENTS or about_us:
                found += self._paragraph(text, ours)
        if self.own:
            self.antecedent, self.position = "", 0
            found += self._paragraph(self.page.description[:_MAX_SENTENCE], standing)
            found += self._footer()
        return found

    def _footer(self) -> Iterator[Statement]:
        """Many sites sum themselves up at the foot of each page, or among the menus."""
        self.position = FOOT
        prose = (b.text for b in self.page.blocks if b.aside and not b.links and 50 < len(b.text) < _MAX_SENTENCE)
        for text in list(prose)[-_MAX_SENTENCES:]:
            self.antecedent = ""
            yield from self._paragraph(text, ours=False)

    def _introduces(self, heading: str) -> bool:
        """Such as "About Acme"."""
        spans = self.company.mentions(heading, self.page) if len(heading) < 90 else []
        if not spans:
            return False
        rest = heading[: spans[0][0]] + " " + heading[name_end(heading + " ", spans[0][1]) :]
        rest_words = [word for word in words(rest) if word not in word_set("companies", "particles", "legal_forms")]
        return "".join(rest_words) in word_set("prose", "introductions")

    def _paragraph(self, text: str, ours: bool) -> Iterator[Statement]:
        """`ours`: the company itself is speaking."""
        if not (ours or self.antecedent or self.company.mentions(text, self.page)):
            self.position += 1
            return
        if is_instruction(text):
            return  # the rest of the paragraph is what it wants said
        quote_open = False
        for number, sentence in enumerate(sentences(text)[:_MAX_SENTENCES]):
            in_speech = quote_open or bool(_SPEECH.search(sentence))
            before, self.antecedent = self.antecedent, ""
            if len(sentence) <= _MAX_SENTENCE:
                tidied = closed(tidy(sentence)) if ours and text != self.page.description else tidy(sentence)
                spans = named_outright(self.company, tidied, self.page)
                yield from self._descriptions(tidied, sentence, spans)
                if not in_speech:
                    yield from self._sentence(tidied, sentence, spans, before, adjoining=number > 0, ours=ours)
            quote_open ^= unbalanced(sentence)
            self.position += 1

    def _descriptions(self, text: str, source: str, spans: list[Span]) -> Iterator[Statement]:
        for start, end in spans[:2]:
            if (described := description(text, (start, end))) and not is_unfit(source):
                self.antecedent = "" if says("prose", "dealings", text=text) or start > len(text) / 3 else source
                yield from self._statement(described, source, "subject", (0, end - start), derived=True)

    def _sentence(
        self, text: str, source: str, spans: list[Span], before: str, adjoining: bool, ours: bool
    ) -> Iterator[Statement]:
        role: Role = "subject"
        if spans and is_subject(text, spans[0]):
            text, span = without_aside(text, spans[0]), spans[0]
        elif (before or ours) and (noun := stand_in(text, "the_company")):
            source, span = _joined(before, source) if adjoining else source, noun
        elif before and adjoining and (pronoun := _IT.match(text)):
            named = pronoun[1] + self.company.name
            text = f"{named}{'’s' if pronoun[2] else ''} {text[pronoun.end() :]}"
            source, span = _joined(before, source), (len(pronoun[1]), len(named))
        elif before and adjoining and not spans and (pronoun := _FOREIGN_IT.match(text)):
            text = f"{self.company.name} {text[pronoun.end()].lower()}{text[pronoun.end() + 1 :]}"
            source, span = _joined(before, source), (0, len(self.company.name))
        # "We chose Acme" is a customer speaking.
        elif ours and (we := stand_in(text, "first_person")) and not any(start > we[0] for start, _ in spans):
            role, span = "we", we
        elif spans:
            role, span = "mentioned", spans[0]
        else:
            return
        if role == "subject" and not says("prose", "dealings", text=text):
            self.antecedent = source
        yield from self._statement(text, source, role, span)

    def _statement(self, text: str, source: str, role: Role, span: Span, derived: bool = False) -> Iterator[Statement]:
        short = concise(text) if is_whole(text) and not leans_back(text) else ""
        if len(short) > span[1] and not is_unfit(text):
            yield Statement(short, quoted(source), role, span, self.position, derived)


def _is_introduction(heading: str) -> bool:
    """Such as "About", of whomever."""
    return "".join(words(heading)[:1]) in word_set("prose", "introductions")


def _joined(before: str, sentence: str) -> str:
    joined = f"{before}{'' if is_japanese(sentence) else ' '}{sentence}".strip()
    return joined if len(joined) <= PASSAGE_LENGTH else sentence
