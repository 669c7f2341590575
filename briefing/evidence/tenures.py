"""Which of a sentence's roles one person holds, or held, and with whom."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from briefing.evidence.clauses import Named, clause_employer, employer_before
from briefing.evidence.employers import Employer, Role
from briefing.evidence.tokens import Token, Tokens
from briefing.text import fold
from briefing.text.titles import title_words
from briefing.text.vocabulary import word_set

Tense = Literal["current", "appointed", "past", "leaving", "left"]
"""`past` is a role once held; `left` and `leaving` are a departure, done or announced."""
HELD = ("current", "appointed")
Groups = list[list[Role]]

_LINKING = (
    "articles",
    "present",
    "is",
    "was",
    "appointed",
    "joined",
    "as",
    "to",
    "posts",
    "fillers",
    "earlier",
    "of",
    "at",
    "praise",
)
_APPOSITION = frozenset([",", "-", "(", ":", "|", "/", ")"])
_PRESENT = frozenset(["is", "ist", "est", "serves", "now", "currently"])
_OBJECT = frozenset(["zu", "zur", "die", "das", "den"])
"""As in "wechselt als CFO zu Acme"."""
_YEARS = frozenset(["ans", "anos", "jahre", "age", "aged"])
_YEAR = re.compile(r"(?:19|20)\d\d")
_ENDED = re.compile(
    r"\W{0,3}(?:(?:from|between|von|de|entre) )?(?:\w+ )?\d{4} ?(?:-|–|to|until|through|and|bis|a|et|y) ?(?:\w+ )?\d{4}"
    r"|\W{0,3}(?:until|bis|jusqu|hasta|at the time|a l.epoque"
    r"|retired\W*$|ret\.|a\. ?d\.|i\. ?r\.|gearbeitet|gewesen|(?:tatig )?war[,.])(?![a-z])"
    r"|(?:など|等)?を(?:歴任|経て|務めた)"
)
_LONGEST_GAP = 40


@dataclass(frozen=True)
class Tenure:
    title: str
    """Empty for a departure that names no role."""
    employer: Employer
    tense: Tense = "current"
    organisation: str = ""
    year: int | None = None
    """When the role began, if the sentence says."""


def tenures_of(tokens: Tokens, person: int, groups: Groups) -> list[Tenure]:
    after = [*_held_after(tokens, person, groups)]
    before = [*_held_before(tokens, person, groups, has_title_after=bool(after))]
    if len(after) == len(before) == 1 and tokens[person + 1].key == "(" and after[0].employer == "unstated":
        return [replace(before[0], title=f"{before[0].title} ({after[0].title})")]  # "Vorstand: Ann Lee (Vorsitzende)"
    return after + before


def tenure_in(tokens: Tokens, role: Role, tense: Tense, employer: Named, year: int | None = None) -> Tenure:
    """The role's own phrase overrides the `tense` and `employer` of the sentence around it."""
    if role.past or _ENDED.match(fold(tokens.text[tokens[role.right - 1].end :][:60])):
        tense = "past"
    elif role.leaving:
        tense = "leaving"
    if role.employer in ("ours", "other") or employer[0] == "unstated":
        employer = role.employer, role.organisation
    return Tenure(role.title(tokens), employer[0], tense, employer[1], year)


def _held_after(tokens: Tokens, person: int, groups: Groups) -> Iterator[Tenure]:
    """Roles that follow the name: "Ann Lee, CFO", "Ann Lee has been named CFO"."""
    held_until = person + 1
    is_named = tokens[person - 1].among("appointed") and tokens[person + 1].key == ","
    for group in _new_post_apart(tokens, groups) if is_named else groups:
        first, last = group[0], group[-1]
        if first.start <= person or first.taken or first.left - held_until > _LONGEST_GAP:
            continue
        if tokens[last.right].kind == "person" and tokens[first.left - 1].key != "as":
            continue
        whole = tokens.between(person + 1, first.left)
        gaps = [*_gaps(whole, held_until - person - 1)]
        if is_named and len(whole) > 2 and not _is_apposition(whole):
            gaps[:0] = _past_aside(tokens, whole, last)
        elif tokens[first.end - 1].key in title_words("plurals") and _lists_names(whole):
            gaps.append(whole[-1:])
        gap = next((gap for gap in gaps if _links(tokens, person, gap, first)), None)
        if gap is None or (_is_apposition(gap) and _heads_list(tokens, person, group, groups)):
            continue
        tense = _tense(tokens, person, gap, group)
        employer = clause_employer(tokens, person, gap, whole, tense == "appointed")
        if (
            gap
            and gap[-1].key == "als"
            and tokens[last.right].key in _OBJECT
            and tokens[last.right + 1].kind == "company"
        ):
            employer = "ours", ""
        dates = [] if _is_apposition(gap) else [*gap, *tokens.between(last.right, last.right + 4)]
        dates += tokens.between(0, min(person, 4)) if dates else []
        year = next((int(token.key) for token in dates if _YEAR.fullmatch(token.key)), None)
        # "She is a writer and a keen coach" describes a person, not a job with the page's owner.
        describes = (
            tokens[first.left].key in ("a", "an") and not tokens[first.start].capital and not _is_apposition(gap)
        )
        found = (tenure_in(tokens, role, tense, employer, year) for role in group)
        yield from (
            tenure for tenure in found if not (describes and tenure.employer == "unstated" and tense == "current")
        )
        held_until = last.right


