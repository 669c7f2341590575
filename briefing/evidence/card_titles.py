"""The title line of a card, which unlike a sentence is all title but for the employer."""

import re
from dataclasses import replace
from itertools import pairwise

from briefing.evidence.cards import Card, fills_title_slot, is_classed_as_title, is_field_line, kind_of, plural_label
from briefing.evidence.employers import Role
from briefing.evidence.roles import find_roles
from briefing.evidence.surroundings import Surroundings, is_kind
from briefing.evidence.tenures import Tenure, tenure_in
from briefing.evidence.tokens import EDGE, Tokens
from briefing.text import fold, words
from briefing.text.articles import is_home
from briefing.text.names import EMAIL
from briefing.text.sentences import sentences
from briefing.text.titles import is_board_title, singular, takes_field, title_words
from briefing.text.vocabulary import word_set
from tools.web.page import shared_depth

EDGES = " ,;:：|/–—-·•、"
_RANK_ONLY = frozenset(["senior", "executive", "vice", "president", "vp", "svp", "evp", "director", "sr"])
_UNFINISHED = re.compile(r"(?:[&/]| (?:of|and|for|at|und|de|et))$")
_CONTINUED = re.compile(r"& |(?:of|and|und|at) ")
_TRAILER = re.compile(
    r"(?i)[ ,|]{1,3}(?:(?:view|read|full) (?:full )?(?:bio|more|profile)\b|(?!\(?\d{4} ?-)[+(]?\d[\d ()/.-]{8}).*"
)
_LONGEST_EXTRA = 90


def without_contacts(text: str) -> str:
    """A line up to the address, number or "Read bio" that ends it."""
    address = EMAIL.search(text)
    return _TRAILER.sub("", text[: address.start()].rstrip(EDGES) if address else text)


def title_line(around: Surroundings, card: Card) -> int | None:
    """The card's title, or else a line under the name that gives a field alone."""
    if card.title is None and is_kind(around.path, "leader_pages") and around.is_standing:
        label = plural_label(around.blocks, card.name)
        if label is not None:
            return label
    if card.title is not None or card.name + 1 == len(around.blocks):
        return card.title
    if around.is_standing and is_classed_as_title(around.blocks, card.name + 1):
        return card.name + 1
    if card.name + 1 not in card.lines:
        name, line, *after = around.blocks[card.name : card.name + 3]
        in_card = all(shared_depth(name.path, line.path) > shared_depth(line.path, block.path) for block in after)
        is_title = kind_of(line.text) == "named title" and fills_title_slot(around.blocks, card.name + 1)
        return card.name + 1 if around.is_standing and (is_title or (in_card and is_field_line(line.text))) else None
    text = around.blocks[card.name + 1].text
    if kind_of(text) == "title":
        return None  # the layout gave it to somebody else
    opening = next(iter(sentences(text[:400])), "")
    if kind_of(opening) == "title" and around.mentions(opening):  # a bio with no subject
        return card.name + 1
    if named := around.mentions(text):
        fits = is_field_line(re.sub(r"(?:,| at| @) ?$", "", text[: named[0][0]].strip()))
    else:
        fits = around.is_standing and (is_field_line(text) or fills_title_slot(around.blocks, card.name + 1))
        fits = fits and fold(text) not in title_words("boards")
    return card.name + 1 if fits else None


def short_lines(around: Surroundings, card: Card, title: int | None) -> list[int]:
    """The lines beside name and title, where an employer or a place would stand."""
    last = max(card.name, title or 0)
    found = []
    if card.lines.start:  # a signature may open with the company
        above, first = around.blocks[card.lines.start - 1 : card.lines.start + 1]
        if above.path == first.path and _is_company_line(around, above.text):
            found.append(card.lines.start - 1)
    for at in card.lines:
        if at not in (card.name, title):
            if at > last + 2 or len(around.blocks[at].text) > _LONGEST_EXTRA:
                break
            found.append(at)
    return found


def line_below(around: Surroundings, at: int) -> list[int]:
    """The short line that ends a card whose name and title share a line, if there is one."""
    block, *below = around.blocks[at : at + 2]
    if not below or len(below[0].text) > _LONGEST_EXTRA or "title" in kind_of(below[0].text):
        return []
    depth = shared_depth(block.path, below[0].path)
    opens_card = not at or shared_depth(block.path, around.blocks[at - 1].path) < depth
    is_peer = kind_of(below[0].text) == "name" and below[0].style == block.style and depth < len(block.path)
    return [at + 1] if opens_card and depth >= len(block.path) - 1 and not is_peer else []


def whole_title(around: Surroundings, title: int, extras: list[int]) -> str:
    """A title may run over two lines: "Senior Vice President", then "Global Sales"."""
    first = around.blocks[title]
    if kind_of(first.text) == "prose":
        return sentences(first.text[:400])[0]
    if title + 1 not in extras or shared_depth(first.path, around.blocks[title + 1].path) < len(first.path) - 1:
        return first.text
    second = around.blocks[title + 1]
    if _UNFINISHED.search(first.text) or _CONTINUED.match(second.text):
        return f"{first.text} {second.text}"
    two_titles = first.path == second.path and kind_of(second.text) == "title"
    if two_titles or (set(words(first.text)) <= _RANK_ONLY and is_field_line(second.text)):
        return f"{first.text.rstrip(',')}, {second.text}"
    return first.text


