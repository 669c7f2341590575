"""Everything that one page says of one person, and how far it ties them to the company."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise
from weakref import WeakKeyDictionary

from briefing.documents import Passage
from briefing.evidence.card_titles import (
    EDGES,
    card_tenures,
    line_below,
    short_lines,
    title_line,
    whole_title,
    without_contacts,
)
from briefing.evidence.cards import Card, card_at, is_field_line, kind_of, label_over_names
from briefing.evidence.careers import read_sentence
from briefing.evidence.doubts import has_own_sign, hints_at_change
from briefing.evidence.naming import Name, names_in, rough
from briefing.evidence.pronouns import first_person, subject_pronoun
from briefing.evidence.readings import Basis, Reading, Remark, Sighting, excerpt
from briefing.evidence.roles import find_roles
from briefing.evidence.split_names import with_whole_names
from briefing.evidence.surroundings import Surroundings
from briefing.evidence.tenures import HELD, Tenure
from briefing.evidence.tokens import Span, Tokens
from briefing.text import fold
from briefing.text.companies import Company
from briefing.text.names import EMAIL, UNSPACED, is_honorific, parse_attendee, same_person
from briefing.text.sensitive import is_instruction
from briefing.text.sentences import sentences
from briefing.text.titles import has_role_word, is_board_title, is_vague, same_title, title_words
from tools.web.page import Link, Page

_MOST_BLOCKS = 60
"""That name the person, on one page."""
_MOST_SENTENCES = 120
"""About the person, on one page."""
_LONGEST_PARAGRAPH = 3000
_LONGEST_TITLE = 160
_LONGEST_SENTENCE = 1200
_INTRODUCTION = re.compile(r"(?i)\b(?:my name is|I am|I['’]m|ich bin|mein Name ist|je suis|je m['’]appelle) $")
_LETTERS = re.compile(r"\(?(?:[A-Z][a-z]{0,2}\.|[A-Z][\w.+-]{0,6}[A-Z][a-z]?\.?|Hons)\)?[®™]?,?")
_RUN_IN = re.compile(r" [-–—] ?([A-Z][^.]{2,120}?)(?:, [a-z]+ [^.]{12}|(?<=\w{4})\. [A-Z])")
"""A title between a dash and the bio that runs on from it."""
_ROMANISED = re.compile(r"[（(][A-Za-z ]+[)）]")
_BESIDE_NAME = re.compile(
    r"\([\w/.]+\)|[（(][\u3041-\u30ff ]+[)）]"
    r"|^(?:[Bb]y|Meet|About|Von|Par|Por) |^(?:Name|Nom|Nombre|氏名) ?[:：]"
    r"|[*†~氏様]|(?:, ?[A-Z][A-Za-z.-]{0,6}[A-Z]\.?)+$"
)


@dataclass
class _Cache:
    rough: list[str]
    readings: dict[tuple[Name, Company], Reading] = field(default_factory=dict)


_CACHES: WeakKeyDictionary[Page, _Cache] = WeakKeyDictionary()


def read_page(page: Page, name: Name, company: Company) -> Reading:
    if (cache := _CACHES.get(page)) is None:
        cache = _CACHES[page] = _Cache([rough(block.text) for block in page.blocks])
    if (name, company) not in cache.readings:
        likely = [at for at, text in enumerate(cache.rough) if name.needle.search(text)]
        if (whole := with_whole_names(page, name, likely[:_MOST_BLOCKS])) is not page:
            likely = [at for at, block in enumerate(whole.blocks) if name.needle.search(rough(block.text))]
        cache.readings[name, company] = _Reader(whole, name, company).read(likely) if likely else Reading()
    return cache.readings[name, company]


class _Reader:
    def __init__(self, page: Page, name: Name, company: Company) -> None:
        self.page, self.blocks, self.name = page, page.blocks, name
        self.around = Surroundings(page, company, name)
        self.reading = Reading(own=self.around.own)
        self.sentences_read = 0
        self.own_words: set[int] = set()
        """The blocks in which "I" is this person."""

    def read(self, likely: list[int]) -> Reading:
        """`likely` are the blocks that hold the surname."""
        named: dict[int, list[Span]] = {}
        for at in likely[: _MOST_BLOCKS * 10]:
            if len(named) < _MOST_BLOCKS and (spans := self.name.spans(self.blocks[at].text)):
                named[at] = spans
        if not named:
            return self.reading
        self.reading.spellings = [
            parse_attendee(self.blocks[at].text[start:end]).name for at, spans in named.items() for start, end in spans
        ]
        cards = {
            at: card_at(self.blocks, at, self.around.mentions)
            for at, spans in named.items()
            if not (rest := self._rest(at, spans)) or self._is_company(rest)
        }
        bios = {line for card in cards.values() for line in card.lines}
        close = bios | {line for at in named for line in range(at, min(at + 4, len(self.blocks)))}
        by_surname = set(likely[:_MOST_BLOCKS]) if self._surname_is_theirs(likely[:_MOST_BLOCKS]) else set()
        self.own_words = self._own_words(named, bios)
        subject = -2  # the last block that ended with this person as its subject
        for at in sorted(close | by_surname | self.own_words):
            follows = subject == at - 1
            if at in cards:
                self._read_card(cards[at], self._rest(at, named[at]))
                subject = at
            elif (
                (at in named and self._read_line(at, named[at]))
                or self._read_prose(at, at in close or follows, at in by_surname or at in bios, follows)
                or (follows and at in bios and kind_of(self.blocks[at].text) != "prose")
            ):
                subject = at
        sightings = self._without_day_jobs(self.reading.sightings)
        stays = any(s.tenure.employer == "ours" and s.tenure.tense in HELD for s in sightings)
        if arrivals := [s.passage for s in sightings if s.tenure.employer == "ours" and _is_arrival(s)]:
            # The signs are of that change, unless one sentence tells of giving up a post and taking another.
            own = [p for p in arrivals if any(has_own_sign(p.text[end:]) for _, end in self.name.spans(p.text))]
            self.reading.doubts = [doubt for doubt in self.reading.doubts if doubt in own]
        elif not stays:
            self.reading.doubts = [doubt for doubt in self.reading.doubts if self.around.mentions(doubt.text)]
        self.reading.sightings = [replace(sighting, moved_on=not stays) for sighting in sightings]
        return self.reading

    def _own_words(self, named: dict[int, list[Span]], bios: set[int]) -> set[int]:
        """The person's bio, the lines after "My name is", or the whole of a personal site."""
        lines = set(bios)
        for at, spans in named.items():
            if _INTRODUCTION.search(self.blocks[at].text[: spans[0][0]][-20:]):
                lines.update(range(at, min(at + 2, len(self.blocks))))
        if self.around.is_personal_site:
            lines.update(range(min(len(self.blocks), _MOST_BLOCKS)))
        blocks = ((at, self.blocks[at]) for at in lines)
        return {at for at, block in blocks if not block.quoted and first_person(block.text[:_LONGEST_PARAGRAPH])}

    def _is_company(self, text: str) -> bool:
        return len(text) < 60 and [t.kind for t in self.around.tokens(text).all if t.kind != "mark"] == ["company"]

    def _rest(self, at: int, spans: list[Span]) -> str:
        """What a line holds beside the name, its pronouns and its letters."""
        text = self.blocks[at].text
        rest = text[: spans[0][0]] + text[spans[0][1] :]
        only_letters = not spans[0][0] and kind_of(text) == "name" and not has_role_word(rest)
        if only_letters and self.around.is_standing and not self.around.mentions(rest):
            return ""
        if len(rest) < 80 and kind_of(rest.strip(EDGES)) != "title" and not self.around.mentions(rest):
            rest = _BESIDE_NAME.sub("", _ROMANISED.sub("", rest) if UNSPACED.search(text) else rest)
            rest = " ".join(
                word for word in rest.split() if not (is_honorific(word.strip("()")) or _LETTERS.fullmatch(word))
            )
        return rest.strip(EDGES).lstrip(". ")

    def _surname_is_theirs(self, likely: list[int]) -> bool:
        """False if a relative is on the page too."""
        return not any(
            Name(other).keys[-1] == self.name.keys[-1]
            and not same_person(other, self.name.written)
            and not any(other in spelling for spelling in self.reading.spellings)
            for other in names_in(self.blocks[at].text[:_LONGEST_PARAGRAPH] for at in likely)
        )

    def _passage(self, text: str, around: Span = (0, 0)) -> Passage:
        return Passage(excerpt(text, around), self.page.url, self.page.title, self.around.date)

    def _note(self, passage: Passage, lines: range) -> None:
        """Record a place where the full name stands."""
        self.reading.mentions.append(passage)
        blocks = [block for line in lines if len((block := self.blocks[line]).text) <= _LONGEST_PARAGRAPH]
        if self.around.own or any(map(self.around.mentions, (passage.text, *(block.text for block in blocks)))):
            self.reading.near.append(passage)
        for block in blocks:
            written = [Link(f"mailto:{match[0]}", match[0]) for match in EMAIL.finditer(block.text)]
            source = self._passage(block.text) if written and written[0].text not in passage.text else passage
            self.reading.links += [(link, source) for link in (*block.links, *written)]

    def _read_card(self, card: Card, employer: str) -> None:
        """`employer` is the company, if it shares the line of the name."""
        title = title_line(self.around, card)
        extras = short_lines(self.around, card, title)
        shown = sorted({card.name, card.name if title is None else title, *extras})
        passage = self._passage(" · ".join(self.blocks[at].text for at in shown))
        self._note(passage, card.lines if self.around.own else card.lines[:5])
        if title is not None:
            self._read_title(card.name, whole_title(self.around, title, extras), extras, passage, employer)

    def _read_line(self, at: int, spans: list[Span]) -> bool:
        """A card on one line: "Ann Lee – Head of Quality"."""
        text = self.blocks[at].text
        rest = self._rest(at, spans)
        if self.around.is_legal and (label := label_over_names(self.blocks, at)):
            passage = self._passage(f"{label} · {text}")
            self._note(passage, range(at, at + 1))
            self._read_title(at, label, [], passage)
            return True
        lead = _RUN_IN.match(text, spans[0][1]) if self.around.is_standing and not spans[0][0] else None
        if lead and kind_of(lead[1]) == "title":
            self._read_title(at, lead[1], [], self._passage(text[: lead.end(1)]))
        if len(spans) > 1 or text[: spans[0][0]].strip(EDGES + "~") or (text[-1] in ".。" and rest.count(" ") > 3):
            return False
        if rest[0] in "(（" and rest[-1] in ")）" and rest.count(rest[0]) == 1:
            rest = rest[1:-1]
        rest = without_contacts(rest) or rest
        is_field = self.around.is_standing and is_field_line(rest) and text[spans[0][1] :].lstrip()[0] in "-–—|"
        if rest[0].islower() or not rest[0].isalpha() or not (is_field or kind_of(rest) == "title"):
            return False
        if ":" in rest or (names_in([rest]) and len(find_roles(Tokens(rest))) > 1):
            return False
        extras = line_below(self.around, at)
        passage = self._passage(" · ".join(self.blocks[line].text for line in (at, *extras)))
        self._note(passage, range(at, at + 1 + len(extras)))
        self._read_title(at, rest, extras, passage)
        return True

    def _read_title(self, at: int, text: str, extras: list[int], passage: Passage, employer: str = "") -> None:
        lines = [*filter(None, [employer]), *(self.blocks[line].text for line in extras)]
        for tenure in card_tenures(self.around, at, text, lines):
            self._add(at, tenure, passage, in_card=True)

    def _read_prose(self, at: int, is_close: bool, by_surname: bool, follows: bool) -> bool:
        """Whether the block ends with this person as its subject."""
        seen = False
        text = self.blocks[at].text
        # A label's line is full of abbreviations: "Inh. Ann Lee".
        for whole in [text] if kind_of(text) in ("title", "named title") and text[-1] != "." else sentences(text):
            if self.sentences_read >= _MOST_SENTENCES:
                break
            full = self.name.spans(whole)
            sentence = excerpt(whole, full[0] if full else (0, 0)) if len(whole) > _LONGEST_SENTENCE else whole
            full = full if sentence is whole else self.name.spans(sentence)
            spans = full + (self.name.short_spans(sentence, given=is_close) if by_surname or is_close or full else [])
            spans = spans or (subject_pronoun(sentence) if follows else [])
            spans += first_person(sentence) if at in self.own_words and self.around.mentions(sentence) else []
            if spans and not is_instruction(sentence):
                seen, follows = True, self._read_sentence(at, sentence, sorted(spans), bool(full))
            elif follows:
                follows = not names_in([sentence])
                if follows and seen and not self.around.is_standing and has_own_sign(sentence[:60]):
                    self.reading.doubts.append(self._passage(sentence))
        return follows and seen

    def _read_sentence(self, at: int, sentence: str, spans: list[Span], in_full: bool) -> bool:
        """Whether the person is its subject."""
        self.sentences_read += 1
        tokens = self.around.tokens(sentence, spans)
        passage = self._passage(sentence, spans[0])
        if in_full:
            self._note(passage, range(at, at + 1))
        found = [*read_sentence(tokens), *self._where_clause(tokens)]
        tenures = tuple(self._add(at, tenure, passage, in_card=False) for tenure in found)
        first = next((i for i, token in enumerate(tokens.all) if token.kind == "person"), 0)
        opening = tokens.between(0, first)
        fronted = bool(opening) and opening[0].kind == "grammar" and opening[-1].key == ","
        is_subject = fronted or tokens[first - 1].among("appointed", "says") or all(t.kind != "name" for t in opening)
        is_subject = is_subject or any(tenure.tense == "appointed" for tenure in tenures)
        is_subject = is_subject and not tokens[first - 1].among("to", "succeeds") and tokens[first - 1].key != "with"
        names_company = any(token.kind == "company" for token in tokens.all)
        if not (self.blocks[at].aside or self.around.is_standing) and hints_at_change(tokens, tenures):
            self.reading.doubts.append(passage)
        if not self.blocks[at].aside:
            self.reading.remarks.append(Remark(passage, tenures, is_subject, self.blocks[at].text, names_company))
        later = tokens.between(first, len(tokens))
        # "She" after "Ann Lee interviewed Pia Ray" could be either.
        hands_over = any(
            verb.key.endswith(("ed", "s"))
            and verb.kind != "modifier"
            and not verb.capital
            and not verb.among("joined", "as", "is", "was")
            and verb.key not in ("founded", "co-founded", "attended", "'s")
            and given.kind == family.kind == "name"
            for verb, given, family in zip(later, later[1:], later[2:], strict=False)
        )
        return is_subject and not hands_over

    def _where_clause(self, tokens: Tokens) -> Iterator[Tenure]:
        """As in "Ann Lee works at Acme, where she is CFO"."""
        for at, token in enumerate(tokens.all):
            if token.key in ("where", "wo", "ou", "donde") and (pronoun := tokens[at + 1]).among("pronouns"):
                ours = tokens[at - 1 - (tokens[at - 1].key == ",")].kind == "company"
                clause = self.around.tokens(tokens.text[pronoun.start :], [(0, pronoun.end - pronoun.start)])
                for tenure in read_sentence(clause):
                    is_open = tenure.employer in ("unstated", "referred")
                    yield replace(tenure, employer="ours" if ours else "other") if is_open else tenure

    def _add(self, at: int, tenure: Tenure, passage: Passage, in_card: bool) -> Tenure:
        """Record a tenure, with the employer that the page implies if it names none."""
        basis: Basis = "stated"
        if len(tenure.title) > _LONGEST_TITLE:
            return replace(tenure, employer="unstated")
        if tenure.employer in ("unstated", "referred"):
            year = passage.date.year if passage.date else 9999
            recalled = tenure.tense == "appointed" and tenure.year is not None and tenure.year < year - 1
            # An earlier job may have been anywhere.
            history = (tenure.tense == "past" or recalled) and not in_card and tenure.employer == "unstated"
            visits = (
                not in_card
                and not self.around.is_legal
                and tenure.tense == "current"
                and self._may_be_outsider(tenure, passage.text)
            )
            implied = not history and not visits and self.around.implies_company(at, "" if in_card else passage.text)
            tenure, basis = replace(tenure, employer="ours" if implied else "unstated"), "implied"
        is_stated = basis == "stated"
        listed = self.around.is_standing and not self.blocks[at].quoted and (in_card or tenure.tense == "current")
        basis = "roster" if tenure.employer == "ours" and listed else basis
        self.reading.sightings.append(Sighting(tenure, passage, basis, in_card, is_stated))
        return tenure

    def _may_be_outsider(self, tenure: Tenure, sentence: str) -> bool:
        """A mayor or an analyst, or a "Chairman Lee" who is only mentioned."""
        if tenure.employer != "unstated" or fold(tenure.title) not in title_words("outsiders", "styles"):
            return False
        if fold(tenure.title) in title_words("outsiders"):
            return True
        tokens = self.around.tokens(sentence, self.name.spans(sentence)).all
        styled = any(role.kind == "role" and after.kind == "person" for role, after in pairwise(tokens))
        return styled and not any(token.kind == "company" or token.among("says") for token in tokens)

    def _without_day_jobs(self, sightings: list[Sighting]) -> list[Sighting]:
        """A title with no employer is the one that the same page places elsewhere."""
        held = [sighting for sighting in sightings if sighting.tenure.tense in HELD]
        elsewhere = [
            s.tenure
            for s in held
            if s.tenure.employer == "other" and not (s.tenure.year and s.tenure.tense == "appointed")
        ]
        stated = [s.tenure for s in sightings if s.tenure.employer == "ours" and s.is_stated]

        def is_day_job(sighting: Sighting) -> bool:
            title = sighting.tenure.title
            if sighting.is_stated or is_board_title(title) or any(same_title(title, tenure.title) for tenure in stated):
                return False
            in_passing = sighting.basis == "implied" and not stated and not sighting.in_card
            return any(
                in_passing or (same_title(title, tenure.title) and not is_vague(tenure.title))
                for tenure in elsewhere
                if not (tenure.organisation and tenure.organisation in title)
            )

        return [
            replace(s, tenure=replace(s.tenure, employer="unstated"))
            if s.tenure.employer == "ours" and is_day_job(s)
            else s
            for s in sightings
        ]


def _is_arrival(sighting: Sighting) -> bool:
    year, day = sighting.tenure.year, sighting.passage.date
    return sighting.tenure.tense == "appointed" and (year is None or day is None or year >= day.year)
