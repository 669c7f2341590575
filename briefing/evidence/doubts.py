"""Signs that somebody's job is changing, in words that no rule of grammar could read.

A wrong title costs far more than a missing one, so these need no proof: they only withhold the title.
"""

import re

from briefing.evidence.tenures import HELD, Tenure
from briefing.evidence.tokens import Tokens
from briefing.text import fold
from briefing.text.vocabulary import phrases, word_set

_SPEECH = re.compile(r'["“„«「][^"“”„«»「」]{0,900}(?:["”“»」]|$)')
_ABOUT_ANOTHER = re.compile(r"(?:\b(?:[a-z]+(?:ed|s|ing)|from)|,) [A-Z]\w+ [A-Z]\w+, (?:who|qui|quien|der|die) ")
_OWN_WORDS = 3


def hints_at_change(tokens: Tokens, tenures: tuple[Tenure, ...]) -> bool:
    """Whether a sentence about the person has a sign that `tenures`, which were read from it, do not account for."""
    person = next((token for token in tokens.all if token.kind == "person"), None)
    if person is None or any(tenure.employer == "other" and tenure.tense not in HELD for tenure in tenures):
        return False
    text = _SPEECH.sub(lambda speech: " " * len(speech[0]), tokens.text)
    if text[person.start] == " ":
        return _has_sign(tokens.text)
    # What somebody says is about other people, and so is a clause that hangs on another's name.
    speaks = [token.start for token in tokens.all if token.among("says") and text[token.start] != " "]
    others = [clause.start() for clause in _ABOUT_ANOTHER.finditer(text, person.end)]
    start = max((at for at in speaks if at < person.start), default=0)
    end = min((at for at in speaks + others if at > person.start), default=len(text))
    return _has_sign(text[start:end]) or (end in speaks and has_own_sign(text[end:]))


def has_own_sign(text: str) -> bool:
    """A sign just after a pronoun: "he will be leaving", "her successor"."""
    folded = fold(text)
    leads = (folded[: sign.start()].split()[-_OWN_WORDS:] for sign in phrases("careers", "changes").finditer(folded))
    return any(word_set("careers", "own") & {*lead} for lead in leads)


def _has_sign(text: str) -> bool:
    return bool(phrases("careers", "changes").search(fold(text)))
