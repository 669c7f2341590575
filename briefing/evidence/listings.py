"""The dated headlines on a press index."""

import datetime as dt
from collections.abc import Iterator, Sequence

from briefing.evidence.wording import DATELINE
from briefing.text.articles import length_in_words
from briefing.text.dates import find_dates
from tools.web.page import Block, shared_depth

_MAX_BLOCKS = 600
_CARD = 5
"""How far from its date a headline may stand, in blocks."""


def dated_headlines(blocks: Sequence[Block]) -> Iterator[tuple[str, dt.date, str]]:
    """Each headline with its date and the words that give both. Where the layout leaves doubt, nothing."""
    blocks = blocks[:_MAX_BLOCKS]
    dated = {
        at: days[0] for at, block in enumerate(blocks) if len(block.text) < 260 and (days := find_dates(block.text))
    }
    stamps = [at for at in dated if length_in_words(blocks[at].text) < 8 and not _inline_headline(blocks[at])]
    for at, day in dated.items():
        if headline := _inline_headline(blocks[at]):
            yield headline, day, blocks[at].text
    step = _direction(blocks, stamps)
    for at in stamps:
        card = _card(blocks, at, stamps)
        titles = [other for other in card if _is_headline(blocks[other])]
        if not titles and len(card) == 0 and step:
            titles = [at + step]
        if titles:
            first, last = sorted((at, titles[0]))
            yield blocks[titles[0]].text, dated[at], " · ".join(block.text for block in blocks[first : last + 1])


def _is_headline(block: Block) -> bool:
    return 3 < length_in_words(block.text) < 40 and (block.kind == "heading" or bool(block.links))


def _inline_headline(block: Block) -> str:
    """A line that holds a date and, beside it, one linked or dashed headline."""
    links = [link.text for link in block.links if length_in_words(link.text) > 3]
    if len(links) == 1 and find_dates(rest := block.text.replace(links[0], " ")) and length_in_words(rest) < 10:
        return links[0]
    dateline = DATELINE.match(block.text) if block.kind == "item" else None
    return block.text[dateline.end() :] if dateline and find_dates(dateline[0]) else ""


def _card(blocks: Sequence[Block], at: int, stamps: list[int]) -> list[int]:
    """The other blocks of the element that holds this date and no other."""

    def shared(other: int) -> int:
        return shared_depth(blocks[at].path, blocks[other].path)

    index = stamps.index(at)
    rivals = [other for other in stamps[max(0, index - 1) : index + 2] if other != at]
    near = [other for other in range(max(0, at - _CARD), min(len(blocks), at + _CARD + 1)) if other != at]
    if rivals:
        floor = max(shared(other) for other in rivals) + 1
    else:
        floor = max((shared(other) for other in near if _is_headline(blocks[other])), default=0)
    return [other for other in near if shared(other) >= floor]


def _direction(blocks: Sequence[Block], stamps: list[int]) -> int:
    """In a flat list: 1 if every date has a headline after it, -1 if before it, 0 if both or neither."""

    def holds(step: int) -> bool:
        return all(0 <= at + step < len(blocks) and _is_headline(blocks[at + step]) for at in stamps)

    return holds(1) - holds(-1)
