"""Weighing what several sources say of one person: which role is the current one, or whether they have left."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from briefing.documents import Passage
from briefing.evidence.cards import is_field_line, kind_of
from briefing.evidence.naming import Name
from briefing.evidence.readings import Sighting
from briefing.evidence.roles import find_roles
from briefing.evidence.tenures import HELD, Tenure
from briefing.evidence.tokens import Tokens
from briefing.text.companies import Company
from briefing.text.titles import has_role_word, is_board_title, is_vague, same_title

# Sources with no date are weighed as if they were this many days old. Team pages lag behind announcements.
_AGES = {"roster": 150, "profile": 240, "stated": 1100, "implied": 1100}
_DOUBTS = frozenset(["not", "never", "no", "reports", "met", "told", "asked", "candidate", "could", "nicht", "pas"])
_RANKS = {"roster": 3, "profile": 1, "stated": 2, "implied": 0}


@dataclass(frozen=True)
class Standing:
    role: Sighting | None = None
    proof: tuple[Passage, ...] = ()
    last_seen: dt.date | None = None
    """When the role was last seen; None if a source that is kept up to date shows it, or none has a date."""
    departure: Sighting | None = None
    went_to: Sighting | None = None
    doubt: Passage | None = None
    """Hints at a change of job, and is no older than `role`."""


def weight(sighting: Sighting, today: dt.date) -> dt.date:
    """The day on which the sighting is taken to have been true."""
    day = sighting.passage.date or today - dt.timedelta(days=_AGES[sighting.basis])
    year = sighting.tenure.year
    recalled = sighting.tenure.tense == "appointed" and year is not None and year < day.year - 1
    return dt.date(year, 12, 31) if recalled and year else min(day, today)


def standing(sightings: Sequence[Sighting], doubts: Sequence[Passage], today: dt.date) -> Standing:
    found = _weighed(sightings, today)
    if found.departure:
        return found
    seen = [s for s in sightings if found.role and same_title(s.tenure.title, found.role.tenure.title)]

    def stands(doubt: Passage) -> bool:
        day = doubt.date or today - dt.timedelta(days=_AGES["stated"])
        return all(s.passage.url == doubt.url or weight(s, today) < day for s in seen if s.tenure.tense in HELD)

    return replace(found, doubt=max(filter(stands, doubts), key=lambda d: d.date or dt.date.min, default=None))


def _weighed(sightings: Sequence[Sighting], today: dt.date) -> Standing:
    ours = [sighting for sighting in sightings if sighting.tenure.employer == "ours"]
    ended = sorted((s for s in ours if s.tenure.tense not in HELD), key=lambda s: weight(s, today), reverse=True)
    held = [s for s in ours if s.tenure.tense in HELD and not any(_ends(end, s, today) for end in ended)]
    if not held:
        departure = max(ended, key=lambda s: (s.tenure.tense != "past", weight(s, today)), default=None)
        return Standing(departure=departure, went_to=departure and _next_job(departure, sightings, today))
    if any(s.basis == "roster" for s in held):  # a passing mention loses to the team page; an announcement does not
        held = [s for s in held if s.basis == "roster" or s.tenure.tense == "appointed" or _agrees(s, held)]
    role = max(held, key=lambda sighting: _precedence(sighting, held, today))
    agreeing = [sighting for sighting in held if same_title(sighting.tenure.title, role.tenure.title)] or [role]
    agreeing.sort(key=lambda s: (s.basis == "roster", weight(s, today), _RANKS[s.basis], s is role), reverse=True)
    shown = agreeing[0] if agreeing[0].basis == "roster" and role.tenure.tense != "appointed" else role
    live = any(sighting.basis in ("roster", "profile") for sighting in agreeing)
    dates = [weight(s, today) for s in agreeing if s.passage.date or (s.tenure.year and s.tenure.tense == "appointed")]
    proof = tuple(dict.fromkeys(sighting.passage for sighting in (shown, *agreeing)))
    return Standing(shown, proof[:2], None if live else max(dates, default=None))


def _agrees(sighting: Sighting, held: list[Sighting]) -> bool:
    return any(s.basis == "roster" and same_title(s.tenure.title, sighting.tenure.title) for s in held)


def _precedence(sighting: Sighting, held: list[Sighting], today: dt.date) -> tuple[object, ...]:
    """A real job before a seat or a vague word, then the newest; on one day, a change, a card, the title most used."""
    title = sighting.tenure.title
    is_job = sighting.in_card or not is_vague(title), not is_board_title(title) or sighting.basis == "roster"
    is_change = sighting.tenure.tense == "appointed"
    uses = sum(other.tenure.title == title for other in held)
    fuller = any(title in other.tenure.title and title != other.tenure.title for other in held)
    return (
        *is_job,
        weight(sighting, today),
        is_change,
        sighting.in_card,
        not fuller,
        uses,
        sighting.is_stated,
    )


def _ends(end: Sighting, role: Sighting, today: dt.date) -> bool:
    """Whether a departure or a "former" puts an end to a role that another sentence gives as current."""
    same = same_title(end.tenure.title, role.tenure.title)
    if end.passage.url == role.passage.url:
        if end.tenure.tense == "past":
            return role.tenure.tense == "appointed" and role.tenure.year is not None and (same or end.is_stated)
        kept = role.tenure.tense == "appointed" and role.tenure.year is None
        return not role.in_card and (same or not (kept or end.tenure.title))
    if end.tenure.tense == "past" and not same and end.passage.date is None:
        return False
    return weight(end, today) > weight(role, today) and (same or not end.tenure.title or end.moved_on)


def _next_job(departure: Sighting, sightings: Sequence[Sighting], today: dt.date) -> Sighting | None:
    """Only a page that tells of the old job too is surely about the same person."""
    jobs = [s for s in sightings if s.tenure.employer == "other" and s.tenure.tense in HELD and s.tenure.organisation]
    jobs = [job for job in jobs if weight(job, today) >= weight(departure, today)]
    return max(jobs, key=lambda job: weight(job, today), default=None)


def pointed_at(passage: Passage, span: str, name: Name, company: Company) -> Sighting | None:
    """A title that a model points at, if nothing in the passage could make it another's, or a past one."""
    span, text = span.strip(" ,.;"), passage.text
    if not 1 < len(span) < 80 or span not in text or name.spans(span) or company.mentions(span):
        return None
    if not (kind_of(span) == "title" or (is_field_line(span) and not has_role_word(text))):
        return None
    tokens = Tokens(text, name.spans(text), company.mentions(text))
    start = text.index(span)
    rest = [token for token in tokens.all if not start <= token.start < start + len(span)]
    kinds = [token.kind for token in rest]
    if "person" not in kinds or "company" not in kinds or "role" in kinds or ("name", "name") in pairwise(kinds):
        return None
    if any(t.among("former", "earlier", "was", "leaving", "relations", "succeeds") or t.key in _DOUBTS for t in rest):
        return None
    if any(owner.kind == "person" and mark.key == "'s" for owner, mark in pairwise(rest)):
        return None
    roles = [role for group in find_roles(tokens) for role in group]
    whole = all(role.title(tokens) in span and not role.taken and role.employer != "other" for role in roles)
    return Sighting(Tenure(span, "ours"), passage, "implied") if whole else None
