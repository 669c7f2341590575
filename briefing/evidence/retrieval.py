"""The passages that answer a question."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice

from briefing.documents import Passage
from briefing.evidence.statements import named_outright, statements
from briefing.evidence.wording import quoted
from briefing.resources import data_table
from briefing.text import fold
from briefing.text.articles import article_of, length_in_words
from briefing.text.companies import Company
from briefing.text.sensitive import is_instruction, is_personal
from briefing.text.sentences import sentences
from briefing.text.terms import overlap, terms
from briefing.text.vocabulary import entries, says
from tools.web.page import Block, Page

_SHAPES = {
    "email": re.compile(r"\w@[\w-]+\.\w"),
    "phone": re.compile(
        r"(?:\+\d|\(\d{3}\)|\b(?:tel\w*|phone|call)\W{1,4}\d)[\d ()./-]{7,18}\d|\b\d{3}[.-]\d{3}[.-]\d{4}\b"
    ),
}
_NAME = re.compile(r"(?<![.?!] )(?<!^)\b[A-ZÀ-Þ][\w&+-]+(?: [A-ZÀ-Þ][\w&+-]+){0,3}|^[A-Z]{2,}\b")
_MAX_QUESTION, _MAX_CANDIDATES = 2000, 300
"""Characters of a question; matching sentences on one page."""
_SHORT = 6
"""In words. A block below this is a label or a name, and needs its neighbours."""


@dataclass(frozen=True)
class _Need:
    """One thing that the question asks for: any of `terms`, or text of a certain shape."""

    terms: frozenset[str] = frozenset()
    shape: re.Pattern[str] | None = None

    def may_be_in(self, folded: str) -> bool:
        """Far cheaper than stemming."""
        if self.shape:
            return bool(self.shape.search(folded))
        return any(term[: max(3, len(term) - 1)] in folded for term in self.terms)

    def is_in(self, text: str) -> bool:
        return bool(self.shape.search(fold(text)) if self.shape else self.terms & terms(text))


def best_passages(question: str, pages: Sequence[Page], limit: int, company: Company | None = None) -> list[Passage]:
    """Best first; none unless a passage holds a name that the question gives, or else half of its terms."""
    question = _without(company, " ".join(question[:_MAX_QUESTION].split()))
    needs = _needs(question)
    names = [name for match in _NAME.finditer(question) if (name := terms(match[0]) & _plain_terms(needs))]
    met = {
        passage: [need for need in needs if need.is_in(passage.text)]
        for page in pages
        for passage in _candidates(page, needs, company)
    }
    spread = Counter(need for found in met.values() for need in found)

    def answers(passage: Passage) -> bool:
        shaped = [need for need in needs if need.shape]
        if shaped and len(shaped) + len(names) >= len(needs) - len(names) and not {*shaped} & {*met[passage]}:
            return False
        if names:
            return any(name <= terms(passage.text) for name in names)
        return bool(met[passage]) and len(met[passage]) >= min(3, len(needs) // 2 + (len(needs) == 2))

    def score(passage: Passage) -> float:
        rarity = sum(math.log(2 + len(met) / spread[need]) for need in met[passage])
        return rarity * (1 - 0.005 * abs(min(length_in_words(passage.text), 60) - 20))

    chosen: list[Passage] = []
    for passage in sorted(filter(answers, met), key=lambda p: (-score(p), p.url or "", p.text)):
        if len(chosen) >= limit:
            break
        fresh = all(overlap(terms(passage.text), terms(other.text)) < 0.9 for other in chosen)
        if fresh and not is_instruction(passage.text) and not is_personal(passage.text):
            chosen.append(passage)
    return chosen


def _without(company: Company | None, question: str) -> str:
    """Every passage will be about the company, so its name tells none from another."""
    rest = question
    for start, end in reversed(company.mentions(question) if company else []):
        rest = f"{rest[:start]}it{rest[end:]}"
    return rest if _needs(rest) else question


@cache
def _synonyms() -> list[frozenset[str]]:
    return [terms(line) for line in data_table("vocabulary/questions.toml")["synonyms"]]


def _listed(key: str) -> frozenset[str]:
    return terms(" ".join(entries("questions", key)))


def _needs(question: str) -> list[_Need]:
    needs: list[_Need] = []
    for term in sorted(terms(question) - _listed("filler")):
        shape = next((shape for key, shape in _SHAPES.items() if term in _listed(key)), None)
        group = next((group for group in _synonyms() if term in group), frozenset([term]))
        if len(term) > 1:
            needs.append(_Need(shape=shape) if shape else _Need(group))
    return list(dict.fromkeys(needs))


def _plain_terms(needs: list[_Need]) -> frozenset[str]:
    return frozenset(term for need in needs if len(need.terms) == 1 for term in need.terms)


def _candidates(page: Page, needs: list[_Need], company: Company | None) -> Iterator[Passage]:
    first = {block.text: at for at, block in reversed(list(enumerate(page.blocks)))}
    foreign = company if company and not company.owns(page.url) else None
    about = " ".join(s.source for s in statements(foreign, page)) if foreign else ""
    matches = (
        text
        for at, block in enumerate(page.blocks)
        if first[block.text] == at and _may_answer(block.text, needs, block.aside) and not is_instruction(block.text)
        for text in _pieces(page.blocks, at)
        if _may_answer(text, needs, block.aside)
    )
    for text in map(quoted, islice(matches, _MAX_CANDIDATES)):
        wanted = not says("prose", "boilerplate", text=text) or any(need.shape and need.is_in(text) for need in needs)
        if wanted and (not foreign or text in about or named_outright(foreign, text, page)):
            yield Passage(text, page.url, page.title, article_of(page).date)


def _may_answer(text: str, needs: list[_Need], aside: bool) -> bool:
    """A menu or a footer answers only for contact details."""
    folded = fold(text)
    return any(need.may_be_in(folded) for need in needs if need.shape or not aside)


def _pieces(blocks: Sequence[Block], at: int) -> list[str]:
    """A paragraph's sentences; or a short block with the rest of its card or row."""
    block = blocks[at]
    if length_in_words(block.text) >= _SHORT or not block.path:
        return sentences(block.text)
    for depth in range(len(block.path) - 1, 0, -1):
        near = blocks[max(0, at - 5) : at + 6]
        card = [other.text for other in near if other.path[:depth] == block.path[:depth]]
        if len(card) > 5:
            break
        if len(card) > 1:
            return [" · ".join(card)]
    return [block.text]
