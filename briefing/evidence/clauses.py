"""The employer that a sentence names outside the role's own phrase: "Acme has named Ann Lee CFO"."""

from itertools import pairwise

from briefing.evidence.employers import Employer, Role
from briefing.evidence.tokens import Token, Tokens
from briefing.text.titles import title_words

Named = tuple[Employer, str]


def clause_employer(tokens: Tokens, person: int, gap: list[Token], whole: list[Token], is_new: bool) -> Named:
    """Whom the rest of the sentence names as the employer."""
    for at, token in reversed(list(enumerate(whole))):
        lead = next((t for t in reversed(whole[:at]) if not t.among("articles")), token)
        linked = lead.among("at", "of", "to") or lead.key in (",", "(", "by", "zu", "は", "が", "を")
        hired = lead.among("joined") or (
            token in gap and (linked or (token.kind == "company" and lead.among("is", "was")))
        )
        if hired and (lead.key != "from" or at == 1) and token.kind in ("company", "name"):
            return _named(tokens, person + 1 + at)
    before = tokens.between(0, person)
    if (bracketed := _bracketed_after(tokens, person)) is not None:
        return _named(tokens, bracketed)
    if _run_by(tokens, person):
        return "ours", ""
    if tokens[person - 1].key in ("'s", "の") and tokens[person - 2].kind in ("company", "name"):
        return _named(tokens, person - 2)
    for at, token in enumerate(before):
        if token.kind not in ("company", "name"):
            continue
        acts = any(
            (verb.among("appointed", "announces") and lead.key not in ("been", "was"))
            or verb.key in ("は", "mit", "hat")
            for lead, verb in pairwise(before[at:])
        )
        if (at == 1 and before[0].key in ("at", "bei", "chez")) or (acts and is_new):
            subject = _subject(before, at)
            return ("other", "") if tokens[subject + 1].among("relations") else _named(tokens, subject)
    return "unstated", ""


def _bracketed_after(tokens: Tokens, person: int) -> int | None:
    """The organisation whose particulars, in brackets, name the person: "Acme (CEO: Ann Lee)"."""
    at = next((at for at in range(person - 1, 0, -1) if tokens[at].key in ("(", ")")), 0)
    named = tokens[at - 1].kind == "company" or tokens[at - 1].is_legal_form
    return at - 1 if tokens[at].key == "(" and named else None


def _run_by(tokens: Tokens, at: int) -> bool:
    """The words before `at` are such as "Acme, led by" or "Acme was founded in 2009 by"."""
    lead = [
        t
        for t in tokens.between(0, at)
        if t.kind not in ("date", "mark") and not t.among("fillers", "is", "was", "its")
    ]
    keys = [token.key for token in lead[-3:] if token.key not in ("founded", "co-founded", "headed", "run", "managed")]
    return keys[-2:] == ["<company>", "by"] and tokens[at - 2].key != "<company>"


def company_leads(tokens: Tokens, person: int) -> bool:
    """The sentence opens with the company, and before the person names nobody but its own people."""
    before = tokens.between(0, person)
    if not before or before[0].kind != "company" or tokens[1].among("relations"):
        return False
    introduced = False
    for token in before:
        if token.kind == "name" and not introduced:
            return False
        introduced = token.kind in ("role", "name") or token.among("appointed")
    return True


def _subject(before: list[Token], first: int) -> int:
    """The company, if only a dateline or a description stands before it. Otherwise the first name."""
    for at, token in enumerate(before[first:], first):
        if token.kind == "company":
            in_aside = any(t.key == "," for t in before[first:at]) and all(
                t.kind != "date" and t.key != "-" for t in before[first:at]
            )
            acts = any(t.among("appointed") for t in before[at + 1 : at + 3]) and before[at + 1].key != ","
            return first if in_aside and not acts else at
        if token.among("appointed", "announces"):
            break
    return first


def _named(tokens: Tokens, at: int) -> Named:
    if tokens[at].kind == "company":
        return "ours", ""
    end = at + 1
    while tokens[end].kind in ("name", "modifier") and tokens[end].capital:
        end += 1
    return "other", tokens.written(at, end)


def employer_before(tokens: Tokens, person: int, role: Role) -> Named:
    named = person + 2 + tokens[person + 2].among("articles")
    if tokens[person + 1].among("of", "at") and tokens[named].kind in ("company", "name"):
        return _named(tokens, named)
    if (bracketed := _bracketed_after(tokens, person)) is not None:
        return _named(tokens, bracketed)
    # A company also hosts mayors and professors.
    executive = any(token.key in title_words("executives") for token in tokens.between(role.start, role.end))
    is_ours = _run_by(tokens, role.left) or (executive and company_leads(tokens, person))
    return ("ours" if is_ours else "unstated"), ""
