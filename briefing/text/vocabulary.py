"""Word lists from `data/vocabulary`, as sets and patterns."""

import re
from functools import cache

from briefing.resources import data_table
from briefing.text import fold


def entries(file: str, key: str) -> list[str]:
    """A list's entries, folded. Each string of the list holds one language's, with commas between."""
    lines = data_table(f"vocabulary/{file}.toml")[key]
    return [entry for line in lines for part in fold(line).split(",") if (entry := " ".join(part.split()))]


@cache
def word_set(file: str, *keys: str) -> frozenset[str]:
    return frozenset(entry for key in keys for entry in entries(file, key))


@cache
def phrases(file: str, *keys: str) -> re.Pattern[str]:
    """Finds any entry in folded text. An entry is a regular expression, and matches whole words unless Japanese.

    Entries are folded too, so they cannot use escapes in capitals.
    """
    listed = [entry for key in keys for entry in entries(file, key)]
    spaced = "|".join(entry for entry in listed if entry.isascii())
    return re.compile("|".join([rf"\b(?:{spaced})(?![a-z0-9])", *(entry for entry in listed if not entry.isascii())]))


def says(file: str, *keys: str, text: str) -> bool:
    """Whether `text` holds a phrase from any of these lists."""
    folded = fold(text)
    return any(phrases(file, key).search(folded) for key in keys)
