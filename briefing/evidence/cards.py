"""Layout as grammar: which lines around a name are that person's card or row."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from typing import Literal

from briefing.evidence.naming import looks_like_name
from briefing.evidence.roles import find_roles
from briefing.evidence.tokens import Span, Tokens
from briefing.text import fold
from briefing.text.names import EMAIL, UNSPACED, is_given_name
from briefing.text.titles import title_words
from briefing.text.vocabulary import phrases
from tools.web.page import Block, shared_depth

Line = Literal["name", "title", "named title", "prose", "other"]

Mentions = Callable[[str], list[Span]]
"""Finds the company's name in a line."""

_REACH = 4
_LONGEST_CARD = 14
_LONGEST_TITLE = 160
_TITLE_CLASS = re.compile(r"(?:position|designation|role|job(?:.?title)?)(?![\w-])")
_NUMBER = re.compile(r"\d{3}")


@dataclass(frozen=True)
class Card:
    name: int
    title: int | None
    lines: range
    """Indexes of blocks."""


@lru_cache(maxsize=20_000)
def kind_of(text: str) -> Line:
    if len(text) > _LONGEST_TITLE or (UNSPACED.search(text) and "。" in text):
        return "prose"
    if looks_like_name(text):
        return "name"
    tokens = Tokens(text)
    words = [token for token in tokens.all if token.kind == "word" and not UNSPACED.search(token.key)]
    verbs = [
        t for t in tokens.all if t.among("is", "was", "says", "pronouns", "appointed", "joined") and len(t.key) > 1
    ]
    verbs = [token for token in verbs if token.key not in ("'s", "は", "が", "am") and token.kind != "modifier"]
    verbs += [word for word in words if phrases("careers", "departs").fullmatch(word.key)]
    if verbs or len(words) > 4 - 2 * (text.endswith(".") and len(tokens) > 9) or text.endswith(("?", "!")):
        return "prose" if len(tokens) > 4 else "other"
    groups = [group for group in find_roles(tokens) if not group[0].seat]
    if not groups or EMAIL.search(text):
        return "other"
    before = tokens.between(0, groups[0][0].left)
    if any(token.among("common") for token in before) or len(before) > 7:
        return "other"
    lead = re.split(r"[,(|:]| [-–—] ", text)[0].strip()
    named = looks_like_name(lead) and not text.endswith(":")
    return "named title" if named or groups[0][0].taken or looks_like_name(text.partition(":")[2].strip()) else "title"


def card_at(blocks: Sequence[Block], at: int, mentions: Mentions) -> Card:
    """The card of the name that stands alone in block `at`."""
    layout = _Layout(blocks, at, mentions)
    title = layout.title()
    return Card(at, title, layout.lines(title))


