"""From whatever a model wrote to a checked, cited answer."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from briefing.chat.records import Answer
from briefing.documents import Fact, Passage
from briefing.engine.citations import Citations
from briefing.llm.passages import NumberedPassages
from briefing.render.markdown import escape
from briefing.render.wording import citation_marks, listed_sources, whence
from briefing.text import joined, overlap
from briefing.verify.checker import FIGURE, MIN_CHARACTERS, Checker
from briefing.verify.suggestions import is_suggestion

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
    dropped: int = 0
    stand_ins: list[Passage] = field(default_factory=list)
    """What the dropped lines cited, or are likeliest to have their figures from."""

    @property
    def is_empty(self) -> bool:
        return not (self.facts or self.suggestions or self.quotes)


async def check_reply(checker: Checker, reply: str, numbered: NumberedPassages) -> Findings:
    """Each bullet or sentence goes through the check of a briefing's bullets."""
    evidence, lines = numbered.passages, []
    for text, cited in dict(numbered.read(reply)).items():
        if not _CHATTER.match(text) and (cited or len(text) >= MIN_CHARACTERS):
            lines.append(Fact(text, tuple(cited), kind="suggestion" if cited and is_suggestion(text) else "fact"))
    checked = await checker.check(lines, evidence, "Check the answer")
    found = Findings(dropped=len(checked.dropped))
    for line in checked.kept:
        (found.facts if line.kind == "fact" else found.suggestions).append(line)
    for line in checked.dropped:
        likeliest = sorted(evidence, key=lambda passage: -overlap(line.text, passage.text))[:1]
        found.stand_ins += line.passages or (likeliest if FIGURE.search(line.text) else [])
    return found


def assemble(found: Findings, private: bool, notice: str, gaps: Sequence[str]) -> Answer:
    citations = Citations()
    bullets = [
        *(citations.bullet(fact, private=private, by_model=True) for fact in found.facts),
        *(citations.bullet(fact, private=private) for fact in found.quotes),
        *(citations.bullet(one, private=private, by_model=True) for one in found.suggestions),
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