def _new_post_apart(tokens: Tokens, groups: Groups) -> Groups:
    """In "named Ann Lee, CFO of Torvik, president", the last title is not a part of the aside."""
    if (
        groups
        and len(groups[-1]) > 1
        and tokens[groups[-1][-1].left - 1].key == ","
        and _closes(tokens, groups[-1][-1])
    ):
        return [*groups[:-1], groups[-1][:-1], groups[-1][-1:]]
    return groups


def _closes(tokens: Tokens, role: Role) -> bool:
    return role.employer == "unstated" and tokens[role.right].key in (".", "")


def _past_aside(tokens: Tokens, whole: list[Token], role: Role) -> list[list[Token]]:
    """What is left of ", previously of Torvik, as" between the verb's object and the new post."""
    if whole[-2].key == "," and whole[-1].among("as", "to"):
        return [whole[-1:]]
    if [token.key for token in whole[-3:]] == [",", "to", "be"]:
        return [whole[-2:]]
    return [[]] if whole[-1].key == "," and _closes(tokens, role) else []


def _gaps(whole: list[Token], held: int) -> Iterator[list[Token]]:
    """The words between name and role, then the same without an aside or an earlier clause."""
    yield whole
    keys = [token.key for token in whole]
    if "from" in keys and keys[-1] == "to":  # "promoted from buyer to"
        yield [*whole[: keys.index("from")], whole[-1]]
    if len(whole) > 3 and whole[0].among("is") and whole[-1].among("and"):  # "is a writer, speaker and"
        described = whole[1 + whole[1].among("present") : -1]
        if described[0].key in ("a", "an") and all(_describes(token) for token in described):
            yield whole[:1]
    describes_firm = held and keys[held : held + 2] in ([",", "a"], [",", "an"]) and keys[-2:] == [",", "and"]
    if describes_firm and keys[0] in ("is", "'s") and all(map(_describes, whole[held:-1])):
        yield whole[:1]  # "is CTO of Torvik, a pump maker, and CEO of Acme"
    for at in range(1, len(whole)):
        rest = whole[at + 1 :]
        verb = bool(rest) and rest[0].kind == "grammar" and not rest[0].among("articles", "at", "of", "to", "pronouns")
        verb = verb and rest[0].key not in ("who", "qui", "quien", "que")
        if whole[at].key in (",", ")", "-") and whole[0].key in (",", "(", "-"):
            if verb or all(token.kind in ("date", "mark") or token.key in _YEARS for token in whole[:at]):
                yield rest
        elif (whole[at].key == "having" and held) or (
            whole[at].among("and") and verb and not _names_someone(whole[held:at])
        ):
            yield rest


def _describes(token: Token) -> bool:
    return token.kind in ("word", "modifier", "role") or token.key in ("a", "an", ",", "author", "speaker")


def _names_someone(tokens: list[Token]) -> bool:
    """A capitalised word that no preposition or "joined" marks as an organisation."""
    marked = named = False
    for token in tokens:
        if token.key in ("who", "der", "die", "qui", "que") and named:
            return True  # the clause is about that person
        named = token.kind == "name" or (named and token.key in (",", "an"))
        if token.kind == "name" and not marked:
            return True
        if token.kind not in ("name", "modifier", "company") and not token.among("articles"):
            marked = token.among("at", "of", "joined", "succeeds") or token.key in ("to", "zu", "zur", "auf", "&")
    return False


def _is_apposition(gap: list[Token]) -> bool:
    return all(
        token.kind in ("mark", "company", "date") or token.among("of", "at") or token.key == "氏" for token in gap
    )


