"""A role's place in a sentence, and the employer and tense that the words on either side give it."""

from dataclasses import dataclass
from typing import Literal

from briefing.evidence.tokens import Token, Tokens
from briefing.text.names import is_given_name
from briefing.text.titles import singular, takes_field, title_words
from briefing.text.vocabulary import word_set

Employer = Literal["ours", "other", "referred", "unstated"]
"""`referred` is "the company's" or "its"."""

LONGEST_RUN = 7
_WORKING = frozenset(["working", "employed", "based"])
_DASHES = (",", "-", "|", "(", ":")


@dataclass
class Role:
    start: int
    end: int
    """The tokens of the title."""
    left: int
    right: int
    """The tokens of the whole phrase, with its article and employer."""
    employer: Employer = "unstated"
    organisation: str = ""
    """The other employer's name."""
    past: bool = False
    leaving: bool = False
    taken: bool = False
    """Somebody else's name follows, as in "CEO Bob Ray"."""
    seat: bool = False
    """A board, named without a role word."""

    def title(self, tokens: Tokens) -> str:
        written = tokens.written(self.start, self.end)
        return f"Member of the {written}" if self.seat else singular(written)


def run_end(tokens: Tokens, at: int, lower: bool) -> int:
    """The end of a field or a name that starts at `at`."""

    def fits(token: Token) -> bool:
        return (
            token.kind in ("modifier", "name") or (lower and token.kind == "word") or token.key in ("new", "reporting")
        )

    end = at
    while end - at < LONGEST_RUN:
        if tokens[end].key == "reporting" and tokens[end + 1].key in ("to", "directly", "into"):
            break
        if (
            end > at
            and tokens[end].key in ("et", "y")
            and tokens[end + 1].among("of")
            and tokens[end + 2].kind == "modifier"
        ):
            end += 2
        elif fits(tokens[end]) and not (tokens[end].kind == "word" and end > at and _ends_field(tokens, end)):
            end += 1
        elif end > at and _carries_on(tokens, end) and fits(tokens[end + 1]):
            following = end + 1
            while tokens[following].kind in ("modifier", "name") and following - end < 5:
                following += 1
            if tokens[following].kind == "role" or following == end + 1 or is_person(tokens, end + 1):
                break
            end += 1
        elif end > at and tokens[end].key in ("partner", "associate") and tokens[end + 1].kind == "modifier":
            end += 1
        else:
            break
    return end


def _ends_field(tokens: Tokens, at: int) -> bool:
    """An unknown word in lower case is likelier a verb than more of the field, unless the phrase ends after it."""
    after = tokens[at + 1]
    ends = after.kind == "mark" or (after.key in ("at", "chez", "bei", "for") and tokens[at + 2].kind == "company")
    return not ends or tokens[at - 1].capital or tokens[at].key.endswith("ed")


def _carries_on(tokens: Tokens, at: int) -> bool:
    if tokens[at].key == ",":  # "Sales, Marketing and Support"
        return tokens[at - 1].kind == tokens[at + 1].kind == "modifier" and tokens[at + 2].kind != "name"
    return tokens[at].key in ("&", "/") or (tokens[at].among("and") and tokens[at + 1].kind == "modifier")


def is_person(tokens: Tokens, at: int) -> bool:
    return tokens[at].kind == "name" and tokens[at + 1].kind in ("name", "modifier") and is_given_name(tokens[at].key)


