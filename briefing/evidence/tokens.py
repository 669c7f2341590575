"""A sentence as tokens, in which one person's name and one company's name are a token each."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from briefing.text import fold
from briefing.text.dates import month_number
from briefing.text.titles import is_modifier, is_role, title_words
from briefing.text.vocabulary import word_set

Span = tuple[int, int]
Kind = Literal["person", "company", "role", "modifier", "grammar", "date", "name", "word", "mark"]
"""A `name` is any other word with a capital: part of a person's or an organisation's name, or a field unknown to us."""

_LETTER = r"[^\W_\u3005\u3040-\u9fff]"
_TOKEN = re.compile(
    r"(?i:\b(?:[dl]|qu|jusqu)['’]|['’][sm]\b|\b(?:ex|then)(?=-)|\b(?:sr|jr|stellv|stv|snr|inh|fmr)\.)"
    rf"|(?:[A-Z]\.){{2,}}|{_LETTER}+(?:(?:[-‐‑]|(?<=\b\w)&|['’](?![sSm]\b)){_LETTER}+)*"
    r"|株式会社|有限会社|合同会社|[当弊同]社|[氏兼元]|前(?=[代社会副取])|[\u3005\u30a1-\u30fa\u30fc\u4e00-\u9fff]+?"
    r"(?=株式会社|兼|[^\u3005\u30a1-\u30fa\u30fc\u4e00-\u9fff]|$)|[はがをにの]|[\u3041-\u309f]+|\S"
)
_MARKS = str.maketrans({"’": "'", "–": "-", "—": "-", "‐": "-", "‑": "-", "、": ",", "·": "|", "•": "|", ".": ""})
_GRAMMAR = (
    "articles", "and", "of", "at", "its", "former", "leaving", "present", "is", "was", "appointed", "joined",
    "succeeds", "announces", "as", "to", "posts", "fillers", "earlier", "since", "pronouns", "says", "common",
    "departure_of", "praise",
)  # fmt: skip
_LEAD = re.compile(
    r"[Ee]x(?=[a-z]{6})"
    r"|(?!Vize|Vertriebs|Finanz)[A-Z]\w{2,}(?=-(?:Chef|CEO|Gründer|Vorstand|Geschäftsf|Sprecher|Manager))"
)
_AGE = re.compile(r"\d\d-(?:year-old|jahrige[rn]?)")
_JAPANESE_DATE = re.compile("[本同]?[年月日]付?")
_JAPANESE_OFFICE = re.compile(r"(?:代表|取締役|執行|副|専務|常務|社長|会長)")


@dataclass(frozen=True, slots=True)
class Token:
    kind: Kind
    key: str
    """Folded."""
    start: int = 0
    end: int = 0
    capital: bool = False

    def among(self, *lists: str) -> bool:
        """Whether it stands in one of these lists of `careers.toml`."""
        return self.key in word_set("careers", *lists)

    @property
    def means_company(self) -> bool:
        """Such as "firm", or the German "Pumpenherstellers"."""
        stem = self.key.removesuffix("s").removesuffix("en" * self.key.endswith("isten"))
        return self.among("the_company") or (
            self.capital and stem.endswith(tuple(word_set("careers", "company_endings")))
        )

    @property
    def is_legal_form(self) -> bool:
        return (self.capital or self.kind == "word") and self.key in _legal_forms()


EDGE = Token("mark", "")
"""Stands before the first token and after the last."""


class Tokens:
    def __init__(self, text: str, people: Sequence[Span] = (), companies: Sequence[Span] = ()) -> None:
        self.text = text
        self.all: list[Token] = []
        marked: list[tuple[Span, Kind]] = [(span, "person") for span in people]
        marked += [(span, "company") for span in companies]
        done = 0
        for (start, end), kind in sorted(marked, key=lambda mark: (mark[0][0], -mark[0][1])):
            if start >= done:
                self._read(done, start)
                if kind == "company" and self[len(self) - 1].key in word_set("companies", "japanese_legal_forms"):
                    start = self.all.pop().start
                self.all.append(Token(kind, f"<{kind}>", start, end, True))
                done = end
        self._read(done, len(text))
        for at, token in enumerate(self.all):
            # "founders Ann Lee and Bob Ray" gives each a role, and "our founders" nobody.
            if token.key in title_words("plurals") and (
                ":" in (self[at + 1].key, self[at + 3].key)
                or self[at + 1].kind in ("name", "person")
                or (self[at - 1].key == "," and self[at - 2].kind in ("name", "person") and self[at + 1].among("of"))
            ):
                self.all[at] = replace(token, kind="role")

    def __len__(self) -> int:
        return len(self.all)

    def __getitem__(self, index: int) -> Token:
        return self.all[index] if 0 <= index < len(self.all) else EDGE

    def between(self, start: int, end: int) -> list[Token]:
        return self.all[max(start, 0) : max(end, 0)]

    def written(self, start: int, end: int) -> str:
        return self.text[self[start].start : self[end - 1].end] if start < end else ""

    def _read(self, start: int, end: int) -> None:
        for match in _TOKEN.finditer(self.text, start, end):
            for token in _tokens(match):
                last = self[len(self) - 1]
                if token.key == "'" and last.end == token.start and self.text[last.end - 1] == "s":
                    self.all.append(replace(token, key="'s"))
                elif token.start >= last.end and not self._extends_company(token):
                    self.all.append(token)

    def _bracket_after_company(self) -> int | None:
        """Where the initials or the ticker that are about to close were opened."""
        for at in range(len(self) - 2, len(self) - 7, -1):
            if self[at].key == "(":
                plain = all(token.kind in ("company", "name", "mark") for token in self.all[at:])
                return at if plain and self[at - 1].kind == "company" else None
        return None

    def _extends_company(self, token: Token) -> bool:
        """A legal form, with its comma, is part of the company's name."""
        if token.key == ")" and (bracket := self._bracket_after_company()):
            self.all[bracket - 1 :] = [Token("company", "<company>", self[bracket - 1].start, token.end, True)]
            return True
        if not (
            token.is_legal_form
            or (token.key in ("group", "holdings", "company") and token.capital)
            or token.key in ("®", "tm")
        ):
            return False
        at = len(self) - 1
        while at > len(self) - 3 and self[at].key in (",", "&", "."):
            at -= 1
        if self[at].kind != "company":
            return False
        dotted = token.key in ("inc", "ltd", "co", "corp") and self.text[token.end : token.end + 1] == "."
        self.all[at:] = [Token("company", "<company>", self[at].start, token.end + dotted, True)]
        return True