def _links(tokens: Tokens, person: int, gap: list[Token], role: Role) -> bool:
    appointing = any(
        token.among("appointed", "joined") for token in [*tokens.between(person - 8, person), *gap, tokens[role.right]]
    )
    if tokens[role.right].key == "に" and tokens[role.right + 1].among("appointed"):  # the verb comes last
        return (
            sum(token.key in ("は", "が") for token in gap) == 1 and tokens[person - 1].key != "に" and _is_alone(gap)
        )
    if role.left < role.start and tokens[person + 1].key == "氏" and tokens[role.right].key.startswith("で"):
        return tokens[person + 2].key == "は" and all(token.key != "氏" for token in gap[1:])  # the copula comes last
    if role.seat:
        serving = any(token.among("is", "was", "joined") or token.key == "sits" for token in gap)
        return bool(gap) and (serving or (appointing and gap[-1].key == "to")) and all(map(_is_linking, gap))
    if _is_apposition(gap):
        ends_well = gap[-1].key in (*_APPOSITION, "氏") if gap else _may_adjoin(tokens, person, role)
        ends_well = ends_well or (bool(gap) and gap[-1].kind == "date" and tokens[person - 1].among("is", "appointed"))
        return ends_well and len(gap) < 7 and all(token.key not in (".", ";") for token in gap)
    words = [token for token in gap if token.kind not in ("mark", "date", "company")]
    while len(words) > 1 and words[-1].among("articles", "present", "at", "fillers") and not words[-1].among("to"):
        words.pop()
    last = words[-1]
    if post := next((word for word in words[-1 - last.among("of") :][:1] if word.among("posts")), None):
        holds = post.key in ("qualite", "calidad") or any(token.among("is", "was") for token in gap)
        return not _names_someone(gap) and (appointing or holds)
    if last.among("as"):
        blocked = any(
            (token.kind == "role" and token.key != "executive") or token.key in ("such", "well", ";", '"', "“", "”")
            for token in gap
        )
        return not blocked and not _names_someone(gap) and gap[0].key != "'s" and not gap[0].among("and")
    if not all(map(_is_linking, gap)):
        return False
    if last.among("to"):
        return appointing or any(token.among("present") for token in tokens.between(role.left, role.start))
    if last.among("earlier", "present", "since") or (gap[0].key == "," and any(t.among("since") for t in gap)):
        return True
    return last.among("is", "was", "appointed") and last.key not in ("'s", "led", "ran", "rejoint")


def _is_alone(gap: list[Token]) -> bool:
    """In Japanese, the person is the subject, and no other is named after the particle."""
    subject = next(at for at, token in enumerate(gap) if token.key in ("は", "が"))
    return all(token.key != "," for token in gap[:subject]) and all(t.key != "氏" for t in gap[1:])


def _may_adjoin(tokens: Tokens, person: int, role: Role) -> bool:
    """With nothing between name and role, the role may be the verb's object: "dann hat Lee den Vorstand gebeten"."""
    return role.right > role.end or tokens[person - 1].key not in ("hat", "hatte", "habe", "muss", "will", "dass")


def _is_linking(token: Token) -> bool:
    adverb = token.kind == "word" and token.key.endswith(("ement", "amente", "mously"))
    return token.kind in ("date", "company") or token.key in (",", ".", "sits") or adverb or token.among(*_LINKING)


def _heads_list(tokens: Tokens, person: int, group: list[Role], groups: Groups) -> bool:
    """In "CEO: Ann Lee, CFO: Bob Ray" a title belongs to the name after it."""
    after = group[-1].right
    if tokens[after].key == ":" and tokens[after + 1].kind == "name":
        return True
    titled = any(other[-1].right in (person, person - 1) and not _follows_name(tokens, other[0]) for other in groups)
    return titled and tokens[after].key == "," and tokens[after + 1].kind == tokens[after + 2].kind == "name"


