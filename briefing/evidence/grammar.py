"""Where a company stands in a sentence, and what the sentence says of it in passing."""

import re

from briefing.evidence.wording import capitalised
from briefing.text import fold, words
from briefing.text.companies import Span, vocabulary
from briefing.text.terms import LANGUAGES, is_japanese, language_of
from briefing.text.titles import has_role_word
from briefing.text.vocabulary import phrases, says, word_set

_LEGAL_TAIL = re.compile(r",? (?:& )?([^\W\d][\w./]{1,18})(?=[ ,])")
_APPOSITION = re.compile(
    r"(?: \([^()]{1,30}\))?, (?P<article>an?|another|the|one of|eine?|une?|una|le|la|el) (?P<rest>.{8,})"
)
_RELATIVE = re.compile(r"(?: in [A-Z]\w+)?, which (?P<rest>.{12,})")
_NEXT_WORD = re.compile(r" (?:& )?([^\W\d]\w+)")
_JOINT = re.compile(r" (?:and|und|et|y) (?!its|ihre|seine)")
_VERBS = (
    r"today|recently|is|are|was|has|have|had|will|said|says|won|sold|took|made|began|grew|plans|announces"
    r"|on [A-Z]\w+day|[a-z]+ed(?! (?:in|by|on|at|to|and)\b|,)"
    r"|hat|ist|wird|gibt|a|annonce|lance|ouvre|signe|remporte|va|vient|ha|anuncia|abre|lanza|\w+(?:rá|ó)"
)
_MAIN_VERB = re.compile(rf", (?:{_VERBS})\b")
_ASIDE_END = re.compile(
    rf", (?:{_VERBS}|where|who|whose|which (?:on|said|has|had|was|last|today)"
    r"|in (?:19|20)\d\d|(?:and|as|for|to) (?:[A-Z$]\w*|he|she|its|the|was|is|has|will))\b"
    r"|(?<![A-Z])\.(?: (?![a-z])|$)|\.$|; | [–—] "
)
_CLAUSE = re.compile(r"(?:(?!that |which |who |whose |where )\S+ ){1,8}(?:is|was|has|had|will|can|would|said) ")
_DEFINITE = ("the", "le", "la", "el")
_COPULAS = {"english": "is", "german": "ist", "french": "est", "spanish": "es"}
_GERMAN_EPITHET = re.compile(r"\b[Dd](?:er|as) (?:[a-zäöüß]+e )?([A-ZÄÖÜ][\w-]{8,40}(?:er|men|konzern|betrieb)) $")
_TOPIC_MARKER = re.compile(r"(?:株式会社)?(?:[(（][^)）]{0,80}[)）])?[はが]")
_FOUNDER = re.compile(r"\b(?:founded|established) $")
_FOUNDING = re.compile(
    r"( since its (?:establishment|founding|inception))? in (?:the )?(?:year )?(\d{4})( to [^,;]+(?=\.$))?"
)
_BARE_OPENING = re.compile(r"(?:today|(?:since|in|depuis|desde|en) \d{4}|for (?:\w+ ){1,3}(?:years|decades)) ", re.I)
_RELATION = re.compile(
    r"(?:['’]s)? (?:\w+ )?(?:rivals?|competitors?|supplier|customer|client|partner|konkurrent|concurrent|competidor) "
    r"(?!(?:base|list|network|service|support|portfolio)\b)"
)
"""After "our" or "the company's", these bring in another company."""
_OPENING_REACH = 130


def is_subject(text: str, span: Span) -> bool:
    """The sentence is about the company: not about one of its people, and not about something done to it."""
    before, after = text[: span[0]], text[span[1] :]
    if is_japanese(text):
        return len(before) < 30 and bool(_TOPIC_MARKER.match(after))
    following = [word for word in words(after[:40]) if word not in ("s", "co", "new", "former")]
    if following and following[0] in vocabulary("officers") | word_set("prose", "relative_words"):
        return False
    if _JOINT.match(text, name_end(text, span[1])):
        return False
    opening, comma, phrase = before.rpartition(", ")
    if not (comma and _is_opening(opening)):
        phrase = "" if _BARE_OPENING.fullmatch(before) else before
    lead = words(phrase)
    if not lead or _is_inverted(text, before):
        return True
    if len(lead) > 6 or word_set("prose", "prepositions") & {*lead} or says("topics", "event", text=phrase):
        return False
    if len(lead) == 1 and lead[0] in vocabulary("particles"):
        return True
    return lead[-1] in ("based", "giant") or bool(phrases("topics", "kinds").fullmatch(lead[-1]))


def stand_in(text: str, kind: str) -> Span | None:
    """Where "the company" or "we" stands, if it is the subject."""
    folded = fold(text)
    found = phrases("prose", kind).search(folded, 0, _OPENING_REACH)
    if not found:
        return None
    before = folded[: found.start()]
    if _RELATION.match(folded, found.end()):
        return None
    opens = not before or _BARE_OPENING.fullmatch(before) or (before.endswith((", ", "、")) and _is_opening(before))
    return found.span() if opens or _is_inverted(text, before) else None


def _is_opening(phrase: str) -> bool:
    """Such as "Founded in 1962"."""
    opens = phrases("prose", "openings").match(fold(phrase))
    return bool(opens) and len(phrase) < _OPENING_REACH and not says("prose", "biography", text=phrase)


