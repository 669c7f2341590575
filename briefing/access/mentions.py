"""Finding a person in text by hashes alone, so that the list of erased people holds no name."""

import json
import re
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate
from operator import sub

from sqlalchemy import select

from briefing.store.tables.access import erased
from briefing.store.workspace import Workspace
from briefing.text import fold
from briefing.text.names import EMAIL

BLANK = "[erased]"
# A letter that stands alone is an initial, and is passed over. Japanese and Chinese count by the character.
_WORD = re.compile(r"[\u3040-\u9fff]|(?:[^\W_\u3040-\u9fff][\u0300-\u036f]*){2,}")


@lru_cache(maxsize=100_000)
def mark_of(word: str) -> int:
    """Of one word, email address or CRM id. Small enough that a name's marks add up within 63 bits."""
    return int.from_bytes(blake2b(fold(word).encode(errors="replace"), digest_size=7, person=b"erased").digest())


def name_mark(name: str) -> tuple[int, int]:
    """With its number of words. It is a sum, so "Lee, Ann" has the same as "Ann Lee"."""
    marks = list(map(mark_of, _WORD.findall(name)))
    return sum(marks), len(marks)


@dataclass
class People:
    marks: set[int]
    lengths: set[int]
    """The numbers of words in their names."""

    @classmethod
    def of(cls, marks: Iterable[tuple[int, int]]) -> "People":
        pairs = list(marks)
        return cls({mark for mark, _ in pairs}, {length for _, length in pairs if length})

    def __bool__(self) -> bool:
        return bool(self.marks)

    def named_in(self, text: str) -> bool:
        if "@" in text and not self.marks.isdisjoint(map(mark_of, EMAIL.findall(text))):
            return True
        sums = [0, *accumulate(map(mark_of, _WORD.findall(text)))]
        return any(not self.marks.isdisjoint(map(sub, sums[length:], sums)) for length in self.lengths)

    def found_in(self, stored: object) -> bool:
        return any(map(self.named_in, _texts(stored)))

    def blanked(self, text: str) -> str:
        if not self.named_in(text):
            return text
        text = EMAIL.sub(lambda address: BLANK if self.named_in(address[0]) else address[0], text)
        for length in sorted(self.lengths, reverse=True):
            found, kept, end = list(_WORD.finditer(text)), [], 0
            for first in range(len(found) - length + 1):
                name = found[first : first + length]
                if name[0].start() >= end and sum(mark_of(word[0]) for word in name) in self.marks:
                    kept.append(text[end : name[0].start()])
                    end = name[-1].end()
            text = BLANK.join([*kept, text[end:]])
        return text


def erased_people(workspace: Workspace) -> People:
    with workspace.db.connect() as db:
        return People.of((row.mark, row.words) for row in db.execute(select(erased)))


def _texts(stored: object) -> Iterator[str]:
    """All text in a row or a value, through compression and JSON, whose escapes would hide a name."""
    if isinstance(stored, bytes) and stored:
        stored = zlib.decompress(stored).decode()
    if isinstance(stored, str) and stored.startswith(("{", "[")):
        with suppress(ValueError):
            stored = json.loads(stored)
    if isinstance(stored, str):
        yield stored
    elif isinstance(stored, dict | list | tuple):
        for inner in stored.values() if isinstance(stored, dict) else stored:
            yield from _texts(inner)
