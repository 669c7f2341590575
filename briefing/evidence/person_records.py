"""People in structured sources: JSON-LD, and the title line of a LinkedIn search result."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from briefing.documents import Passage
from briefing.evidence.cards import kind_of
from briefing.evidence.employers import Role
from briefing.evidence.naming import Name
from briefing.evidence.readings import Reading, Sighting
from briefing.evidence.roles import find_roles
from briefing.evidence.surroundings import is_own
from briefing.evidence.tenures import Tenure, tenure_in
from briefing.evidence.tokens import Tokens
from briefing.text import joined, shorten
from briefing.text.companies import Company
from briefing.text.domains import domain_of, path_of
from briefing.text.json_ld import value_of
from briefing.text.names import parse_attendee, same_person
from briefing.text.titles import title_words
from tools.search.hits import Hit
from tools.web.page import Link, Page

Node = dict[str, Any]

_STAFF_KEYS = frozenset(["employee", "employees", "founder", "founders"])
_DEEPEST = 6
_SIGNATURE = re.compile(r"\s*[|–-]\s*LinkedIn.*$")
_DASH = re.compile(r" [-–—] ")
_SLOGAN_BREAK = re.compile(r"\s*[|•·]\s*")
_PREVIOUSLY = re.compile(r"\b(?:Previously|Formerly|Former) [^.·…]{0,80}?\b(?:at|with) ([^.·…]{2,60})")
_ORNAMENT = re.compile(r"[^\w\s.,'’()-]")


def is_profile(url: str) -> bool:
    return domain_of(url) == "linkedin.com" and path_of(url).startswith(("/in/", "/pub/"))


def read_profile(hit: Hit, name: Name, company: Company) -> Reading:
    """ "Ann Lee - CFO - Acme | LinkedIn". The snippet under it glues fragments together, so it proves no title."""
    reading = Reading()
    owner, *parts = _DASH.split(_SIGNATURE.sub("", hit.title[:300]))
    spelling = parse_attendee(_ORNAMENT.sub("", owner)).name
    if not same_person(spelling, name.written):
        return reading
    passage = Passage(hit.title, hit.url, hit.title, origin="search")
    reading.spellings.append(spelling)
    reading.mentions.append(passage)
    employer = parts.pop() if len(parts) > 1 else ""
    headline = " - ".join(parts)
    works_here = _is_employer(employer or headline, company)
    listed = re.search(r"(?:Experience|Berufserfahrung|Expérience|Experiencia) ?: ([^·]+)", hit.snippet)
    tenures = [t for piece in _SLOGAN_BREAK.split(headline) for t in _headline_roles(piece, company, bool(employer))]
    for tenure in tenures:
        if tenure.employer == "unstated" and employer:
            tenure = replace(tenure, employer="ours" if works_here else "other", organisation=employer)
        reading.sightings.append(Sighting(tenure, passage, "profile"))
    if employer and not works_here and (before := _PREVIOUSLY.search(hit.snippet)) and _is_employer(before[1], company):
        told = replace(passage, text=f"{hit.title} · {before[0]}")
        reading.sightings.append(Sighting(Tenure("", "ours", "left"), told, "profile"))
    if (
        works_here
        or any(s.tenure.employer == "ours" for s in reading.sightings)
        or (listed and _is_employer(listed[1], company))
    ):
        reading.near.append(passage)
        reading.links.append((Link(hit.url, hit.title), passage))
    return reading


def _is_employer(text: str, company: Company) -> bool:
    tokens = [token for token in Tokens(text, (), company.mentions(text)).all if token.kind != "mark"]
    return bool(tokens) and tokens[0].kind == "company" and len(tokens) < 4 and not tokens[-1].among("relations")


def _headline_roles(piece: str, company: Company, employer_apart: bool) -> Iterator[Tenure]:
    """Where the employer is given apart, words that we do not know are part of the title."""
    tokens = Tokens(piece, (), company.mentions(piece))
    groups = find_roles(tokens)
    if not groups or groups[0][0].left > 0 or kind_of(piece) != "title":
        return
    for role in groups[0]:
        after = tokens[role.end]
        cut_short = piece.endswith(("...", "…")) and role.employer != "ours"
        if not cut_short and (role.right > role.end or after.kind == "mark"):
            tenure = tenure_in(tokens, role, "current", ("unstated", ""))
            if employer_apart and role.employer == "other" and _is_own_field(tokens, role):
                tenure = replace(tenure, title=tokens.written(role.left, role.right), employer="unstated")
            if not (employer_apart and tokens[role.start].key in ("leader", "expert")):
                yield tenure


def _is_own_field(tokens: Tokens, role: Role) -> bool:
    phrase = tokens.between(role.left, role.right)
    if any(token.is_legal_form or token.among("at", "firm_words") for token in phrase):
        return False
    return tokens[role.end - 1].key not in title_words("top_roles") or tokens[role.end - 2].key == "vice"


def read_records(page: Page, name: Name, company: Company) -> Reading:
    reading = Reading(own=is_own(page, company))
    by_id = {record["@id"]: record for record in page.records if isinstance(record.get("@id"), str)}
    for node, listed_by in (found for record in page.records for found in _people(record, "", 0)):
        spelling = value_of(node, "name") or f"{value_of(node, 'givenName')} {value_of(node, 'familyName')}"
        title = value_of(node, "jobTitle")
        if not title or len(title) > 120 or not same_person(spelling, name.written):
            continue
        employer = value_of(node, "worksFor") or value_of(by_id.get(value_of(node, "worksFor", "@id")), "name")
        employer = employer or value_of(node, "affiliation") or listed_by
        passage = Passage(shorten(joined(" · ", spelling, title, employer), 400), page.url, page.title)
        stated = [
            tenure
            for tenure in _headline_roles(title, company, True)
            if tenure.employer != "unstated" or tenure.tense != "current"
        ]
        tenure = stated[0] if stated else Tenure(title, "unstated")
        if tenure.employer == "unstated" and employer:
            tenure = replace(tenure, employer="ours" if _is_employer(employer, company) else "other")
        reading.spellings.append(parse_attendee(spelling).name)
        reading.mentions.append(passage)
        reading.sightings.append(Sighting(tenure, replace(passage, date=None if reading.own else page.published)))
        if tenure.employer == "ours" or reading.own:
            reading.near.append(passage)
            reading.links += [(link, passage) for link in _links(node)]
    return reading


def _people(value: object, listed_by: str, depth: int) -> Iterator[tuple[Node, str]]:
    """Each person, with the organisation that lists them as its staff."""
    if depth > _DEEPEST:
        return
    if isinstance(value, list):
        for item in value:
            yield from _people(item, listed_by, depth + 1)
    elif isinstance(value, dict):
        if "Person" in str(value.get("@type")):
            yield value, listed_by
        for key, inner in value.items():
            if isinstance(inner, list | dict):
                yield from _people(inner, value_of(value, "name") if key in _STAFF_KEYS else "", depth + 1)


def _links(node: Node) -> Iterator[Link]:
    if email := value_of(node, "email"):
        yield Link(f"mailto:{email.removeprefix('mailto:')}", email)
    if phone := value_of(node, "telephone"):
        yield Link(f"tel:{phone}", phone)
    profiles = node.get("sameAs")
    yield from (
        Link(url, "") for url in (profiles if isinstance(profiles, list) else [profiles]) if isinstance(url, str)
    )
