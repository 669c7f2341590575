"""The lists of bullets that a briefing needs: for each, what its writer may see, and the draft that code offers."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from briefing.agent.findings import Evidence
from briefing.agent.plan import draft_plan
from briefing.documents import Fact, Passage
from briefing.meeting import Meeting
from briefing.prompt import SectionSpec
from briefing.text import joined, shorten

WRITER_CHARACTERS, PERSON_CHARACTERS = 2_400, 1_300
"""How much of the passages a writer is shown, best first. Prompts are paid for by the token."""
GOAL_CHARACTERS = 1_000
_MAY_SEE_PRIVATE = ("asks", "documents", "systems", "plan")


@dataclass(frozen=True)
class Subject:
    """Equal subjects make equal prompts, so one is written again only when its evidence has changed."""

    section: str
    index: int
    """Of the attendee or the ask."""
    heading: str
    about: str
    """The names that a bullet may use although its passage leaves them unsaid."""
    instruction: str
    passages: tuple[Passage, ...]
    most: int
    offer: str | None = None
    """What we sell, for a writer of suggestions."""
    private: bool = False
    """Its writer sees something private."""
    draft: tuple[Fact, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Order:
    """What is to be written."""

    meeting: Meeting
    sections: Sequence[SectionSpec]
    offer: str
    notes_to_model: bool
    room: int = WRITER_CHARACTERS
    """For passages, in the model's window."""

    def subjects(self, evidence: Evidence) -> list[Subject]:
        return [subject for spec in self.sections for subject in self._subjects(spec, evidence)]

    def _subjects(self, spec: SectionSpec, evidence: Evidence) -> Iterator[Subject]:
        company = evidence.company.name

        def subject(
            heading: str, passages: Iterable[Passage], draft: Iterable[Fact], most: int, index: int = 0
        ) -> Subject:
            shown, about = self._fitting(passages, spec.key), heading if spec.key == "people" else company
            private = any(passage.private for passage in shown)
            return Subject(spec.key, index, heading, about, spec.instruction, shown, most, None, private, tuple(draft))

        if spec.key == "people":
            for index, person in enumerate(evidence.people):
                if person.status in ("confirmed", "left"):
                    yield subject(f"{person.name}, {company}", person.passages, person.background, 3, index)
        elif spec.key == "asks":
            for index, (ask, passages) in enumerate(evidence.answers):
                yield subject(f"{company}. The rep asks: {ask.text}", passages, _quoted(passages[:1]), 2, index)
        elif spec.key == "news":
            yield subject(f"news of {company}", (story.passages[0] for story in evidence.news), evidence.news, 4)
        elif spec.key == "plan":
            if not evidence.is_empty:
                plan = subject("", self._for_plan(evidence), draft_plan(evidence, self.offer), 6)
                yield self._addressed(plan, evidence)
        elif facts := _facts_for(spec, evidence):
            yield subject(company, _passages(facts), facts, 5 if spec.key == "company" else 4)

    def _addressed(self, plan: Subject, evidence: Evidence) -> Subject:
        """The plan's writer also knows who attends, the rep's goal and what we sell."""
        names = joined(", ", evidence.company.name, *(person.name for person in evidence.people))
        goal = shorten(self.meeting.goal, GOAL_CHARACTERS)
        lines = (
            f"the call with {names}",
            goal and f"The rep's goal: {goal}",
            self.offer and f"What we sell: {self.offer}",
        )
        private = plan.private or self.meeting.private_goal
        return replace(plan, heading=joined("\n", *lines), about=names, offer=self.offer, private=private)

    def _for_plan(self, evidence: Evidence) -> Iterator[Passage]:
        yield from _passages(person.alert for person in evidence.people if person.alert)
        yield from _passages(evidence.profile[:1])
        yield from (story.passages[0] for story in evidence.news[:2])
        if self.notes_to_model:
            yield from _passages(evidence.notes[:1])
        if history := evidence.history:
            yield from history.passages if self.notes_to_model else history.passages_without_notes
        yield from _passages(evidence.attached[:2])
        yield from (person.passages[0] for person in evidence.people[:4] if person.passages)
        yield from _passages(evidence.profile[1:4])

    def _fitting(self, passages: Iterable[Passage], section: str) -> tuple[Passage, ...]:
        chosen, room = [], min(self.room, PERSON_CHARACTERS if section == "people" else WRITER_CHARACTERS)
        for passage in dict.fromkeys(passages):
            if len(passage.text) <= room and (section in _MAY_SEE_PRIVATE or not passage.private):
                chosen.append(passage)
                room -= len(passage.text)
        return tuple(chosen)


def _facts_for(spec: SectionSpec, evidence: Evidence) -> Sequence[Fact]:
    if spec.is_custom:
        return _quoted(evidence.topics.get(spec.topic, ()))
    return {"company": evidence.profile, "documents": evidence.attached, "systems": _quoted(evidence.systems)}.get(
        spec.key, ()
    )


def _quoted(passages: Iterable[Passage]) -> list[Fact]:
    return [Fact(shorten(passage.text, 400), (passage,), date=passage.date) for passage in passages]


def _passages(facts: Iterable[Fact]) -> Iterator[Passage]:
    return (passage for fact in facts for passage in fact.passages)
