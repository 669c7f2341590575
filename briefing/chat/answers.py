"""From whatever a model wrote to a checked, cited answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from briefing.agent.bullets import (
    FIGURE,
    MAX_BULLET_CHARACTERS,
    MAX_LINES,
    MIN_BULLET_CHARACTERS,
    Ledger,
    check_bullets,
)
from briefing.agent.citations import Citations
from briefing.chat.records import Answer
from briefing.documents import Fact, Passage
from briefing.events import Dropped
from briefing.render.markdown import escape
from briefing.render.wording import citation_marks, listed_sources, whence
from briefing.text import joined, overlap

GUESSES = 8
"""Passages that a sentence with no citation, or a wrong one, is tried against."""
_CHATTER = re.compile(
    r"I(?:['’](?:ve|ll|m))? (?!(?:have )?found)|Let me |Please let |(?:Is there|If you need) anything"
)
"""No passage can show what the model itself has done."""


@dataclass
class Findings:
    facts: list[Fact] = field(default_factory=list)
    """In a model's words."""
    suggestions: list[Fact] = field(default_factory=list)
    quotes: list[Fact] = field(default_factory=list)
    """Chosen by code."""
    dropped: list[Dropped] = field(default_factory=list)
    stand_ins: list[Passage] = field(default_factory=list)
    """What the dropped lines cited, or are likeliest to have their figures from."""

    @property
    def is_empty(self) -> bool:
        return not (self.facts or self.suggestions or self.quotes)


def check_reply(reply: str, ledger: Ledger, about: str, offer: str) -> Findings:
    """Each bullet or sentence goes through the check of a briefing's bullets."""
    found = Findings()

    def check(text: str, cited: Sequence[Passage], offer: str | None = None) -> Fact | Dropped:
        checked = check_bullets(f"- {text} {ledger.cite(cited)}", ledger, about, offer)
        return checked.kept[0] if checked.kept else next(iter(checked.dropped), Dropped(text, "it says nothing"))

    for text, cited in list(dict(ledger.read(reply)).items())[:MAX_LINES]:
        if _CHATTER.match(text) or (len(text) < MIN_BULLET_CHARACTERS and not cited):
            continue
        likely = sorted(ledger.passages, key=lambda passage: -overlap(text, passage.text))[:GUESSES]
        options = [*([cited] if cited else []), *([passage] for passage in likely)]
        if fact := next((one for option in options if isinstance(one := check(text, option), Fact)), None):
            found.facts.append(fact)
        elif cited and isinstance(suggestion := check(text, cited, offer), Fact):
            found.suggestions.append(suggestion)
        else:
            verdict = check(text, options[0]) if options else None
            reason = verdict.reason if isinstance(verdict, Dropped) else "no tool gave anything to support it"
            found.dropped.append(Dropped(text[:MAX_BULLET_CHARACTERS], reason))
            found.stand_ins += cited or (likely[:1] if FIGURE.search(text) else [])
    return found


def assemble(found: Findings, private: bool, notice: str, gaps: Sequence[str]) -> Answer:
    citations = Citations()
    bullets = [
        *(citations.bullet(fact, private=private, by_model=True) for fact in found.facts),
        *(citations.bullet(fact, private=private) for fact in found.quotes),
        *(citations.bullet(one, private=private, by_model=True, kind="suggestion") for one in found.suggestions),
    ]
    answer = Answer(bullets=bullets, sources=citations.sources, notice=notice, gaps=list(dict.fromkeys(gaps)))
    return answer.model_copy(update={"answer": "\n".join(_markdown(answer)).strip()})


def _markdown(answer: Answer) -> Iterator[str]:
    yield from (escape(answer.notice), "")
    for bullet in answer.bullets:
        cited = citation_marks(bullet, answer.sources)
        yield f"- {'Suggestion: ' * (bullet.kind == 'suggestion')}{escape(bullet.text)} {cited}"
    for gap in answer.gaps:
        yield from ("", escape(gap))
    if listed := listed_sources(answer.sources):
        yield from ("", "Sources:")
        for source in listed:
            yield f"{source.mark}. {escape(joined(' · ', source.title, whence(source)))}"