def company_at(tokens: Tokens, at: int) -> int | None:
    """Where the company stands, if the words from `at` lead to it: "of", "at the pump maker", a comma."""
    link = tokens[at]
    if link.kind == "company":
        return at
    if link.key == "," and tokens[at + 1].key in ("at", "for") and tokens[at - 1].kind != "role":
        return company_at(tokens, at + 1)  # "vice-president, large projects, at Acme"
    if link.key in _DASHES or link.key == "/":
        at += 1 + (tokens[at + 1].key == "the")
        return at if tokens[at].kind == "company" else None
    if not link.among("of", "at") and link.key != "am":
        return None
    for based in range(at + 2, at + LONGEST_RUN + 2):  # "of Dayton, Ohio-based Acme"
        if tokens[based].key.endswith("based") and tokens[based + 1].kind == "company":
            return based + 1
        if not tokens[based].capital and tokens[based].key not in (",", ".", "-"):
            break
    for unit in range(at + 1, at + LONGEST_RUN):  # "at the Seals division of Acme"
        if (
            link.among("at")
            and tokens[unit].among("units")
            and tokens[unit + 1].among("of")
            and tokens[unit + 2].kind == "company"
        ):
            return unit + 2
        if tokens[unit].kind not in ("name", "modifier") and not tokens[unit].among("articles"):
            break
    for index in range(at + 1, at + 8):
        token = tokens[index]
        if token.kind == "company":
            return index
        german = link.key in ("des", "der", "beim", "vom") and index < at + 4
        describes = (
            token.kind in ("word", "modifier", "role")
            or token.key.endswith("-based")
            or token.key in ("-", '"', "“", "«", "„")
        )
        describes |= token.key == "'s" or (
            token.kind == "name"
            and (german or tokens[index + 1].key == "'s" or tokens[index + 1].kind in ("word", "modifier"))
        )
        describes |= (token.among("and") or token.key == "de") and tokens[index - 1].kind == tokens[
            index + 1
        ].kind == "word"
        describes |= token.among("the_company") or any(
            t.key.endswith("-based") for t in tokens.between(index, index + 3)
        )
        opens = index < at + 4 and (token.among("articles") or (link.key == "au" and token.among("of", "at")))
        if token.among("relations") or not (describes or opens):
            break
    return None


def read_employer_after(tokens: Tokens, role: Role) -> None:
    at = role.end
    if role.taken or role.right > at:
        return
    if (company := company_at(tokens, at)) is not None:
        after = tokens[company + 1 + (tokens[company + 1].key in ("'s", "-"))]
        if tokens[at].key in (",", "|", "-") and after.kind == "role":
            return  # the next role's employer
        role.employer, role.right = "ours", company + 1
        if after.among("relations") and tokens[company + 1].key != ",":
            role.employer = "other"
        elif tokens[at].among("of") and tokens[company + 1].key in word_set("companies", "places"):
            role.end = role.right = company + 2  # "president of Acme Europe"
        elif tokens[company + 1].key == "'s":  # "head of Acme's cloud unit" is not Acme's head
            role.end = role.right = max(run_end(tokens, company + 2, lower=True), company + 2)
        return
    link = tokens[at]
    if link.kind == "word" or link.among("present") or link.key in ("on", "am"):
        _read_distant_company(tokens, role)
    if not (link.among("of", "at") or link.key in _DASHES) or link.key == ":":
        return
    first = at + 1 + tokens[at + 1].among("articles", "its")
    if (
        link.kind == "grammar"
        and tokens[first].means_company
        and (first > at + 1 or (link.key == "des" and tokens[first + 1].kind != "name"))
    ):
        role.employer, role.right = (
            "referred",
            first + 1 + (tokens[first + 1].kind == "word" and tokens[first + 2].kind == "mark"),
        )
        return
    _read_other_employer(tokens, role, link, first)
    if link.kind == "grammar" and link.key not in ("at", "with", "bei", "chez"):
        _read_distant_company(tokens, role)


def _read_distant_company(tokens: Tokens, role: Role) -> None:
    """A unit or a place may come between: "Head of the Orion Group in Leeds at Acme", "engineer working at Acme"."""
    is_field = tokens[role.end].among("of") and takes_field(tokens[role.end - 1].key)
    for at in range(role.end, role.end + LONGEST_RUN * 3):
        token = tokens[at]
        links = token.key in ("at", "bei", "chez") or (token.key == "for" and tokens[at - 1].key in _WORKING)
        company = company_at(tokens, at) if links or token.key == "am" else None
        if company is not None and tokens[company + 1].kind != "name" and tokens[company + 1].key != "'s":
            role.employer, role.organisation, role.right = "ours", "", company + 1
            role.end = at if is_field and at - role.end <= LONGEST_RUN else role.end
        if links or company is not None:
            return
        is_topic = token.kind == "word" and tokens[at - 1].among("of", "and", "articles") and is_field
        in_field = token.kind == "modifier" or is_topic or token.among("of", "and", "articles")
        is_field &= in_field or (token.kind == "name" and tokens[at - 1].key == "fur")
        describes = token.kind == "name" or token.key in _WORKING or token.key in ("in", "on", "am", "(", ")")
        if token.is_legal_form or not (in_field or describes or token.among("present")):
            return
        if token.among("and") and token.key != "&" and not is_field:
            return


