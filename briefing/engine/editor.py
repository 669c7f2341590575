"""A model sees all the checked lines, and says which repeat, which lead and which can go. It can add no word."""

import datetime as dt
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from briefing.llm.messages import ModelError
from briefing.llm.model import Model
from briefing.prompt import fill
from briefing.sections.base import Line
from briefing.text import joined, spell_date
from briefing.verify.facts import is_shortened

TOP_LABELS = ("Risk", "We owe", "Budget", "Rival", "Deadline", "Changed", "Opportunity", "Who decides", "Key fact")
_COMMAND = re.compile(r"(?im)^\W*(repeat|trim|top|cut) (\d{1,3})\b[:* ]*(.*)$")


@dataclass(frozen=True)
class Edits:
    """Each line is known by its text."""

    repeats: Mapping[str, str] = field(default_factory=dict)
    """Each with the line that says it already."""
    trims: Mapping[str, str] = field(default_factory=dict)
    top: Mapping[str, str] = field(default_factory=dict)
    """Each with its label, the weightiest first."""
    cuts: Sequence[str] = ()
    """The least needed first."""


@dataclass(frozen=True)
class Draft:
    sections: Sequence[tuple[str, Sequence[Line]]]
    """Each with its title."""
    slots: int
    """The lines that At a glance has room for."""
    words: int
    room: int


async def edit(model: Model, draft: Draft, company: str, meeting: str, today: dt.date) -> Edits:
    """No edits if the model fails. Code then removes the plainest repeats."""
    shown, lines = [], list[Line]()
    for title, some in draft.sections:
        shown.append(f"## {title}")
        for line in some:
            lines.append(line)
            shown.append(f"{len(lines)}{'*' * line.fixed} {joined(': ', line.fact.label, line.fact.text)}")
    counts = {"slots": str(draft.slots), "words": str(draft.words), "room": str(draft.room)}
    values = {"company": company, "meeting": meeting, "today": spell_date(today), "labels": ", ".join(TOP_LABELS)}
    try:
        reply = await model.ask(
            "Edit the briefing", fill("exact"), [fill("edit", lines="\n".join(shown), **values, **counts)]
        )
    except ModelError:
        return Edits()
    return _edits(reply.text, dict(enumerate(lines, 1)))


def _edits(reply: str, lines: Mapping[int, Line]) -> Edits:
    repeats, trims, top, cuts = {}, {}, {}, []
    for command, number, rest in _COMMAND.findall(reply):
        if not (line := lines.get(int(number))) or line.fixed:
            continue
        text, rest = line.fact.text, rest.strip()
        match command.lower():
            case "repeat" if (twin := re.search(r"\d{1,3}", rest)) and lines.get(int(twin[0]), line) != line:
                repeats[text] = lines[int(twin[0])].fact.text
            case "trim" if line.by_model and is_shortened(kept := rest.removeprefix(f"{line.fact.label}: "), text):
                trims[text] = kept[:1].upper() + kept[1:]
            case "top" if line.fact.kind == "fact" and rest.rstrip(".").capitalize() in TOP_LABELS:
                top[text] = rest.rstrip(".").capitalize()
            case "cut":
                cuts.append(text)
    return Edits(repeats, trims, top, cuts)
