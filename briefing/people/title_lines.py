"""Whether some words are a job title, and whether they name an employer too."""

import re
from functools import lru_cache

from briefing.text import fold
from briefing.text.companies import Span
from briefing.text.names import UNSPACED, is_given_name
from briefing.text.titles import is_modifier, is_role, takes_field
from briefing.text.vocabulary import says, word_set

PERSON, COMPANY = "\ue000", "\ue001"
"""Characters that stand for the two names, so that a pattern can refer to them."""
AT = r"(?:,? (?:at|of|for|with|bei|von|der|des|chez|de|en) (?:the )?| ?@ ?|, | [-–—|] | )"

_WORD = re.compile(r"[\w&]+(?:['’-]\w+)*")
_NOT_IN_TITLE = re.compile(rf'[{PERSON}{COMPANY}:;!?@"“”…。]|\d\d|\w{{5}}\.(?: |$)|\.\.|[\'’]s\b')
_PART_BREAK = re.compile(r"[,|(/–—]| - | (?:of|for|de|der|des) | and (?=[a-z])")
_GOES_ON = re.compile(r"(?:, | and |(?i:leader|expert) )([a-z]+)")
_LEGAL_FORM = r"(?:,? (?:Inc|Ltd|Limited|LLC|LLP|plc|PLC|Corp|Corporation|Co|GmbH|AG|SE|SAS|SA|Group|Holdings)\b\.?)*"
_TRIMMINGS = re.compile(rf"(?<={COMPANY})[®™]?{_LEGAL_FORM}(?:,? \((?:[A-Z]{{2,}}|Nasdaq|[“\"])[^()]{{0,40}}\))*")


def masked(text: str, people: list[Span], companies: list[Span]) -> str:
    marks = [(span, PERSON) for span in people]
    marks += [(span, COMPANY) for span in companies if not any(a < span[1] and span[0] < b for a, b in people)]
    text = text.replace(PERSON, " ").replace(COMPANY, " ")
    for (start, end), mark in sorted(marks, reverse=True):
        text = text[:start] + mark + text[end:]
    return _TRIMMINGS.sub("", text)


@lru_cache(maxsize=10_000)
def is_title(text: str) -> bool:
    """A short phrase that is built on a role word, and has no word of a sentence or of the past in it."""
    if len(text) > 110 or _NOT_IN_TITLE.search(text) or says("careers", "not_held", text=text):
        return False
    keys = [fold(word) for word in _WORD.findall(text)]
    role = next((at for at, key in enumerate(keys) if is_role(key)), None)
    if role is None or role > 5 or len(keys) > 14 or text.count("(") != text.count(")"):
        return False
    links = word_set("careers", "links")
    if keys[0] in links or keys[-1] in links or {"of", "for", "the", "de"} & {*keys[:role]}:
        return False
    if keys[-1] in ("team", "board", "committee", "office", "leadership") and role == len(keys) - 2:
        return False  # "Executive Team" is a heading.
    if re.search(r"\band the\b", text) or not word_set("careers", "common").isdisjoint(keys):
        return False
    # A slogan or a clause goes on in lower case: "leader driving growth", "director, spoke".
    return all(is_role(fold(word)) or is_modifier(fold(word)) or word in links for word in _GOES_ON.findall(text))


def is_field(text: str) -> bool:
    """Only known ranks and fields, as in "Global Sales"."""
    keys = [fold(word) for word in _WORD.findall(text)]
    return bool(keys) and all(is_modifier(key) or key in word_set("careers", "links") for key in keys)


def is_plain_title(text: str) -> bool:
    """Every word is known, so that none can be a verb or another organisation's name."""
    rest = " ".join(word for word in _WORD.findall(text) if not is_role(fold(word)))
    return is_title(text) and (not rest or is_field(rest))


def is_one_persons(title: str) -> bool:
    """In a list, unknown words between two role words may be the next person's name or an employer."""
    words = _WORD.findall(title)
    roles = [at for at, word in enumerate(words) if is_role(fold(word))] or [0]
    between = " ".join(word for at, word in enumerate(words) if roles[0] < at < roles[-1] and at not in roles)
    return not between or is_field(between)


def names_employer(title: str) -> bool:
    """ "CTO, Orvane" does. "Director, Elastomers" and "President, Europe" are taken not to."""
    has_field = False
    for part in _PART_BREAK.split(title):
        keys = [fold(word) for word in _WORD.findall(part)]
        if is_firm(part):
            return True
        if roles := [key for key in keys if is_role(key)]:
            has_field = "vice" in keys or (takes_field(roles[-1]) and "managing" not in keys)
        elif keys and not is_field(part) and (not has_field or _is_full_name(keys)):
            return True
    return False


def _is_full_name(keys: list[str]) -> bool:
    return len(keys) == 2 and is_given_name(keys[0]) and not is_modifier(keys[1])


def is_firm(text: str) -> bool:
    """It ends as the name of an organisation does."""
    keys = [fold(word) for word in _WORD.findall(text)]
    endings = word_set("careers", "firms") | word_set("companies", "legal_forms")
    return len(keys) > 1 and keys[-1] in endings and not is_modifier(keys[-1]) and not UNSPACED.search(text)


def title_with_company(line: str) -> str:
    """The title in a masked line that is only "CFO at Acme" or "Acme, CFO"."""
    match = re.fullmatch(rf"(.+?){AT}{COMPANY}\)?(?:\.|,? and .*)?", line) or re.fullmatch(
        rf"{COMPANY}(?:,| [-–—|])? (.+)", line
    )
    return (
        match[1] if match and is_title(match[1]) and is_one_persons(match[1]) and not names_employer(match[1]) else ""
    )
