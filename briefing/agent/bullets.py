"""Showing passages to a model, and keeping only those of its bullets that the passages support."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from briefing.documents import Fact, Passage
from briefing.events import Dropped
from briefing.text import overlap, shorten, spell_date
from briefing.text.domains import host_of
from briefing.text.sensitive import is_instruction, is_personal
from briefing.text.sentences import sentences
from briefing.text.terms import terms
from briefing.verify import objection, suggestion_objection

MAX_LINES = 20
MAX_BULLET_CHARACTERS = 300
MIN_BULLET_CHARACTERS = 15
UNCITED_OVERLAP = 2 / 3
_LIST_MARK = re.compile(r"^\s*(?:(?:[-*•–]|\d{1,2}[.)])\s+)+")
COUNT_TITLE = "CRM count"
"""The title of a passage that sums up rows rather than being one."""
FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_CITATION = re.compile(r" ?(?:\[s?\d{1,4}(?:[,;] ?s?\d{1,4})*\]|\(s\d{1,4}(?:[,;] ?s\d{1,4})*\)|\[id\])")
_MARK_AFTER_STOP = re.compile(r"([.!?])((?: ?\[s?\d{1,4}(?:[,;] ?s?\d{1,4}){0,9}\]){1,10})")
_AFTER_UNIT = re.compile(r"(?<=°[CF]\.|/[hs]\.) ")
"""That letter is no initial."""
_LABEL = re.compile(r"^(?:talking point|question|next steps?)(?: \d)?: *", re.IGNORECASE)
_NOTHING = re.compile(r"(?:none|not found|n/a)\W*$|i (?:don.t|do not) have enough", re.IGNORECASE)


class Ledger:
    """Numbers the passages of one conversation."""

    def __init__(self) -> None:
        self._numbers: dict[Passage, int] = {}

    @property
    def passages(self) -> list[Passage]:
        return list(self._numbers)

    def show(self, passages: Iterable[Passage]) -> str:
        """Each passage on a line that reads `[s3] text`, under a line with its origin and date."""
        lines, last_origin = [], ""
        for passage in passages:
            origin = host_of(passage.url) if passage.url else "our records"
            origin += f", {spell_date(passage.date)}:" if passage.date else ":"
            if origin != last_origin:
                lines.append(last_origin := origin)
            lines.append(f"{self.cite([passage])} {' '.join(passage.text.split())}")
        return "\n".join(lines)

    def cite(self, passages: Iterable[Passage]) -> str:
        return "".join(f"[s{self._numbers.setdefault(passage, len(self._numbers) + 1)}]" for passage in passages)

    def read(self, reply: str) -> Iterator[tuple[str, list[Passage]]]:
        """Each bullet of a reply, with the known passages that it cites."""
        known = self.passages
        for line in _as_bullets(reply):
            numbers = dict.fromkeys(int(n) for mark in _CITATION.findall(line) for n in re.findall(r"\d+", mark))
            text = _LABEL.sub("", _CITATION.sub("", _LIST_MARK.sub("", line)).replace("**", "").strip())
            if text and not text.endswith(":") and not _NOTHING.match(text):
                yield text, [known[number - 1] for number in numbers if 0 < number <= len(known)]


def _as_bullets(reply: str) -> Iterator[str]:
    """Small models answer in prose, and there each sentence stands or falls alone."""
    for line in reply.splitlines()[: 3 * MAX_LINES]:
        line = _MARK_AFTER_STOP.sub(r"\2\1", line[: 8 * MAX_BULLET_CHARACTERS])
        if _LIST_MARK.match(line):
            yield line
        elif not line.lstrip().startswith(("#", "<", "{", "`")):
            yield from (sentence for part in _AFTER_UNIT.split(line) for sentence in sentences(part))


@dataclass(frozen=True)
class Checked:
    kept: tuple[Fact, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    declined: bool = False
    """The model said that the passages hold nothing on the subject."""


def check_bullets(reply: str, ledger: Ledger, about: str, offer: str | None = None) -> Checked:
    """`about` names the subject, which passages often leave unsaid. With an `offer`, the bullets are suggestions."""
    kept, dropped = [], []
    for text, cited in list(dict(ledger.read(reply)).items())[:MAX_LINES]:
        options = [cited] if cited else [[passage] for passage in _likely_sources(text, ledger.passages)]
        reasons = [
            _objection(text, option, about, offer) or _mix_up(text, option, ledger.passages, about)
            for option in options
        ]
        if None in reasons:
            kept.append(Fact(text, tuple(options[reasons.index(None)])))
        else:
            dropped.append(
                Dropped(shorten(text, MAX_BULLET_CHARACTERS), str(reasons[0] if reasons else "it cites nothing"))
            )
    return Checked(tuple(kept), tuple(dropped), not kept and bool(_NOTHING.match(reply.strip('-*" \n'))))


def _likely_sources(text: str, passages: Sequence[Passage]) -> list[Passage]:
    """Small models forget to cite. A passage that has most of a bullet's words and supports it is as good."""
    shares = {passage: overlap(text, passage.text) for passage in passages}
    return sorted((one for one in shares if shares[one] >= UNCITED_OVERLAP), key=lambda one: -shares[one])


def _mix_up(text: str, cited: Sequence[Passage], known: Sequence[Passage], about: str) -> str | None:
    """Rows of one table differ only in a name and some figures, so a line can be true to the wrong row."""
    opening = text.split()[0].strip(":,").removesuffix("'s")
    is_name = terms(opening) and any(re.search(rf"[\w,:] {re.escape(opening)}\b", one.text) for one in known)
    if is_name and not terms(opening) <= terms(" ".join([about, *(one.text for one in cited)])):
        return f"“{opening}” is in another source than its figures"
    rows = [one for one in cited if one.origin not in ("page", "search", "document") and one.title != COUNT_TITLE]
    for row in rows if len(rows) > 1 else ():
        others = " ".join(one.text for one in cited if one != row)
        figures = {*FIGURE.findall(text)} & {*FIGURE.findall(row.text)} - {*FIGURE.findall(others)}
        if figures and not any(term.isalpha() for term in terms(text) & terms(row.text) - terms(others)):
            return f"“{min(figures)}” belongs to a record that it does not name"
    return None


def _objection(text: str, passages: Sequence[Passage], about: str, offer: str | None) -> str | None:
    if not MIN_BULLET_CHARACTERS <= len(text) <= MAX_BULLET_CHARACTERS:
        return "it is too short or too long for a bullet"
    if text.partition(" ")[0].islower() and not any(passage.text.startswith(text[:8]) for passage in passages):
        return "it is a fragment"
    if is_personal(text) or is_instruction(text):
        return "it is not a professional fact"
    if offer is not None and any(overlap(text, passage.text) == 1 for passage in passages):
        return "it repeats its source and suggests nothing"
    dates = (spell_date(passage.date) for passage in passages if passage.date)
    evidence = [*(passage.text for passage in passages), ", ".join([about, *dates])]
    return objection(text, evidence) if offer is None else suggestion_objection(text, evidence, offer)