class _Layout:
    def __init__(self, blocks: Sequence[Block], at: int, mentions: Mentions) -> None:
        self.blocks, self.at, self.mentions = blocks, at, mentions

    def depth(self, one: int, other: int) -> int:
        return shared_depth(self.blocks[one].path, self.blocks[other].path)

    def kind(self, index: int) -> Line:
        if not 0 <= index < len(self.blocks):
            return "prose"
        text = self.blocks[index].text
        kind = kind_of(text)
        if "name" in kind and index != self.at and any(start == 0 for start, _ in self.mentions(text)):
            return "other" if kind == "name" else "title"
        if kind == "other" and self._is_twin(index) and not is_field_line(text):
            return "name"
        return "other" if kind == "name" and index != self.at and not self._is_peer(index) else kind

    def _is_twin(self, index: int) -> bool:
        """A heading that is set like this name, in another card, is a name too, however it is spelt."""
        ours, theirs = self.blocks[self.at], self.blocks[index]
        alike = ours.kind == "heading" and (ours.style, len(ours.path)) == (theirs.style, len(theirs.path))
        return alike and ours.text != theirs.text and self.depth(self.at, index) < len(ours.path) - 1

    def _is_peer(self, index: int) -> bool:
        """Another person's name, rather than this one again, or a company or town that is set in another style."""
        ours, theirs = self.blocks[self.at], self.blocks[index]
        if theirs.text == ours.text or bool(UNSPACED.search(ours.text)) != bool(UNSPACED.search(theirs.text)):
            return False
        if abs(index - self.at) > 2 or (ours.kind, ours.style) == (theirs.kind, theirs.style):
            return True
        return self.depth(self.at, index) < len(ours.path) - 1

    def nearest(self, origin: int, step: int, kinds: tuple[Line, ...], reach: int) -> int | None:
        indexes = (origin + step * distance for distance in range(1, reach + 1))
        return next((i for i in indexes if 0 <= i < len(self.blocks) and self.kind(i) in kinds), None)

    def title(self) -> int | None:
        if (column := self._title_in_column()) is not None:
            return column
        if (cell := self._title_in_row()) is not None:
            return cell
        below, above = self._candidate(1), self._candidate(-1)
        if below is not None and above is not None:
            lead = self.depth(self.at, below) - self.depth(self.at, above)
            return below if lead > 0 or (lead == 0 and not self._titles_come_first(above)) else above
        if below is not None:
            return below if self._wins(below, 1) else None
        if above is not None:
            return above if self._wins(above, -1) else None
        label = self._label()
        return self._after_bio() if label is None else label

    def _title_in_row(self) -> int | None:
        """The one title of a table row that has no other name, however many cells stand between."""
        name = self.blocks[self.at]
        nearby = range(max(0, self.at - _LONGEST_CARD), min(len(self.blocks), self.at + _LONGEST_CARD))
        row = [at for at in nearby if name.style.startswith("td") and self.depth(self.at, at) >= len(name.path) - 1]
        titles = [at for at in row if self.kind(at) == "title"]
        rivals = [at for at in row if "name" in self.kind(at) and self.blocks[at].path != name.path]
        return titles[0] if len(titles) == 1 and not rivals and self.blocks[titles[0]].path != name.path else None

    def _after_bio(self) -> int | None:
        """The card's one title, where it closes the card and is set as a heading or classed as a title."""
        inside = [at for at in self.lines(None) if self.depth(self.at, at) >= len(self.blocks[self.at].path) - 1]
        titles = [at for at in inside if self.kind(at) == "title"]
        if (
            len(titles) != 1
            or self.depth(titles[0], min(titles[0] + 1, len(self.blocks) - 1)) == len(self.blocks[self.at].path) - 1
        ):
            return None
        block = self.blocks[titles[0]]
        return titles[0] if block.level > self.blocks[self.at].level > 0 or _TITLE_CLASS.search(block.style) else None

    def _candidate(self, step: int) -> int | None:
        """The nearest title on one side, unless it sits closer to somebody else's name."""
        found = self.nearest(self.at, step, ("title", "name", "named title", "prose"), _REACH)
        if found is None or self.kind(found) != "title":
            return None
        in_one_card = self.depth(found, self.at) >= max(2, len(self.blocks[found].path) - 1)
        if self.blocks[found].aside != self.blocks[self.at].aside and not in_one_card:
            return None
        if step > 0 and self.blocks[found].text.endswith((":", "：")):
            return None
        if step > 0 and self._is_labelled() and self.blocks[found].path != self.blocks[self.at].path:
            return None
        rival = self.nearest(found, step, ("name",), _REACH)
        peer = self.nearest(self.at, -step, ("name",), _LONGEST_CARD)
        ours = self.depth(found, self.at)
        closer = rival is not None and self.depth(found, rival) > ours
        outside = peer is not None and self.depth(peer, self.at) > ours
        between = self.blocks[min(found, self.at) + 1 : max(found, self.at)]
        parted = any(0 < block.level < (self.blocks[self.at].level or 3) for block in between)
        return None if closer or outside or parted or self._in_other_row(found) else found

    def _is_labelled(self) -> bool:
        """The name answers the line above it, as after "Responsible for content:"."""
        label = self.blocks[self.at - 1]
        return label.text.endswith((":", "：")) and label.path == self.blocks[self.at].path

    def _in_other_row(self, title: int) -> bool:
        block = self.blocks[title]
        beside = (self.depth(title, i) for i in (title - 1, title + 1) if 0 <= i < len(self.blocks))
        is_row = block.style.startswith("td") and len(block.path) - 1 in beside
        return is_row and self.depth(title, self.at) < len(block.path) - 1

    def _wins(self, title: int, step: int) -> bool:
        rival = self.nearest(title, step, ("name",), _REACH)
        if rival is not None and self.depth(title, rival) == self.depth(title, self.at):
            return self._titles_come_first(title) == (step < 0)
        # A heading that opens a new part of the page is not the end of this card.
        ours, theirs = self.blocks[self.at], self.blocks[title]
        return not (
            step > 0
            and theirs.kind == "heading"
            and theirs.level < ours.level
            and self.depth(self.at, title) < len(ours.path) - 2
        )

    def _titles_come_first(self, title: int) -> bool:
        """In a flat run of names and titles, whichever kind opens the run leads each pair."""
        ours, theirs = self.blocks[self.at], self.blocks[title]
        if theirs.text.endswith((":", "：")):
            return True
        if theirs.kind == "heading" != ours.kind:
            return True
        depth, first = self.depth(self.at, title), min(self.at, title)
        for _ in range(200):
            earlier = self.nearest(first, -1, ("name", "title"), _REACH)
            if earlier is None or self.depth(earlier, self.at) < depth:
                break
            first = earlier
        # A line that is set like the titles is one, though its words are unknown to us.
        opener = self.blocks[first - 1]
        is_label = first > 0 and self.kind(first - 1) == "other" and opener.path == theirs.path != ours.path
        return self.kind(first) == "title" or is_label

    def _run(self, origin: int, kind: Line) -> range:
        """The unbroken lines of one kind around `origin`."""
        start = end = origin
        while origin - start < _LONGEST_CARD and self.kind(start - 1) == kind:
            start -= 1
        while end - origin < _LONGEST_CARD and self.kind(end + 1) == kind:
            end += 1
        return range(start, end + 1)

    def _title_in_column(self) -> int | None:
        """A row of names over a row of as many titles."""
        names = self._run(self.at, "name")
        if len(names) < 2 or self.kind(names.stop) != "title":
            return None
        titles = self._run(names.stop, "title")
        rows = self.depth(names[0], names[-1]) > self.depth(names[-1], titles[0]) < self.depth(titles[0], titles[-1])
        return titles[self.at - names.start] if rows and len(titles) == len(names) else None

    def _label(self) -> int | None:
        """One title over several names: "Geschäftsführer:", then a name on each line."""
        label = self._run(self.at, "name").start - 1
        if self.kind(label) != "title":
            return None
        block = self.blocks[label]
        is_label = block.text.endswith((":", "：")) or (
            block.kind == "heading" and self.blocks[self.at].kind != "heading"
        )
        return label if is_label and self.depth(label, self.at) >= len(block.path) - 1 else None

    def lines(self, title: int | None) -> range:
        """From the name or its title to where the next person, or the next part of the page, begins."""
        start = min(self.at, title) if title is not None and abs(title - self.at) <= _REACH else self.at
        end = max(self.at, title) if title is not None and abs(title - self.at) <= _REACH else self.at
        rivals = [self.nearest(self.at, step, ("name", "named title"), _LONGEST_CARD) for step in (-1, 1)]
        floor = max((self.depth(self.at, rival) for rival in rivals if rival is not None), default=0)
        flat = end + 1 < len(self.blocks) and self.depth(self.at, min(self.at + 1, end + 1)) <= floor
        while end + 1 < len(self.blocks) and end - self.at < _LONGEST_CARD and end + 1 != rivals[1]:
            block = self.blocks[end + 1]
            opens_part = block.kind == "heading" and 0 < block.level <= self.blocks[self.at].level
            if (
                self.depth(self.at, end + 1) < floor + (not flat)
                or opens_part
                or block.aside > self.blocks[self.at].aside
            ):
                break
            if flat and start < self.at and self.kind(end + 1) == "title":
                break
            end += 1
        return range(start, end + 1)


