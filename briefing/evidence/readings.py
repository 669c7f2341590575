"""What reading one page for one person gives."""

from dataclasses import dataclass, field
from typing import Literal

from briefing.documents import Passage
from briefing.evidence.tenures import Tenure
from briefing.evidence.tokens import Span
from tools.web.page import Link

Basis = Literal["roster", "profile", "stated", "implied"]
"""The company's own standing page, a LinkedIn title line, words that name the company, or words on a page about it."""

_PASSAGE_LENGTH = 400


@dataclass(frozen=True)
class Sighting:
    """A role or a departure. Its employer is "ours" or "other", or "unstated" if the page leaves it open."""

    tenure: Tenure
    passage: Passage
    basis: Basis = "stated"
    in_card: bool = False
    is_stated: bool = True
    """The employer is named, not implied by the page."""
    moved_on: bool = False
    """The same page gives the person no current role at the company."""


@dataclass(frozen=True)
class Remark:
    """A sentence about the person."""

    passage: Passage
    tenures: tuple[Tenure, ...]
    is_subject: bool
    paragraph: str
    names_company: bool


@dataclass(eq=False)
class Reading:
    own: bool = False
    spellings: list[str] = field(default_factory=list)
    sightings: list[Sighting] = field(default_factory=list)
    remarks: list[Remark] = field(default_factory=list)
    doubts: list[Passage] = field(default_factory=list)
    """Sentences that may tell of a change of job."""
    mentions: list[Passage] = field(default_factory=list)
    """Each place where the full name stands."""
    near: list[Passage] = field(default_factory=list)
    """Those of them that the company is near."""
    links: list[tuple[Link, Passage]] = field(default_factory=list)
    """In the person's card or paragraph."""


def excerpt(text: str, around: Span) -> str:
    """At most a passage's length of `text`, cut between words."""
    if len(text) <= _PASSAGE_LENGTH:
        return text
    start = max(0, min(around[0] - _PASSAGE_LENGTH // 3, len(text) - _PASSAGE_LENGTH))
    piece = text[start : start + _PASSAGE_LENGTH]
    piece = piece.partition(" ")[2] or piece if start else piece
    return piece.rpartition(" ")[0] or piece if start + _PASSAGE_LENGTH < len(text) else piece
