"""Turning facts into bullets: numbered sources, stable ids, dates, and no links of outside text's own."""

import hashlib
import re
from collections.abc import Iterable
from typing import Any

from briefing.documents import Fact, Passage
from briefing.result import Bullet, Source
from briefing.text import spell_date
from briefing.text.domains import host_of
from briefing.text.sensitive import is_instruction, is_personal

_MARKS = {"crm": "CRM", "rep": "You"}
_IMAGE = re.compile(r" ?!\[[^\[\]]*\]\([^()]*\)|</?(?:img|a|script|iframe)(?: [^<>]{0,300})?>", re.IGNORECASE)
_LINK = re.compile(r"\[([^\[\]]*)\]\([^()\s]*(?: \"[^()]*)?\)")
_SCHEME = re.compile(r"\b(?:(?:https?|ftp)://|www\.)+", re.IGNORECASE)


def plain(text: str) -> str:
    """One line with no image or link in it, and no address that a viewer would turn into one."""
    return " ".join(_SCHEME.sub("", _LINK.sub(r"\1", _IMAGE.sub("", text))).split())


def as_source(passage: Passage, source_id: str = "", mark: str = "") -> Source:
    unfit = is_personal(passage.title) or is_instruction(passage.title)
    return Source(
        id=source_id,
        url=passage.url,
        text=passage.text,
        title=host_of(passage.url) if passage.url and unfit else plain(passage.title),
        date=passage.date,
        origin=passage.origin,
        mark=mark,
    )


class Citations:
    def __init__(self) -> None:
        self._sources: dict[Passage, Source] = {}
        self._numbers: dict[str, int] = {}

    @property
    def sources(self) -> list[Source]:
        return list(self._sources.values())

    def cite(self, passages: Iterable[Passage]) -> list[str]:
        return [self._source(passage).id for passage in dict.fromkeys(passages)]

    def bullet(self, fact: Fact, joint: str = ": ", private: bool = False, **fields: Any) -> Bullet:
        """`joint` stands between the fact's label and its text."""
        lead = plain(fact.label) + (":" if fact.label and joint == ": " else "")
        text = plain(f"{fact.label}{joint}{fact.text}" if fact.label and fact.text else fact.label or fact.text)
        if fact.date and not (str(fact.date.year) in text and f"{fact.date:%b}" in text):
            text += f" ({spell_date(fact.date)})"
        return Bullet(
            id=hashlib.sha256(f"{fields.get('attendee')}\n{fact.text or text}".encode()).hexdigest()[:12],
            text=text,
            lead=lead if text.startswith(lead) else "",
            sources=self.cite(fact.passages),
            private=private or any(passage.private for passage in fact.passages),
            **fields,
        )

    def _source(self, passage: Passage) -> Source:
        if passage not in self._sources:
            mark = _MARKS.get(passage.origin) or self._numbers.setdefault(
                passage.url or passage.title, len(self._numbers) + 1
            )
            self._sources[passage] = as_source(passage, f"s{len(self._sources) + 1}", str(mark))
        return self._sources[passage]
