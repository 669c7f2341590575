"""The job titles in a sentence, each with the employer that its own phrase names."""

from itertools import count

from briefing.evidence.employers import (
    LONGEST_RUN,
    Role,
    company_at,
    is_person,
    read_before,
    read_employer_after,
    run_end,
)
from briefing.evidence.tokens import Token, Tokens
from briefing.text.titles import is_board_title, takes_field, title_words


def find_roles(tokens: Tokens) -> list[list[Role]]:
    """Each group is the roles of one holder: "founder and CEO of Acme and chair of Torvik"."""
    groups: list[list[Role]] = []
    at = floor = 0
    while at < len(tokens):
        role = _role_at(tokens, at, floor) if _opens_role(tokens, at) else _seat_at(tokens, at, floor)
        if not role:
            at += 1
            continue
        gap = tokens.between(floor, role.left)
        if groups and not role.taken and _only_joiners(gap) and not _names_holder(tokens, groups[-1][-1], role):
            groups[-1].append(role)
        else:
            groups.append([role])
        at = floor = max(role.right, at + 1)
    return [_merged(tokens, group) for group in groups]


def _opens_role(tokens: Tokens, at: int) -> bool:
    if tokens[at].kind != "role":
        return False
    after = tokens[at + 1]
    if tokens[at - 1].key == "to" and tokens[at].key in ("lead", "head") and after.key != "of":  # a verb
        return _next_role(tokens, at + 1) is not None
    if tokens[at].key == "executive" and after.kind == "modifier":
        return _next_role(tokens, at + 1) is not None
    return after.key not in title_words("things") or tokens[at + 2].kind in ("role", "modifier")


def _only_joiners(gap: list[Token]) -> bool:
    keys = " ".join(token.key for token in gap if not token.among("and") and token.key not in (",", "|", "-"))
    return len(gap) <= 4 and keys in ("", "as well as")


def _names_holder(tokens: Tokens, before: Role, role: Role) -> bool:
    """In "Bob Ray, CFO, and CEO Ann Lee" and "CFO, Cy Doe VP Sales" the second title starts afresh."""
    if tokens[before.right].key != ",":
        return before.taken
    named = tokens[role.left].kind == tokens[role.left + 1].kind == "name"
    describes = before.employer == "other" and tokens[role.left].key in ("a", "an")
    return before.taken or named or describes or (tokens[role.right].kind == "person" and before.left > 1)


def _merged(tokens: Tokens, group: list[Role]) -> list[Role]:
    """Titles side by side share their employer and their tense."""
    merged = [group[0]]
    for role in group[1:]:
        last = merged[-1]
        renewed = any(token.among("present") for token in tokens.between(last.right, role.start))
        apart = (
            tokens[last.right].kind == "mark" and tokens[last.right].key != "&" and is_board_title(last.title(tokens))
        )
        apart |= (
            tokens[last.right].key == ","
            and tokens[last.left - 1].among("earlier")
            and tokens[last.left - 2].key == ","
        )
        apart |= tokens[last.left].key in ("a", "an") and tokens[role.left].key == "the"
        shares = last.right == last.end and not apart and role.past <= last.past
        owned = role.left < role.start and role.employer != "unstated" and role.right == role.end
        if shares and last.employer == "unstated" and not owned:
            last.employer, last.organisation = role.employer, role.organisation
        role.past |= last.past and not renewed
        fits = role.employer in ("unstated", last.employer) and role.past == last.past
        if shares and fits and not owned and not role.seat and not last.seat:
            last.end, last.right = role.end, role.right
        else:
            merged.append(role)
    return merged


def _seat_at(tokens: Tokens, at: int, floor: int) -> Role | None:
    if tokens[at].key not in ("board", "supervisory", "advisory"):
        return None
    for length in (3, 2, 1):
        if " ".join(tokens[at + i].key for i in range(length)) in title_words("boards"):
            if tokens[at + length].kind in ("role", "modifier"):
                return None
            role = Role(at, at + length, at, at + length, seat=True)
            read_employer_after(tokens, role)
            read_before(tokens, role, floor)
            return role
    return None


def _role_at(tokens: Tokens, head: int, floor: int) -> Role:
    end = head + 1
    while (further := _next_role(tokens, end)) is not None:
        end = further + 1
    start = _title_start(tokens, head, floor)
    role = Role(start, end, start, end)
    keys = [token.key for token in tokens.between(start, end)]
    is_open = takes_field(keys[-1]) or keys[-2:] == ["vice", "president"]
    _read_field(tokens, role, is_open and keys[-2:] not in (["managing", "director"], ["executive", "director"]))
    read_employer_after(tokens, role)
    read_before(tokens, role, floor)
    return role