def card_tenures(around: Surroundings, at: int, text: str, extras: list[str]) -> list[Tenure]:
    """`at` is the block of the name, and `extras` are the card's other short lines."""
    tokens = around.tokens(without_contacts(text))
    roles = [role for group in find_roles(tokens) for role in group if not role.seat]
    tenures = [tenure_in(tokens, role, "current", ("unstated", "")) for role in roles]
    signed = tokens[len(tokens) - 1].kind == "company" and tokens[len(tokens) - 2].key in (",", "|") and len(roles) == 1
    stated = tokens[0].kind == "company" or any(_is_company_line(around, extra) for extra in extras)
    foreign = [role for role in roles if role.employer == "other" or _follows_firm(tokens, role)]
    units = signed or all(_is_unit(around, at, tokens, role, stated) for role in foreign)
    if not units or any(tenure.tense != "current" for tenure in tenures):
        tenures = [
            replace(t, employer="other") if role in foreign else t for role, t in zip(roles, tenures, strict=True)
        ]
    else:
        tenures = [_without_company(tokens, roles)]
    advises = around.under(at, "adviser_sections")
    if stated or advises or any(_is_other_company(around, at, extra) for extra in extras):
        tenures = [
            replace(t, employer="ours" if stated else "other")
            if t.employer == "unstated" and (stated or not is_board_title(t.title) or not around.own)
            else t
            for t in tenures
        ]
    if around.under(at, "alumni_sections") or is_kind(text, "memorials"):
        tenures = [replace(tenure, tense="past") for tenure in tenures]
    return [tenure for tenure in tenures if tenure.title and fold(tenure.title) not in title_words("duties")]


def _without_company(tokens: Tokens, roles: list[Role]) -> Tenure:
    company = next((at for at, token in enumerate(tokens.all) if token.kind == "company"), None)
    start, end = 0, len(tokens)
    lead = tokens.between(0, roles[0].start) if roles else []
    if all(token.kind in ("grammar", "mark", "company") for token in lead):
        start = len(lead) - (bool(lead) and lead[-1].key in ("new", "contact", "home"))  # "New Business Director"
    if company is not None and company >= start:
        # "President, Acme Europe" stays whole.
        is_unit = tokens[company + 1].kind in ("name", "modifier") or tokens[company + 1].key == "'s"
        if not is_unit or tokens[company - 1].among("at"):
            end = roles[0].end if roles and roles[0].right > company >= roles[0].end else company
            while tokens[end - 1].kind == "grammar" or tokens[end - 1].key == "(":
                end -= 1
    return Tenure(singular(tokens.written(start, end).strip(EDGES)), "unstated" if company is None else "ours")


def _follows_firm(tokens: Tokens, role: Role) -> bool:
    """As in "Torvik, Managing Partner"."""
    lead = tokens.between(0, role.left)
    names = [token for token in lead if token.kind != "mark"]
    return (
        bool(names) and lead[-1].kind == "mark" and lead[-1].key != "." and all(token.kind == "name" for token in names)
    )


def _is_unit(around: Surroundings, at: int, tokens: Tokens, role: Role, stated: bool) -> bool:
    """On a company's own list of its staff, "Director, Hydraulics" names a department and no other employer."""
    if any(t.is_legal_form or t.key in ("at", "@", "bei", "chez") for t in tokens.all[1:]):
        return False
    if any(t.among("firm_words") and after.kind != "modifier" for t, after in pairwise([*tokens.all[1:], EDGE])):
        return False
    if stated or (tokens[role.right + 1].kind == "company" and tokens[role.right].key != "for"):
        return True
    if not around.is_standing or around.among_board(at) or not around.implies_company(at):
        return False
    if fold(role.organisation) in word_set("companies", "places"):
        return True
    head = tokens[role.end - 1]
    if role.left < role.start and role.right == role.end:  # the unknown words come first: "Hospice Physician"
        return not any(token.key in title_words("top_roles") for token in tokens.between(role.start, role.end))
    is_open = takes_field(head.key) or head.kind == "modifier" or head.key not in title_words("top_roles")
    has_field = any(token.kind == "modifier" for token in tokens.between(role.end, role.right))
    is_open = (
        is_open
        or (
            head.key in ("partner", "principal")
            and is_kind(around.path, "leader_pages")
            and tokens[role.end].key == ","
        )
        or tokens[role.end - 2].key == "vice"
        or (head.key == "president" and (has_field or role.end - role.start > 1))
    )
    return is_open and (has_field or not is_home(around.page.url))


def _is_company_line(around: Surroundings, text: str) -> bool:
    tokens = around.tokens(text).all
    plain = not any(token.among("relations", "former", "common") or token.kind == "role" for token in tokens)
    plain = plain and (tokens[0].kind != "name" or len(tokens[0].key) < 3)
    return plain and len(tokens) < 7 and any(token.kind == "company" for token in tokens) and "@" not in text[1:]


def _is_other_company(around: Surroundings, at: int, text: str) -> bool:
    tokens = around.tokens(text).all
    if around.is_legal or any(token.among("common") or token.kind == "role" for token in tokens):
        return False
    if any(token.is_legal_form for token in tokens[1:]):
        return True
    is_name = any(token.kind == "name" for token in tokens) and all(t.capital or t.key in ("&", "for") for t in tokens)
    if is_name and any(token.among("firm_words") for token in tokens):
        return True
    return is_name and (around.among_board(at) or not around.is_standing)
