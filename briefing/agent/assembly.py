"""Putting evidence and bullets together as a briefing."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from briefing.agent.bullets import Checked
from briefing.agent.changes import Changes
from briefing.agent.citations import plain
from briefing.agent.findings import Evidence
from briefing.agent.layout import Layout, people_of, timeline_of
from briefing.agent.subjects import Order, Subject
from briefing.meeting import Meeting
from briefing.research.target import Target
from briefing.result import Briefing, Choice, Person
from briefing.text import joined


@dataclass(frozen=True)
class Prepared:
    briefing: Briefing
    public: Briefing | None = None
    """The same meeting, laid out from public evidence alone."""
    evidence: Evidence | None = None


def laid_out(
    order: Order,
    evidence: Evidence,
    written: Mapping[Subject, Checked],
    notes: Mapping[str, str],
    changes: Changes | None = None,
) -> dict[str, Any]:
    """The fields of a `Briefing` that come from its evidence. `notes` says, by key, why a section is empty."""
    layout = Layout(evidence, order.subjects(evidence), written, changes)
    return {
        "sections": layout.sections(order.sections, notes),
        "sources": layout.citations.sources,
        "attendees": people_of(evidence),
        "timeline": timeline_of(evidence),
        "alerts": [plain(person.alert.text) for person in evidence.people if person.alert],
    }


def public_version(
    briefing: Briefing,
    order: Order,
    evidence: Evidence,
    written: Mapping[Subject, Checked],
    notes: Mapping[str, str],
    gaps: Sequence[str],
) -> Briefing:
    """Built up from what is public rather than cut down from the whole, so that nothing can be overlooked."""
    meeting = Meeting(company=briefing.company, start=briefing.meeting.start, sample=briefing.meeting.sample)
    public_notes = {key: note for key, note in notes.items() if key != "history"}
    return Briefing(
        status="ready",
        meeting=meeting,
        company=briefing.company,
        domain=briefing.domain,
        prepared_at=briefing.prepared_at,
        gaps=list(gaps),
        **laid_out(replace(order, meeting=meeting), evidence.public(), written, public_notes),
    )


def account_choices(target: Target) -> list[Choice]:
    return [
        Choice(name=one.name, detail=joined(", ", one.industry, one.location), domain=one.domain, account_id=one.id)
        for one in target.match.candidates
    ]


def unresearched(target: Target) -> list[Person]:
    return [Person(name=plain(attendee.name), status="not_found") for attendee in target.attendees]