def _tokens(match: re.Match[str]) -> Iterator[Token]:
    word, (start, end) = match[0], match.span()
    if not word.isascii() and (office := _JAPANESE_OFFICE.search(word)) and office.start() and is_role(word):
        # An employer's name runs straight into the title.
        before = word[: office.start()]
        if not is_modifier(before) and not is_role(before) and before[-1] not in "会部室課当括席":
            yield Token(_classify(before)[0], before, start, start + len(before), True)
            word, start = word[len(before) :], start + len(before)
    if (
        (lead := _LEAD.match(word))
        and _classify(lead[0])[0] in ("name", "grammar")
        and _classify(word[lead.end() :].lstrip("-"))[0] == "role"
    ):
        # "Torvik-Chef" and "exdirectora" are two words.
        yield Token(*_classify(lead[0])[:2], start, start + lead.end(), word[0].isupper())
        if word[lead.end()] == "-":
            yield Token("mark", "-", start + lead.end(), start + lead.end() + 1)
        word = word[lead.end() :].lstrip("-")
        start = end - len(word)
    kind, key, capital = _classify(word)
    yield Token(kind, key, start, end, capital)


@lru_cache(maxsize=50_000)
def _classify(word: str) -> tuple[Kind, str, bool]:
    key = fold(word).translate(_MARKS) or "."
    capital = not word.islower() and word[0].isalpha() and not "\u3041" <= word[0] <= "\u309f"
    if _AGE.fullmatch(key):
        return "grammar", "aged", False
    if key.isdigit() or _JAPANESE_DATE.fullmatch(key) or (len(key) > 2 and month_number(key)):
        return "date", key, capital
    if is_role(key) and word not in ("Ned", "Rep", "Md", "Cao", "Coo", "Cleo"):
        return "role", key, capital
    if word == "Works":
        return "modifier", key, capital
    if key in _grammar() and not (word.isupper() and is_modifier(key) and len(key) > 1):
        return "grammar", key, capital
    if is_modifier(key) and (key not in ("it", "us", "i") or word.isupper()) and key[0].isalnum():
        return "modifier", key, capital
    if not word[0].isalnum():
        return "mark", key, False
    return "name" if capital else "word", key, capital


@cache
def _grammar() -> frozenset[str]:
    return word_set("careers", *_GRAMMAR)


@cache
def _legal_forms() -> frozenset[str]:
    return word_set("companies", "legal_forms", "japanese_legal_forms") - _grammar() - title_words("fields")