def label_over_names(blocks: Sequence[Block], at: int) -> str:
    """The title above a line of several names: "Geschäftsführer", then "Ann Lee, Bob Ray"."""
    label, names = blocks[at - 1], re.split(r", | und | & | et | y ", blocks[at].text[:_LONGEST_TITLE])
    leads = label.text.endswith(":") or label.kind == "heading" or label.path == blocks[at].path
    fits = at and leads and len(names) > 1 and all(map(looks_like_name, names)) and kind_of(label.text) == "title"
    return label.text if fits else ""


def plural_label(blocks: Sequence[Block], at: int) -> int | None:
    """The heading of a list of bare names that gives each a role: "Partners"."""
    above = (i for i in range(at - 1, max(-1, at - 60), -1) if kind_of(blocks[i].text) != "name")
    label = next(above, None) if blocks[at].kind == "item" else None
    fits = label is not None and blocks[label].kind == "heading" and fold(blocks[label].text) in title_words("plurals")
    return label if fits else None


def is_classed_as_title(blocks: Sequence[Block], at: int) -> bool:
    """The markup calls the line under a name a job title, whatever its words."""
    name, block = blocks[at - 1], blocks[at]
    fits = _TITLE_CLASS.search(block.style) and not _TITLE_CLASS.search(name.style) and block.text[-1] not in ".!?:"
    short = block.text.count(" ") < 6 and not _NUMBER.search(block.text) and not block.links
    return bool(fits) and short and shared_depth(name.path, block.path) >= len(name.path) - 1


def fills_title_slot(blocks: Sequence[Block], at: int) -> bool:
    """Whether a line in words unknown to us stands where the cards around it have their titles: "Captain of Fun"."""
    name, block = blocks[at - 1], blocks[at]
    tokens = Tokens(block.text[:_LONGEST_TITLE]).all
    if any(token.kind == "role" for token in tokens):
        fits = len(tokens) < 12 and block.text[-1] not in ".!?" and block.style != name.style
        fits = fits and not any(t.kind == "name" and is_given_name(t.key) for t in tokens[:3])
    else:
        fits = " " in block.style and not block.links and kind_of(block.text) == "other" and len(tokens) < 7
        fits = fits and not any(t.kind == "date" or t.among("common", "at") or t.key in (",", ".") for t in tokens)
    if not fits:
        return False
    pairs = pairwise(blocks[max(0, at - 60) : at + 60])
    alike = [kind_of(line.text) for above, line in pairs if (above.style, line.style) == (name.style, block.style)]
    return alike.count("title") >= max(2, 0.5 * len(alike))


def is_field_line(text: str) -> bool:
    """A short line with no role word that still says what somebody does: "Customer Success"."""
    tokens = [token for token in Tokens(text).all if token.kind != "mark" and not token.among("and", "of")]
    known = sum(token.kind == "modifier" for token in tokens)
    plain = all(token.kind in ("modifier", "name", "word") and not token.is_legal_form for token in tokens)
    return 0 < len(tokens) < 7 and plain and known * 2 > len(tokens) and not _NUMBER.search(text)
