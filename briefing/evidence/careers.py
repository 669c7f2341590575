"""What one sentence says of one person's work: the roles held, and any departure."""

import re
from dataclasses import replace

from briefing.evidence.clauses import company_leads
from briefing.evidence.employers import Employer
from briefing.evidence.roles import find_roles
from briefing.evidence.tenures import Groups, Tense, Tenure, tenure_in, tenures_of
from briefing.evidence.tokens import Tokens
from briefing.text import fold, words
from briefing.text.titles import title_words
from briefing.text.vocabulary import phrases

_STAYS = frozenset(["remain", "remains", "continue", "continues", "bleibt", "reste"])
_HIRES = frozenset(["hire", "hires", "hired", "recruits", "recruited"])
_BEFORE_VERB = ("fillers", "is", "future", "pronouns", "announces", "present", "articles", "of")
_LEAVE = ("le", "verl", "quit", "dej", "aband", "exit")
# German and Japanese end the clause with its verb.
_VERB_LAST = re.compile(
    r"(?: (?:\w+ ){0,3}(?:seinen?|ihren?|sein|ihr) (?:Posten|Amt)[^,;:]{0,80}? (?=zur Verfügung|nieder|ab[.,]|aufge)"
    r"|,? (?:wird|hat|ist|tritt|am|zum|Ende)\b[^,;:]{0,120}? (?=zurück|verlassen[,.]|ausscheiden|ausgeschieden)"
    r"(?!zurück(?:ge)?(?:kehr|komm|führ))|氏?[^氏。]{0,50}?(?=退任|退社|辞任|退職))(?P<verb>)"
)
_OWN_DEPARTURE = re.compile(
    r"\b(?:(?:his|her) (?:retirement|resignation|departure)|"
    r"(?:(?:his|her) \w+ to|s?he (?:will|would|is|was|plans to|had)|plans to)"
    r" (?:resign|retir|step\w* down|leav\w+ (?:the company|<company>)))"
)
_LONGEST_SUBJECT = 30
_MOST_MENTIONS = 4


def read_sentence(tokens: Tokens) -> list[Tenure]:
    groups = find_roles(tokens)
    found = [
        replace(tenure, employer="ours") if tenure.employer == "referred" and _refers_to_us(tokens, at) else tenure
        for at in [at for at, token in enumerate(tokens.all) if token.kind == "person"][:_MOST_MENTIONS]
        for tenure in _with_departure(tokens, at, groups, tenures_of(tokens, at, groups))
    ]
    if any(token.key.startswith("respectiv") for token in tokens.all):
        found = [tenure for tenure in found if not re.search(" (?:and|et|y) ", tenure.title)]
    if any(t.employer == "ours" for t in found) and all(token.kind != "name" for token in tokens.all):
        found = [
            replace(t, employer="ours") if (t.employer, t.tense) == ("unstated", "appointed") else t for t in found
        ]
    if any(_is_job_elsewhere(tenure, tokens) for tenure in found):
        found = [replace(t, tense="leaving") if (t.employer, t.tense) == ("ours", "current") else t for t in found]
    return [tenure for tenure in dict.fromkeys(found) if fold(tenure.title) not in title_words("duties")]


def _refers_to_us(tokens: Tokens, person: int) -> bool:
    """ "Its" is the company's if that opens the sentence, or comes first and is the only name in it."""
    kinds = [token.kind for token in tokens.all if token.kind in ("company", "name", "role")]
    alone = "company" in kinds and "name" not in kinds
    return company_leads(tokens, person) or (alone and (kinds[0] == "company" or "the company" in tokens.text))


def _is_job_elsewhere(tenure: Tenure, tokens: Tokens) -> bool:
    """A new post that nobody holds beside another, as they may a seat or an association's presidency."""
    is_job = not title_words("executives").isdisjoint(words(tenure.title)) or "chief" in fold(tenure.title)
    is_job = is_job or any(token.key in _HIRES for token in tokens.all)
    return is_job and (tenure.employer, tenure.tense) == ("other", "appointed") and tenure.year is None


def _with_departure(tokens: Tokens, person: int, groups: Groups, held: list[Tenure]) -> list[Tenure]:
    """`held`, as it stands once any departure in the sentence is taken into account."""
    departure = _departure(tokens, person, groups)
    if tokens[person - 1].key in _HIRES and all(token.kind != "company" for token in tokens.between(0, person)):
        held = [replace(t, tense="leaving") if (t.employer, t.tense) == ("ours", "current") else t for t in held]
    if departure is None:
        return held + _came_from(tokens, person)
    tense, verb = departure
    target = next((at for at in range(verb + 1, verb + 6) if tokens[at].kind in ("company", "name")), None)
    stays = next(
        (at for at in range(verb, len(tokens)) if tokens[at].among("appointed") or tokens[at].key in _STAYS), 0
    )
    stays *= (verb > person and all(t.key != "who" for t in tokens.between(verb, stays))) or tokens[
        person + 2
    ].key == "who"
    later = [role for group in groups for role in group if 0 < stays < role.left <= stays + 5 and not role.taken]
    employer: Employer = next((t.employer for t in held if t.employer != "other"), "unstated")
    kept = [tenure_in(tokens, role, "appointed", (employer, "")) for role in later]
    ended = [replace(tenure, tense=tense) for tenure in held if all(tenure.title != t.title for t in kept)]
    if target is not None and tokens[target].kind == "company" and not 0 < stays < target:
        ended = [replace(t, employer="ours") if t.employer == "unstated" else t for t in ended]
        if all(tenure.employer != "ours" for tenure in ended):
            ended.append(Tenure("", "ours", tense))
    elif not ended and target is None:
        refers = any(token.among("the_company") for token in tokens.between(verb, verb + 5))
        ended = (
            [Tenure("", "referred", tense)]
            if refers or verb == person or tokens[verb].key.startswith(("re", "st", "zur", "nieder", "退", "辞"))
            else []
        )
    return ended + kept