def _read_other_employer(tokens: Tokens, role: Role, link: Token, first: int) -> None:
    named = first
    while (
        link.kind == "grammar"
        and named < first + 4
        and not tokens[named].capital
        and tokens[named].kind in ("word", "modifier")
    ):
        named += 1
    end = run_end(tokens, named, lower=False)
    if link.key in ("in", "en", "im", "a", "from") and not any(t.is_legal_form for t in tokens.between(named, end)):
        return  # a place or a time
    if link.kind == "mark" and (tokens[end].kind == "role" or is_person(tokens, named)):
        return
    end += end == named and link.among("at") and tokens[named].kind == "person"  # a firm that bears the surname
    if end > named and tokens[named].capital:
        role.employer, role.organisation, role.right = "other", tokens.written(named, end), end
    elif link.key in ("at", "bei", "chez", "@", "of") and named > first:
        role.employer, role.right = "other", named


def read_before(tokens: Tokens, role: Role, floor: int) -> None:
    """Take in "the former", "Acme's" and "Torvik" before a title."""
    at = role.start
    while at > max(floor, role.start - 3) and _may_open_title(tokens, at - 1, role):
        at -= 1
    if at < role.start:
        owned = tokens[at - 1].kind == "company" or tokens[at - 1].key == "'s"
        owned |= (
            tokens[role.right].kind == "person"
            and tokens[role.right + 1].among("of", "at")
            and company_at(tokens, role.right + 1) is not None
            and tokens[role.end - 1].key not in title_words("top_roles")
        )
        known_employer = owned or role.right > role.end or not tokens[at].capital
        if known_employer and not is_person(tokens, at) and not tokens[role.start - 1].is_legal_form:
            role.start = at
        elif role.employer == "unstated":
            role.employer, role.organisation = "other", tokens.written(at, role.start)
    at = _read_markers(tokens, role, at, floor)
    owner = at - 1 - (tokens[at - 1].key in ("'s", "'", "-", "の"))
    possessive = owner < at - 1 and (tokens[at - 1].key != "-" or tokens[owner].end == tokens[at].start - 1)
    if owner >= floor and (employer := _owner(tokens[owner], possessive)):
        at = owner
        while employer == "other" and at > floor and tokens[at - 1].kind == "name":
            at -= 1
        if employer == "ours" and role.employer == "other" and tokens[role.end].kind == "mark":
            role.employer, role.right = "unstated", role.end  # what follows the comma is the list's next entry
        if role.employer == "unstated":
            role.employer = employer
            role.organisation = tokens.written(at, owner + 1) if employer == "other" else ""
    role.left = _read_markers(tokens, role, at, floor)


def _may_open_title(tokens: Tokens, at: int, role: Role) -> bool:
    token = tokens[at]
    if token.among("relations", "the_company"):
        return False
    if token.kind == "word":  # "a hydraulics engineer"
        return at == role.start - 1 and tokens[at - 1].among("articles") and not token.key.endswith(("ed", "ing"))
    return token.kind == "name" or (token.kind == "modifier" and token.capital)


def _owner(token: Token, possessive: bool) -> Employer | None:
    if token.kind == "company":
        return "ours"
    if token.among("its") or (
        token.among("the_company") and (possessive or token.kind == "word" or token.key == "company")
    ):
        return "referred"
    return "other" if possessive and token.kind in ("name", "word", "modifier", "person") else None


def _read_markers(tokens: Tokens, role: Role, at: int, floor: int) -> int:
    while at > floor:
        token = tokens[at - 1]
        hyphen = token.key == "-" and tokens[at - 2].among("former")
        if not (hyphen or token.among("articles", "former", "leaving", "present", "praise")):
            break
        if token.key in ("a", "der", "des") and tokens[at - 2].kind == "role":
            break
        role.past |= token.among("former")
        role.leaving |= token.among("leaving")
        at -= 1
    return at