def _next_role(tokens: Tokens, at: int) -> int | None:
    """Where the same title goes on to another role word: "Chief People and Culture Officer"."""
    after_chief = tokens[at - 1].key == "chief"
    for index in range(at, at + 8):
        token = tokens[index]
        if token.kind == "role":
            return index if not tokens[index - 1].among("and") and (index - at < 3 or after_chief) else None
        inside = token.kind in ("name", "word") or (index > at and (token.among("and") or token.key == ","))
        if token.kind != "modifier" and not (after_chief and inside):
            return None
    return None


def _title_start(tokens: Tokens, head: int, floor: int) -> int:
    start = at = head
    while at > max(floor, head - LONGEST_RUN):
        at -= 1
        token = tokens[at]
        if token.kind == "modifier" and (start == at + 1 or token.key in title_words("grades", "ranks")):
            start = at
        elif token.among("and") or (token.key == "-" and tokens[at - 1].kind == "modifier"):
            if start != at + 1 or tokens[at - 1].kind != "modifier" or at - 1 < floor:
                break
            start = at = at - 1
        elif token.kind not in ("name", "modifier") or token.is_legal_form or start - at > 2:
            break
    return start


def _read_field(tokens: Tokens, role: Role, is_open: bool) -> None:
    """Take in what the role is in charge of: "of Supply Chain", ", Global Sales", "Vertrieb und Marketing"."""
    for _ in range(4):
        end = _fixed_phrase_end(tokens, role.end) or _field_end(tokens, role, is_open)
        if end is None:
            return
        role.end = role.right = end
        if role.taken:
            return


def _fixed_phrase_end(tokens: Tokens, at: int) -> int | None:
    """The end of "to the CEO", "of Staff", "der Geschäftsführung" or "(Acting)"."""
    if tokens[at].key == "to" and tokens[at - 1].key in ("assistant", "advisor", "adviser", "staff"):
        assisted = next(i for i in count(at + 1) if tokens[i].kind != "modifier" and not tokens[i].among("articles"))
        if tokens[assisted].kind != "role":
            return None
        return next(i for i in count(_role_at(tokens, assisted, at + 1).end) if tokens[i].kind != "name")
    if tokens[at].among("of") and tokens[at + 1].key in title_words("bodies"):
        return at + 2
    bracketed = tokens[at].key == "(" and tokens[at + 2].key == ")"
    return at + 3 if bracketed and tokens[at + 1].kind in ("modifier", "role") else None


def _field_end(tokens: Tokens, role: Role, is_open: bool) -> int | None:
    """Also notes a name that follows the field."""
    at = role.end + 2 * ([token.key for token in tokens.between(role.end, role.end + 2)] == ["en", "charge"])
    link = tokens[at] if tokens[at].among("of") or tokens[at].key in (",", "-", ":") else None
    first = at + 1 + tokens[at + 1].among("articles", "its") if link else at
    end = run_end(tokens, first, lower=is_open and tokens[at].among("of"))
    if is_open and tokens[at].key == "," and tokens[first].kind == "word":
        close = run_end(tokens, first, lower=True)
        if tokens[close].key == "," and tokens[close + 1].key == "at" and tokens[close - 1].kind == "modifier":
            return close
    person = next((i for i in range(first, end) if is_person(tokens, i)), None)
    ends_in_name = end - first > 1 and tokens[end - 1].kind == tokens[end - 2].kind == "name"
    if person is None and not link and ends_in_name and company_at(tokens, end) is None:
        person = end - 2
    if person is not None and (not link or person > first):
        role.taken, end = True, person
    if end > first and _is_field(tokens, first, end, is_open, link):
        return end
    if not link and tokens[first].kind == "name" and not role.taken:
        role.taken = not is_open
        if is_open:  # "Director IWES"
            role.employer, role.organisation, role.right = "other", tokens.written(first, end), end
    return None


def _is_field(tokens: Tokens, start: int, end: int, is_open: bool, link: Token | None) -> bool:
    run = [token for token in tokens.between(start, end) if token.kind not in ("grammar", "mark")]
    if not run or any(token.is_legal_form for token in run[1:]) or tokens[end].key == "'s":
        return False
    if tokens[end].kind == "role" or (link and tokens[end].kind == "company"):
        return False
    if tokens[start - 1].among("articles") and run[0].among("the_company") and run[-1].kind != "name":
        return False
    if all(token.kind == "modifier" for token in run):
        return not (link and link.kind == "mark" and not run[0].capital and tokens[end].kind == "word")
    employer_follows = tokens[end].among("at") or (tokens[end].kind == "mark" and company_at(tokens, end))
    if link and link.kind == "mark":
        return bool(employer_follows) and tokens[end].key != "in" and (is_open or run[0].kind == "modifier")
    if not is_open:
        return False
    return bool(employer_follows or company_at(tokens, end)) or run[0].kind != "name"
