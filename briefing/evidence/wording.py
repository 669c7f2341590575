"""Making a source's sentence fit to stand alone as a bullet."""

import re

from briefing.text import fold, shorten
from briefing.text.dates import DATELINE
from briefing.text.sensitive import is_instruction, is_personal
from briefing.text.terms import LANGUAGES, is_japanese
from briefing.text.vocabulary import phrases, says, word_set

_EXCHANGES = r"NASDAQ|Nasdaq|NYSE|LSE|LON|AIM|TSXV?|ASX|OTC\w*|FWB|XETRA|ETR|Euronext|SIX|TSE|NSE|BSE|ISIN|WKN"
_ASIDES = re.compile(
    rf" ?\((?:(?:{_EXCHANGES})\b[^()]{{0,70}}|(?:the |or )?[\"“„][^()]{{1,70}}[\"”“]|(?:https?://|www\.)[^() ]+)\)"
    r"|\[(?:\d{1,3}|[a-z]|citation needed)\]|[®™]"
)
_MARKDOWN = re.compile(r" ?!\[[^\[\]]*\]\([^()]*\)|\[([^\[\]]*)\]\([^()]*\)")
_TODAY = re.compile(r"\btoday (?=announce|report|launch|unveil|name|release|introduce)|(?<=announced) today\b")
_CLAUSE = re.compile(
    r"; | [–—] |—|, (?:which|where|die|der|das|qui|que) (?=[^,]*$)"
    r"|, (?:while|with|including|and (?:is|has|will|the|it)|as well as|as part of|each"
    r"|[a-z]{3,}ing (?:the|a|an|its|their|to|it)|um|wobei|sowie|dont|afin|lo que)\b"
)
PASSAGE_LENGTH = 400
_QUOTES = re.compile(r"[\"“”„«»「」]")
_LONG, _LONGEST, _SHORTEST_CUT = 220, 320, 80


def tidy(sentence: str) -> str:
    """Without its dateline, tickers, links, footnote marks and "today", which the bullet's date replaces."""
    text = " ".join(_MARKDOWN.sub(r"\1", sentence).split()).lstrip("•·*>–- ")
    if dateline := DATELINE.match(text):
        text = text[dateline.end() :]
    text = _TODAY.sub("", _ASIDES.sub("", text))
    lead = phrases("prose", "connectives").match(fold(text))
    if lead and text[lead.end() : lead.end() + 2] == ", ":
        text = capitalised(text[lead.end() + 2 :])
    return re.sub(r" (?=,|\.$)", "", text).strip()


def capitalised(text: str) -> str:
    first = text.partition(" ")[0]
    return text[:1].upper() + text[1:] if first.islower() else text


def concise(text: str) -> str:
    """A long sentence is cut where a trailing clause begins. Empty if it is too long and has no such place."""
    if len(text) <= _LONG:
        return text
    for clause in reversed(list(_CLAUSE.finditer(text, _SHORTEST_CUT, _LONG + 20))):
        head = text[: clause.start()]
        # An odd aside still open means that the main verb is yet to come.
        if head.count("(") == head.count(")") and not re.search(r"[–—]|, (?:an?|the|which) [^,]*$", head):
            return head + "."
    return text if len(text) <= _LONGEST else ""


def is_unfit(text: str) -> bool:
    """Site furniture, legal text, a question, or something that no briefing may hold."""
    if text.endswith(("?", "？", ":")) or "©" in text or text.count("|") > 1 or "\ufffd" in text:
        return True
    return says("prose", "boilerplate", text=text) or is_instruction(text) or is_personal(text)


def closed(text: str) -> str:
    """With the full stop that a line on a home page often goes without."""
    last = text.rpartition(" ")[2]
    finished = text.count(" ") > 5 and last.isalpha() and fold(last) not in word_set("stopwords", *LANGUAGES)
    return f"{text}." if finished else text


def is_whole(text: str) -> bool:
    """A complete sentence, and not part of a quotation, a teaser or a row of labels."""
    if not text.rstrip('"”“’)»').endswith((".", "。")) or text.endswith("..") or unbalanced(text):
        return False
    if is_japanese(text):
        return len(text) > 12
    parts = text.split()
    return len(parts) > 3 and sum(part[0].islower() for part in parts) >= 0.25 * len(parts)


def unbalanced(text: str) -> bool:
    """It opens a quotation and does not close it, or the reverse."""
    return len(_QUOTES.findall(text)) % 2 == 1


def leans_back(text: str) -> bool:
    return bool(phrases("prose", "leaning").match(fold(text))) or text.startswith(("これ", "その", "この", "また"))


def quoted(text: str) -> str:
    return shorten(text, PASSAGE_LENGTH)
