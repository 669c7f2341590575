"""A model sees all the checked lines, and says which repeat, which lead and which can go. It can add no word."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from briefing.llm.messages import ModelError
from briefing.prompt import fill
from briefing.sections.base import Line
from briefing.text import joined, spell_date
from briefing.verify.checker import Checker
from briefing.verify.facts import is_shortened

TOP_LABELS = ("Risk", "We owe", "Budget", "Rival", "Deadline", "Changed", "Opportunity", "Who decides", "Key fact")
_COMMAND = re.compile(r"(?im)^\W*(repeat|trim|join|top|cut) (\d{1,3})\b[:* ]*(.*)$")
_JOIN = re.compile(r"(?i)to (\d{1,3})\b[:* ]*(.+)")


@dataclass(frozen=True)
class Edits:
    """Each line is known by its text."""

    repeats: Mapping[str, str] = field(default_factory=dict)
    """Each with the line that says it already."""
    trims: Mapping[str, str] = field(default_factory=dict)
    joins: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """Each with the line that it joins, and the words that it brings."""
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


async def edit(checker: Checker, draft: Draft, company: str, meeting: str) -> Edits:
    """No edits if the model fails. Code then removes the plainest repeats."""
    shown, lines = [], list[Line]()
    for title, some in draft.sections:
        shown.append(f"## {title}")
        for line in some:
            lines.append(line)
            shown.append(f"{len(lines)}{'*' * line.fixed} {joined(': ', line.fact.label, line.fact.text)}")
    counts = {"slots": str(draft.slots), "words": str(draft.words), "room": str(draft.room)}
    values = {
        "company": company,
        "meeting": meeting,
        "today": spell_date(checker.today),
        "labels": ", ".join(TOP_LABELS),
    }
    try:
        reply = await checker.model.ask(
            "Edit the briefing", fill("exact"), [fill("edit", lines="\n".join(shown), **values, **counts)]
        )
    except ModelError:
        return Edits()
    return await _with_true_joins(checker, _edits(reply.text, dict(enumerate(lines, 1))), lines)


async def _with_true_joins(checker: Checker, edits: Edits, lines: Sequence[Line]) -> Edits:
    """Words that follow another line may seem to be about its subject, so each joined line is checked anew."""
    if not edits.joins:
        return edits
    facts, wholes = {line.fact.text: line.fact for line in lines}, {}
    for text, (host, words) in edits.joins.items():
        passages = tuple(dict.fromkeys((*facts[host].passages, *facts[text].passages)))
        wholes[text] = replace(facts[host], text=f"{edits.trims.get(host, host)} {words}", passages=passages)
    evidence = list(dict.fromkeys(passage for fact in facts.values() for passage in fact.passages))
    checked = await checker.check(list(wholes.values()), evidence, "Check the joined lines")
    true = {fact.text for fact in checked.kept if checked.judged}
    return replace(edits, joins={text: join for text, join in edits.joins.items() if wholes[text].text in true})


def _edits(reply: str, lines: Mapping[int, Line]) -> Edits:
    repeats, trims, joins, top, cuts = {}, {}, {}, {}, []
    for command, number, rest in _COMMAND.findall(reply):
        if not (line := lines.get(int(number))) or line.fixed:
            continue
        text, rest = line.fact.text, rest.strip()
        match command.lower():
            case "repeat" if (twin := re.search(r"\d{1,3}", rest)) and lines.get(int(twin[0]), line) != line:
                repeats[text] = lines[int(twin[0])].fact.text
            case "trim" if kept := _remaining(line, rest):
                trims[text] = kept
            case "join" if (join := _JOIN.match(rest)) and _can_join(line, host := lines.get(int(join[1]), line)):
                if kept := _remaining(line, join[2]):
                    joins[text] = host.fact.text, kept
            case "top" if line.fact.kind == "fact" and rest.rstrip(".").capitalize() in TOP_LABELS:
                top[text] = rest.rstrip(".").capitalize()
            case "cut":
                cuts.append(text)
    return Edits(repeats, trims, joins, top, cuts)


def _remaining(line: Line, words: str) -> str:
    """Nothing, unless they are the line's own words and keep its sense."""
    kept = words.removeprefix(f"{line.fact.label}: ")
    return kept[:1].upper() + kept[1:] if line.by_model and is_shortened(kept, line.fact.text) else ""


def _can_join(line: Line, host: Line) -> bool:
    """A line on a card does not name its person, so it stays on that card."""
    are_facts = line.fact.kind == host.fact.kind == "fact"
    return are_facts and host != line and host.by_model and not host.fixed and line.attendee in (None, host.attendee)