def _departure(tokens: Tokens, person: int, groups: Groups) -> tuple[Tense, int] | None:
    """The tense of a departure that has this person as its subject, and where its verb stands."""
    opening = next((group[0].left for group in groups if _stands_before(tokens, group[-1].right, person)), person)
    lead = opening - 1 - (tokens[opening - 1].among("of") or tokens[opening - 1].key in ("auf", "a"))
    ousted = any(phrases("careers", "ousts").fullmatch(_keys(tokens, opening - n, n)) for n in (1, 2, 3))
    ousted |= tokens[lead].key.startswith("poach")
    if (ousted or tokens[lead].among("departure_of", "succeeds")) and tokens[person + 1].key != "'s":
        return "left", person
    if clause_end := _VERB_LAST.match(tokens.text, tokens[person].end):
        verb = next(at for at, token in enumerate(tokens.all) if token.end > clause_end.start("verb"))
        return "leaving" if "wird" in tokens.text else "left", verb
    at = person + 1
    for _ in range(_LONGEST_SUBJECT):
        if phrases("careers", "departs").match(_keys(tokens, at, 4)) and _is_leaving_job(tokens, at):
            future = any(token.among("future") for token in tokens.between(max(person, at - 3), at + 1))
            return "leaving" if future or tokens[at].key.endswith("ing") else "left", at
        if tokens[at].among("announces") or tokens[at].key in ("informed", "notified", "told"):
            own = _OWN_DEPARTURE.search(_keys(tokens, at, 12))
            if own and all(t.kind not in ("name", "role") or t.key == "board" for t in tokens.between(at, at + 8)):
                return "leaving", at + _keys(tokens, at, 12).count(" ", 0, own.end())
        token = tokens[at]
        role = next((group for group in groups if group[0].left <= at < group[-1].right), None)
        if role and not role[0].taken:
            at = role[-1].right
        elif token.key == "who" and not phrases("careers", "departs").search(_keys(tokens, at, 5)):
            at = next((i for i in range(at, len(tokens)) if tokens[i].key == ","), len(tokens))
        elif tokens[person + 1].key == "," and (close := _place_end(tokens, at)):
            at = close
        elif token.kind in ("date", "company") or token.key in (",", "(", ")", "decided") or token.among(*_BEFORE_VERB):
            at += 1
        else:
            break
    return None


def _place_end(tokens: Tokens, at: int) -> int | None:
    """The last comma of "in Enid, Okla.," or "based in Leeds,", if a clause of another's does not follow."""
    if tokens[at].key not in ("in", "based"):
        return None
    end = at + 1
    while tokens[end].kind == "name" or tokens[end].key in ("in", ",", "."):
        end += 1
    return end - 1 if tokens[end - 1].key == "," and tokens[end].key != "who" else None


def _stands_before(tokens: Tokens, end: int, person: int) -> bool:
    return end + (tokens[end].key == ",") == person


def _keys(tokens: Tokens, start: int, count: int) -> str:
    return " ".join(token.key for token in tokens.between(start, start + count))


def _is_leaving_job(tokens: Tokens, verb: int) -> bool:
    """One also leaves a meeting, and a caption says "Ann Lee, left, with Bob Ray"."""
    if not tokens[verb].key.startswith(_LEAVE):
        return True
    if re.search(r" to (?:become|join|take up)\b", _keys(tokens, verb, 12)):
        return True
    for at in range(verb + 1, verb + 4):
        token = tokens[at]
        if token.kind in ("company", "name", "date") or token.among("the_company", "posts", "as"):
            return tokens[at + 1].key != "'s" or tokens[at + 2].key == "board"
        if token.kind == "mark" or token.key == "with":
            return token.key in (".", "") and tokens[verb - 1].key != ","
    return tokens[verb + 1].key in ("in", "after", "last", "to")


def _came_from(tokens: Tokens, person: int) -> list[Tenure]:
    """Somebody who is "formerly of Acme", or "joins Torvik from Acme", has left Acme."""
    formerly = tokens[person + 2].among("earlier") and tokens[person + 3].among("of", "at")
    if formerly and tokens[person + 4].kind == "company":
        return [Tenure("", "ours", "left")]
    if tokens[person + 1].key in ("joins", "joined") and tokens[person + 2].key in ("after", "following"):
        stint = next((at for at in range(person + 3, person + 14) if tokens[at].kind in ("company", "name")), 0)
        return (
            [Tenure("", "ours", "left")]
            if stint and tokens[stint].kind == "company" and tokens[stint - 1].key in ("at", "with")
            else []
        )
    moved = any(token.among("joined", "appointed") for token in tokens.between(person - 3, person + 5))
    for at in range(person, len(tokens)) if moved else ():
        if tokens[at].key == "von" and not tokens[at - 1].among("joined"):
            continue
        if tokens[at].key in ("from", "von") and tokens[at + 1].kind == "company" and tokens[at + 2].key != "'s":
            return [Tenure("", "ours", "left")]
    return []