def _is_inverted(text: str, before: str) -> bool:
    """German puts the subject after the verb when anything else comes first: "Seit 1962 fertigt die Acme GmbH"."""
    lead = words(before)
    if len(lead) < 2 or lead[0] not in word_set("prose", "german_openers") or language_of(text) != "german":
        return False
    verb = lead[-2] if lead[-1] in ("die", "der", "das") else lead[-1]
    return verb in word_set("prose", "german_verbs") or says("topics", "offer", "event", text=verb)


def name_end(text: str, end: int) -> int:
    """Past the legal form, if one follows."""
    while (tail := _LEGAL_TAIL.match(text, end)) and (not tail[1].islower() or tail[1] == "plc"):
        if "".join(words(tail[1])) not in vocabulary("legal_forms", "group_words"):
            break
        end = tail.end()
    return end


def runs_on(text: str, span: Span) -> bool:
    """A further capitalised word makes the name something else's: "Acme Quarry reports a breach"."""
    following = _NEXT_WORD.match(text, span[1])
    if not following or not following[1][0].isupper() or language_of(text) == "german":
        return False
    word = fold(following[1])
    known = vocabulary("officers", "neighbours", "legal_forms", "group_words", "places")
    if word in known or word in word_set("stopwords", "english") or has_role_word(text[span[1] : span[1] + 40]):
        return False
    headline = not any(part.islower() and len(part) > 4 for part in text.split())
    if headline and says("topics", "event", text=word):
        return False
    # In "Acme Apartments Sold" the verb is the word after.
    third = _NEXT_WORD.match(text, following.end())
    before_verb = third and third[1].endswith(("ed", "old")) and says("topics", "event", text=third[1])
    return not (headline and word.endswith(("s", "ed", "ing"))) or bool(before_verb)


def description(text: str, span: Span) -> str:
    """ "Acme, a maker of pumps, said" and "pump maker Acme said" both say that Acme is one. Empty if nothing does."""
    name, end = text[slice(*span)], name_end(text, span[1])
    if match := _APPOSITION.match(text, end):
        rest, *more = _ASIDE_END.split(match["rest"], maxsplit=1)
        head = fold(" ".join(rest.split()[:12]))
        kind = phrases("topics", "kinds").search(head)
        # "Thanks to Acme, the firm saved millions" has a main clause where an aside would be.
        fronted = phrases("prose", "openings", "prepositions").match(fold(text)) and ", " not in text[: span[0]]
        closed = text.startswith(", ", match.start("rest") + len(rest))
        is_aside = more and not _CLAUSE.match(rest) and (closed or not (fronted or match["article"] in _DEFINITE))
        if is_aside and kind and not vocabulary("officers") & {*words(head[: kind.end() + 12])}:
            article = _indefinite(rest) if match["article"] == "another" else match["article"]
            return f"{name} {_COPULAS.get(language_of(text), 'is')} {article} {rest}."
    if (match := _RELATIVE.match(text, end)) and phrases("topics", "offer", "size").match(fold(match["rest"])):
        rest, *more = _ASIDE_END.split(match["rest"], maxsplit=1)
        return f"{name} {rest}." if more else ""
    if (match := _FOUNDING.match(text, end)) and (match[1] or _FOUNDER.search(text, max(0, span[0] - 15), span[0])):
        return f"{name} was founded in {match[2]}{match[3] or ''}."
    return _epithet(text[: span[0]], name) if text[end : end + 1] not in ("'", "’", "-") else ""


def _indefinite(noun: str) -> str:
    return "an" if re.match(r"[aeio]|u(?!ni|s|t|k)", noun, re.I) else "a"


def _epithet(before: str, name: str) -> str:
    if german := _GERMAN_EPITHET.search(before[-70:]):
        return f"{name} ist ein {german[1]}." if says("topics", "kinds", text=german[1]) else ""
    *modifiers, noun = before.split(" ")[-6:-1] or [""]
    if not (noun.islower() and noun.isascii() and phrases("topics", "kinds").fullmatch(noun)):
        return ""
    kept = [noun]
    for word in reversed(modifiers):
        if word.lower() in ("the", "a", "an") or word.lower() in word_set("prose", "prepositions") or word[-1:] == ",":
            break
        small = fold(word) in word_set("stopwords", *LANGUAGES) | word_set("prose", "relative_words", "idle_verbs")
        if small or not re.fullmatch(r"[A-Za-z-]+", word):
            return ""
        if says("topics", "event", text=word) or (word.endswith("ed") and "-" not in word):
            break
        kept.insert(0, word)
    if len(kept) == len(before.split()) and not kept[0].endswith("-based"):
        kept[0] = kept[0] if kept[0].endswith(("an", "ish", "ese", "ch")) else kept[0].lower()
    return f"{name} is {_indefinite(kept[0])} {' '.join(kept)}." if len(kept) > 1 else ""


def without_aside(text: str, span: Span) -> str:
    """ "Acme, a maker of pumps, has opened a plant" gives "Acme has opened a plant"."""
    match = _APPOSITION.match(text, name_end(text, span[1]))
    end = _ASIDE_END.search(text, match.start("rest")) if match and description(text, span) else None
    if not end or not _MAIN_VERB.match(text, end.start()):
        return text
    return capitalised(text[: span[0]]) + text[slice(*span)] + text[end.start() + 1 :]