def _tense(tokens: Tokens, person: int, gap: list[Token], group: list[Role]) -> Tense:
    before = tokens.between(0, person)
    after = tokens.between(group[-1].right, group[-1].right + 2)
    if any(token.among("earlier") for token in gap) or _ENDED.search(" ".join(token.key for token in gap)):
        return "past"
    if _recalls(gap):
        return "past"
    if _is_apposition(gap):
        verb = tokens[person - 1]  # German puts the verb first, and a headline has no "as"
        if not gap and verb.among("was"):
            return "past"
        stands_alone = all(token.kind != "mark" for token in gap)
        return (
            "appointed"
            if stands_alone and (verb.key == "mit" or any(token.among("appointed") for token in before[-4:]))
            else "current"
        )
    if any(token.key in _PRESENT for token in [*gap, *tokens.between(group[0].left, group[0].start)]):
        return "appointed" if any(token.among("appointed") for token in gap) else "current"
    if any(token.among("earlier") for token in before[:3]) or _ENDED.match(" ".join(token.key for token in before)):
        return "past"
    if any(token.among("appointed", "joined", "succeeds") for token in [*gap, *after]) or (
        gap and gap[-1].kind == "date" and gap[0].among("to")
    ):
        return "appointed"
    if any(token.among("was") for token in [*gap, tokens[person - 1]]):
        goes_on = any(token.among("since") for token in tokens.all) and all(token.key != "had" for token in gap)
        return "current" if goes_on else "past"
    return "appointed" if any(token.among("appointed") for token in before[-8:]) else "current"


def _recalls(gap: list[Token]) -> bool:
    """ "after ten years as", "experience as" and "a occupé le poste de" look back, and "in her role as" does not."""
    keys = [token.key for token in gap]
    if any(verb == "occupe" and lead in ("a", "avait") for lead, verb in pairwise(keys)):
        return True
    start = next((at for at in reversed(range(len(gap))) if gap[at].among("recalls") or keys[at] == "experience"), None)
    return start is not None and not any(
        token.among("is", "appointed", "joined", "present") or token.key in ("his", "her") for token in gap[start:]
    )


def _held_before(tokens: Tokens, person: int, groups: Groups, has_title_after: bool) -> Iterator[Tenure]:
    """Roles that come first: "Acme CFO Ann Lee", "As CFO, Ann Lee", "Geschäftsführer: Bob Ray, Ann Lee"."""
    earlier = [group for group in groups if group[-1].end <= person and not _is_bracketed(tokens, group)]
    if not earlier or earlier[-1][-1].seat:
        return
    group = earlier[-1]
    first, last = group[0], group[-1]
    gap, lead = tokens.between(last.right, person), tokens[first.left - 1]
    fronted = (lead.among("as") and first.left == 1) or (
        lead.among("as", "of") and tokens[first.left - 2].among("posts")
    )
    looks_back = tokens[person + 1].among("was") or (
        tokens[person + 1].key.endswith("ed") and any(t.among("earlier") for t in tokens.all)
    )
    past = (fronted and looks_back) or lead.key in ("while", "whilst")
    if not gap:  # but the name after "Assistant to President" is the president's
        fits = (
            all(token.key != "to" for token in tokens.between(last.start, last.end))
            or tokens[last.start - 1].key != ","
        )
    elif gap[0].key == ":" or (
        last.taken and (lead.key == "durch" or tokens[last.end - 1].key in title_words("plurals"))
    ):
        fits = _lists_names(gap)
    elif len(gap) == 1 and gap[0].key in (",", "-", "|", "の", "に"):
        fits = not _follows_name(tokens, first) and (fronted or not (has_title_after or lead.among("as", "is", "was")))
    else:
        fits = all(t.kind == "date" or t.among("is", "was", "since", "present", "appointed", "fillers") for t in gap)
        fits = fits and first.left == 0 and any(t.among("is", "was") or t.key == "wird" for t in gap)
        past = any(token.among("was") for token in gap)
    if fits:
        employer = employer_before(tokens, person, first)
        yield from (tenure_in(tokens, role, "past" if past else "current", employer) for role in group)


def _is_bracketed(tokens: Tokens, group: list[Role]) -> bool:
    return tokens[group[0].left - 1].key == "(" and tokens[group[-1].right].key == ")"


def _follows_name(tokens: Tokens, role: Role) -> bool:
    lead = tokens[role.left - 1]
    if lead.key in _APPOSITION:
        # In Japanese a comma also follows the town of the head office.
        return tokens[role.left - 2].kind == "name" and tokens[role.left].key[0] < "\u3000"
    return lead.kind == "name" or tokens[role.left].kind == tokens[role.left + 1].kind == "name"


def _lists_names(gap: list[Token]) -> bool:
    """Nothing but other people's names, each perhaps with a remark in brackets."""
    inside = False
    for token in gap[gap[0].key == ":" :]:
        inside = token.key == "(" or (inside and token.key != ")")
        is_part = token.kind == "name" or token.key in word_set("names", "particles", "abbreviations")
        if not (inside or is_part or token.among("and") or token.key in (",", ".", ")", "-", ";")):
            return False
    return not inside
