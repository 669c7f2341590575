"""A person's background in the sources' own sentences: time in the role, earlier roles and one dated quote."""

import datetime as dt
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from briefing.documents import Fact, Passage
from briefing.evidence.naming import Name, names_in
from briefing.evidence.readings import Remark, excerpt
from briefing.evidence.tokens import Tokens
from briefing.evidence.wording import tidy
from briefing.text.names import is_given_name
from briefing.text.sensitive import is_instruction, is_personal
from briefing.text.sentences import sentences
from briefing.text.terms import overlap, terms
from briefing.text.titles import is_board_title, same_title

_QUOTE = re.compile(
    r'“([^“”]{25,900})”|"([^"]{25,900})"|„([^„“]{25,900})[“”"]|« ?([^«»]{25,900}?) ?»|「([^「」]{12,400})」'
)
_COURTESY = re.compile(
    r"thrilled|delighted|excited|pleased|honou?red|proud|welcome|look(?:ing)? forward|freuen?|ravie?s?", re.I
)
_YEAR = re.compile(r"(?:19|20)\d\d")
_DUTIES = re.compile(
    r"responsib|accountable for|oversee|\bleads\b|\bmanages\b|\bwill lead\b|in charge of"
    r"|verantwort|\bleitet\b|\bdirige\b",
    re.I,
)
_ORIGINS = re.compile(r"\bnative of\b|\bborn\b|\bgrew up\b|\braised in\b|gebürtig|geboren|originaire|\bnaci[óod]", re.I)
_LEANS = re.compile(
    r"(?:And|But|Also|Not|So|Then|There|Yet|However|Later|Additionally|In addition|Davor|Dort|Danach|Puis|Luego)\b"
    r"|.{0,30} also announced|.{0,12}\b(?:to|[Bb]efore|[Aa]fter|During|In|At|While) (?:that|this time|there)\b"
    r"|.{0,12}\b(?:to|[Bb]efore) this,"
)
"""A sentence that needs the one before it."""
_LONGEST_LINE = 280
_MOST_LINES = 3


def fit_to_share(remark: Remark) -> bool:
    return (
        not is_personal(remark.passage.text)
        and not _ORIGINS.search(remark.passage.text)
        and not is_instruction(remark.paragraph[:2000])
    )


def background(remarks: Sequence[Remark], name: Name, title: str) -> tuple[Fact, ...]:
    """`remarks` are surely about this person, newest first."""
    told = [r for r in remarks if r.is_subject and _is_whole(r.passage.text) and not _QUOTE.search(r.passage.text)]
    start = next((r for r in told if _starts_role(r, title)), None) or next(filter(_joins, told), None)
    earlier = sorted(filter(_recalls, told), key=_is_slight)
    duties = next((remark for remark in told if _DUTIES.search(remark.passage.text) and not _recalls(remark)), None)
    lines: list[Fact] = []
    for remark in filter(None, (start, *earlier[:1], duties, *earlier[1:2])):
        text = tidy(remark.passage.text)
        if all(overlap(terms(text), terms(line.text)) < 0.7 for line in lines):
            dated = remark in (start, duties) and not _YEAR.search(text)
            lines.append(Fact(text, (remark.passage,), date=remark.passage.date if dated else None))
    quotes = sorted((quote for remark in remarks for quote in _quotes(remark, name)), key=_worth, reverse=True)
    return (*lines[: _MOST_LINES - bool(quotes)], *quotes[:1])


def _is_whole(text: str) -> bool:
    return (
        25 < len(text) <= _LONGEST_LINE
        and text[-1] in ".。"
        and not text[0].islower()
        and not _LEANS.match(text)
        and not re.search('["“”„«]', text)
    )


def _starts_role(remark: Remark, title: str) -> bool:
    dated = remark.passage.date or _YEAR.search(remark.passage.text)
    return any(
        t.employer == "ours" and same_title(t.title, title) and (t.year or (t.tense == "appointed" and dated))
        for t in remark.tenures
    )


def _joins(remark: Remark) -> bool:
    tokens = Tokens(remark.passage.text).all
    began = any(token.among("joined", "since") or token.key in ("founded", "co-founded") for token in tokens)
    return began and remark.names_company and bool(_YEAR.search(remark.passage.text)) and not tokens[0].among("earlier")


def _recalls(remark: Remark) -> bool:
    if any(tenure.tense == "past" for tenure in remark.tenures):
        return True
    tokens = Tokens(remark.passage.text).all
    came_from = any(token.among("joined") for token in tokens) and any(token.key == "from" for token in tokens)
    of_work = any(token.kind == "role" for token in tokens) or any(
        lead.among("at", "of") and token.kind == "name" for lead, token in pairwise(tokens)
    )
    return came_from or (of_work and any(token.among("earlier") for token in tokens[:3]))


def _is_slight(remark: Remark) -> bool:
    """It names no earlier job."""
    return not any(tenure.tense == "past" and not is_board_title(tenure.title) for tenure in remark.tenures)


def _quotes(remark: Remark, name: Name) -> Iterator[Fact]:
    """Words in quotation marks, where the paragraph's only verb of saying is this person's."""
    paragraph = remark.paragraph
    if not remark.passage.date or len(paragraph) > 2000 or not (quoted := list(_QUOTE.finditer(paragraph))):
        return
    frame = _QUOTE.sub(" ; ", paragraph)
    tokens = Tokens(frame, name.spans(frame) or name.short_spans(frame, given=False))
    verbs = [at for at, token in enumerate(tokens.all) if token.among("says") and token.key != "according"]
    person = next((at for at, token in enumerate(tokens.all) if token.kind == "person"), None)
    if not verbs or person is None:
        return
    between = tokens.between(min(verbs[0], person) + 1, max(verbs[0], person))
    theirs = len(between) < 14 and all(token.key not in (";", ".") for token in between)
    speakers = [frame[tokens[at].end :][:40].strip() for at in verbs] + [
        frame[: tokens[at].start][-30:] for at in verbs[1:]
    ]
    rivals = [
        other for other in names_in(speakers) if not name.spans(other) and frame.find(other) < tokens[person].start
    ]
    if not theirs or rivals or len(verbs) > 2 or (len(verbs) == 2 and not _says_again(tokens, verbs[1])):
        return
    for match in quoted:
        for sentence in sentences(match[match.lastindex or 0]):
            said = sentence.rstrip(",、 ")
            whole = said[:1].isupper() or not said[:1].isascii()
            of_another = is_given_name(said.partition(" ")[0].removesuffix("’s"))
            if whole and not of_another and 30 < len(said) <= _LONGEST_LINE and not is_personal(said):
                at = paragraph.find(said)
                passage = replace(remark.passage, text=excerpt(paragraph, (at, at)))
                passages: tuple[Passage, ...] = (passage,) if name.spans(passage.text) else (passage, remark.passage)
                yield Fact(
                    f"“{said}{'' if said[-1] in '.!?。' else '.'}”", tuple(dict.fromkeys(passages)), date=passage.date
                )


def _says_again(tokens: Tokens, verb: int) -> bool:
    return any(tokens[at].kind == "person" or tokens[at].among("pronouns") for at in (verb - 1, verb + 1))


def _worth(quote: Fact) -> tuple[bool, dt.date, bool]:
    """Substance before courtesy, then the newest, then one that stands without the sentence before."""
    leans = re.match(r"“(?:It|This|That|These|They|He|She|His|Her|And|But)\b", quote.text)
    return not _COURTESY.search(quote.text), quote.date or dt.date.min, not leans
