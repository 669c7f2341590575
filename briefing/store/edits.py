"""What a rep has hidden in a briefing or added to it. Edits outlast revisions, and are applied when it is read."""

import datetime as dt
from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from briefing.result import Briefing, Bullet, Section, Source
from briefing.store.hiding import bullets_to_hide, timeline_without

ANSWERS_TITLE = "Follow-up questions"


@dataclass(frozen=True)
class Edit:
    id: int
    kind: Literal["hide", "answer", "note"]
    made_at: dt.datetime
    content: dict[str, Any]
    """For "hide", see `describe_hidden`; for "answer", `bullets` and `sources`; for "note", its `text`."""


def edited(briefing: Briefing, edits: Sequence[Edit], with_answers: bool = True) -> Briefing:
    hidden = [edit.content for edit in edits if edit.kind == "hide"]
    answers = [edit for edit in edits if edit.kind == "answer" and with_answers]
    if not (hidden or answers) or briefing.status != "ready":
        return briefing
    sources, added = {source.id: source for source in briefing.sources}, []
    for answer in answers:
        prefix = f"a{answer.id}"
        sources |= {prefix + row["id"]: Source(**row | {"id": prefix + row["id"]}) for row in answer.content["sources"]}
        added += [
            Bullet(**row | {"sources": [prefix + s for s in row["sources"]]}) for row in answer.content["bullets"]
        ]
    sections = [*briefing.sections, Section(key="answers", title=ANSWERS_TITLE, bullets=added)]
    whole = briefing.model_copy(update={"sections": sections, "sources": [*sources.values()]})
    gone = [bullet for one in hidden for bullet in bullets_to_hide(whole, one)]
    alerts = [alert for alert in whole.alerts if not any(alert in bullet.text for bullet in gone)]
    rest = whole.model_copy(update={"timeline": timeline_without(whole, gone, hidden), "alerts": alerts})
    return without_bullets(rest, {bullet.id for bullet in gone})


def without_bullets(briefing: Briefing, ids: Container[str]) -> Briefing:
    """And without the sources that only they cite."""
    sections, sources = [], {source.id: source for source in briefing.sources}
    for section in briefing.sections:
        bullets = [bullet for bullet in section.bullets if bullet.id not in ids]
        if bullets or section.note:
            sections.append(section.model_copy(update={"bullets": bullets}))
    cited = dict.fromkeys(source for section in sections for bullet in section.bullets for source in bullet.sources)
    return briefing.model_copy(update={"sections": sections, "sources": _renumbered([sources[id_] for id_ in cited])})


def from_notes(bullets: Sequence[Bullet], sources: Sequence[Source], saw_notes: bool) -> set[str]:
    """The ids of the bullets that a colleague must not see.

    A fact says only what its passages say, but advice can be shaped by anything that its writer saw.
    """
    notes = {source.id for source in sources if source.is_note}
    return {
        bullet.id
        for bullet in bullets
        if notes.intersection(bullet.sources) or ((saw_notes or notes) and bullet.by_model and bullet.kind != "fact")
    }


def without_notes(briefing: Briefing) -> Briefing:
    bullets = [bullet for section in briefing.sections for bullet in section.bullets]
    hidden = from_notes(bullets, briefing.sources, briefing.saw_notes)
    return without_bullets(briefing, hidden) if hidden else briefing


def _renumbered(sources: list[Source]) -> list[Source]:
    numbers: dict[str, int] = {}
    return [
        source.model_copy(update={"mark": str(numbers.setdefault(source.url or source.title, len(numbers) + 1))})
        if source.mark.isdigit()
        else source
        for source in sources
    ]
