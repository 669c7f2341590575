"""The words of a text that carry its meaning, in a form that can be compared."""

import re
from functools import lru_cache

from briefing.text import fold, words
from briefing.text.vocabulary import word_set

LANGUAGES = ("english", "german", "french", "spanish")
_JAPANESE = re.compile(r"[\u3040-\u9fff]")
_ENDING = re.compile(r"(?<=\w{3})(?:i?e[sd]|ings?|ions?|ments?|(?<!s)s|e|(?<![aeo])y)$")
_JAPANESE_RUN = re.compile(r"[\u30a1-\u30fc]{2,}|[\u4e00-\u9fff]{2,}")


def is_japanese(text: str) -> bool:
    return not text.isascii() and len(_JAPANESE.findall(text)) * 4 > len(text)


def language_of(text: str) -> str:
    """By its small words; English if it has none."""
    if is_japanese(text):
        return "japanese"
    found = words(text)
    return max(LANGUAGES, key=lambda language: sum(word in word_set("stopwords", language) for word in found))


@lru_cache(maxsize=8192)
def terms(text: str) -> frozenset[str]:
    """Stems of all but the small words. Japanese has no spaces, so there each pair of characters is a term."""
    small = word_set("stopwords", *LANGUAGES)
    found = {stem(word) for word in words(text) if word not in small and not _JAPANESE.match(word)}
    runs = [] if text.isascii() else _JAPANESE_RUN.findall(fold(text))
    return frozenset(found | {run[at : at + 2] for run in runs for at in range(len(run) - 1)})


def stem(word: str) -> str:
    """Without the commonest endings. Loading a full stemmer would cost more than all the rest of the reading."""
    return _ENDING.sub("", word) if len(word) > 3 else word


def overlap(one: frozenset[str], other: frozenset[str]) -> float:
    """The share of the smaller set that is in the larger."""
    return len(one & other) / max(1, min(len(one), len(other)))
