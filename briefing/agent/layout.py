"""Laying out the sections. Titles, contact details, amounts, dates and CRM history come from code alone."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from briefing.agent.bullets import Checked
from briefing.agent.changes import Changes
from briefing.agent.citations import Citations, as_source, plain
from briefing.agent.findings import Evidence
from briefing.agent.plan import draft_plan
from briefing.agent.subjects import Subject
from briefing.documents import Fact, Passage
from briefing.evidence.people import Finding
from briefing.prompt import SectionSpec
from briefing.research.asks import Ask
from briefing.result import Bullet, Moment, Person, Section
from briefing.text import joined, overlap, spell_date

GLANCE_LINES = 5
GLANCE_NEWS_DAYS = 183
REPEAT_OVERLAP = 0.85
SHORTEST_PLAN = 3
OLD_DAYS = 365
_PARTICULAR = re.compile(r"(?<= )[A-ZÀ-Þ]\w+|\d+")
_FIRST_PERSON = re.compile(r"\b(?:[Ww]e|[Oo]ur)\b")
_DETAIL_NAMES = {"email": "email address", "phone": "phone number", "linkedin": "LinkedIn profile", "title": "title"}


@dataclass(frozen=True)
class _Line:
    fact: Fact
    by_model: bool = False
    private: bool = False


class Layout:
    def __init__(
        self,
        evidence: Evidence,
        subjects: Sequence[Subject],
        written: Mapping[Subject, Checked],
        changes: Changes | None,
    ) -> None:
        self.citations = Citations()
        self._evidence, self._changes, self._today = evidence, changes, evidence.day
        self._said: list[str] = []
        self._lists = {(s.section, s.index): self._chosen(s, written.get(s)) for s in subjects}
        self._raised: dict[str, list[_Line]] = {"since": [], "glance": []}
        """Lines that move to the top, and so are left out of their own sections."""

    def sections(self, specs: Sequence[SectionSpec], notes: Mapping[str, str]) -> list[Section]:
        """`notes` says, by key, why a section is empty. One that is empty and has no note is left out."""
        keys = {spec.key for spec in specs}
        if "since" in keys and self._changes:
            self._raised["since"] = list(self._different(self._changes))
            notes = {
                **notes,
                "since": f"No new people, titles, deal moves or stories since {spell_date(self._changes.since)}.",
            }
        if "glance" in keys:
            self._raised["glance"] = self._not_raised(self._most_important())[:GLANCE_LINES]
        sections = []
        for spec in specs:
            bullets = list(self._bullets(spec.key))
            found = self._evidence.history if spec.key == "history" else bullets or self._lists.get((spec.key, 0))
            note = "" if found else notes.get(spec.key, "")
            if bullets or note:
                sections.append(Section(key=spec.key, title=spec.title, bullets=bullets, note=note))
        return sections

    def _different(self, changes: Changes) -> Iterator[_Line]:
        yield from map(_Line, changes.facts)
        for line in self._lists.get(("news", 0), []):
            if not changes.stories.isdisjoint(line.fact.passages):
                yield replace(line, fact=replace(line.fact, label="New"))

    def _not_raised(self, lines: Iterable[_Line]) -> list[_Line]:
        above = {line.fact.text for raised in self._raised.values() for line in raised}
        return [line for line in lines if line.fact.text not in above]

    def _chosen(self, subject: Subject, checked: Checked | None) -> list[_Line]:
        """The model's bullets, with the draft's in place of those that were dropped."""
        if checked and subject.section == "people":
            person = self._evidence.people[subject.index]
            checked = replace(checked, kept=tuple(fact for fact in checked.kept if not _only_the_title(fact, person)))
        if checked is None or not checked.kept:
            declined = subject.section == "asks" and checked and checked.declined
            return [] if declined else [_Line(_in_their_words(fact, subject)) for fact in subject.draft[: subject.most]]
        lines = [_Line(self._dated(fact, subject), True, subject.private) for fact in checked.kept]
        cited = {passage for fact in checked.kept for passage in fact.passages}
        unused = (fact for fact in subject.draft if subject.offer is not None or cited.isdisjoint(fact.passages))
        spare = [_in_their_words(fact, subject) for fact in unused]
        lines = [*lines, *map(_Line, spare[: len(checked.dropped)])][: subject.most]
        if subject.section == "news":
            lines.sort(key=lambda line: line.fact.date or dt.date.min, reverse=True)
        return lines

    def _dated(self, fact: Fact, subject: Subject) -> Fact:
        """A story or an old fact shows its date, whether or not the model wrote it."""
        if subject.offer is not None:
            return fact
        drafted = (other.date for other in subject.draft if other.date and {*other.passages} & {*fact.passages})
        dates = [passage.date for passage in fact.passages if passage.date]
        is_old = len(dates) == len(fact.passages) and (self._today - max(dates)).days > OLD_DAYS
        return replace(fact, date=next(drafted, max(dates) if is_old else None))

    def _most_important(self) -> Iterator[_Line]:
        evidence = self._evidence
        alerts = [_Line(person.alert) for person in evidence.people if person.alert]
        ours = [_Line(fact) for fact in evidence.history.glance] if evidence.history else []
        yield from (*alerts, *ours)
        for line in self._lists.get(("news", 0), [])[:1]:
            if line.fact.date and (self._today - line.fact.date).days <= GLANCE_NEWS_DAYS:
                yield replace(line, fact=replace(line.fact, label="New"))
        if not ours and len(about := self._lists.get(("company", 0), [])) > 2:
            yield replace(about[0], fact=replace(about[0].fact, label="Who they are"))

    def _bullets(self, key: str) -> Iterator[Bullet]:
        history = self._evidence.history
        if key in self._raised:
            self._said += (line.fact.text for line in self._raised[key])
            yield from (self._bullet(key, line) for line in self._raised[key])
        elif key == "people":
            for index, person in enumerate(self._evidence.people):
                yield self._headline(index, person)
                yield from self._fresh(key, self._lists.get((key, index), []), attendee=index)
        elif key == "asks":
            for index, (ask, _) in enumerate(self._evidence.answers):
                yield from self._details(ask) if ask.details else self._answer(ask, self._lists[key, index])
        elif key == "history":
            stored = (*history.glance, *history.risks, *history.facts) if history else ()
            yield from (
                self._bullet(key, line) for line in self._not_raised(map(_Line, (*self._evidence.notes, *stored)))
            )
        elif key == "plan":
            written = list(self._fresh(key, self._lists.get((key, 0), [])))
            yield from written
            if len(written) < SHORTEST_PLAN:  # the model mostly repeated what stands above
                yield from self._fresh(key, map(_Line, draft_plan(self._evidence)[len(written) :]))
        else:
            yield from self._fresh(key, self._lists.get((key, 0), []))

    def _fresh(self, key: str, lines: Iterable[_Line], attendee: int | None = None) -> Iterator[Bullet]:
        """Bullets for the lines that say something new."""
        for line in self._not_raised(lines):
            text = line.fact.text
            # A suggestion may well restate the fact that it rests on, and go on from there.
            if not any(_repeats(text, said) or (key != "plan" and _repeats(said, text)) for said in self._said):
                self._said.append(line.fact.text)
                yield self._bullet(key, line, attendee)

    def _bullet(self, key: str, line: _Line, attendee: int | None = None) -> Bullet:
        fields = {"kind": "suggestion" if key == "plan" else "fact", "attendee": attendee, "by_model": line.by_model}
        return self.citations.bullet(line.fact, ": ", line.private, **fields)

    def _headline(self, index: int, person: Finding) -> Bullet:
        if person.status != "confirmed":
            kind = "fact" if person.proof else "suggestion"
            return self.citations.bullet(Fact(person.note, person.proof, person.name), kind=kind, attendee=index)
        title = person.title and person.title + (f" (as of {person.as_of})" if person.as_of else "")
        role = person.role and f"likely {person.role} (a guess)"
        parts = (title or "title not found", role, person.email, person.phone)
        fact = Fact(joined(" · ", *parts), person.proof, person.name)
        return self.citations.bullet(fact, ", ", attendee=index)

    def _answer(self, ask: Ask, lines: Sequence[_Line]) -> Iterator[Bullet]:
        label, joint = ask.text, " " if ask.text.endswith(("?", "？")) else ": "
        if not lines:
            yield self.citations.bullet(Fact("Not found. Ask in the meeting.", (), label), joint, kind="suggestion")
        for number, line in enumerate(lines):
            text = line.fact.text if line.by_model else f"Closest passage: {line.fact.text}"
            self._said.append(line.fact.text)
            fact = replace(line.fact, text=text, label="" if number else label)
            yield self.citations.bullet(fact, joint, line.private, by_model=line.by_model)

    def _details(self, ask: Ask) -> Iterator[Bullet]:
        answers, proof = [], list[Passage]()
        for person in self._evidence.people:
            values = {name: getattr(person, name) for name in ask.details}
            found = (value or f"{_DETAIL_NAMES[name]} not found" for name, value in values.items())
            answers.append(f"{person.name}: {', '.join(found)}")
            proof += person.proof if any(values.values()) else []
        fact = Fact("; ".join(answers) or "Not found. Add the attendees.", tuple(proof), ask.text)
        joint = " " if ask.text.endswith("?") else ": "
        yield self.citations.bullet(fact, joint, kind="fact" if proof else "suggestion")


def _in_their_words(fact: Fact, subject: Subject) -> Fact:
    """In a briefing "we" is the rep's own firm, so a source that says "we" is quoted."""
    speaks = subject.offer is None and _FIRST_PERSON.search(fact.text) and not {*'“”"'} & {*fact.text}
    return replace(fact, text=f"“{fact.text}”") if speaks else fact


def _repeats(text: str, said: str) -> bool:
    """A name or figure of its own makes a line new, however alike the rest is."""
    return overlap(text, said) >= REPEAT_OVERLAP and overlap(" ".join(_PARTICULAR.findall(text)), said) == 1


def _only_the_title(fact: Fact, person: Finding) -> bool:
    """Says no more than the headline above it."""
    company = " ".join(passage.title for passage in fact.passages)
    return _repeats(
        fact.text, f"{person.name} {person.title} {person.email} {company} is the a of at serves as currently"
    )


def people_of(evidence: Evidence) -> list[Person]:
    return [
        Person(
            name=plain(person.name),
            status=person.status,
            title=plain(person.title) or None,
            as_of=person.as_of,
            email=person.email or None,
            phone=person.phone or None,
            linkedin=person.linkedin or None,
            role=person.role or None,
            note=plain(person.note),
            pages=sorted({*(passage.url or "" for passage in (*person.proof, *person.passages))} - {""}),
            ruled_out=[as_source(passage) for passage in person.ruled_out],
        )
        for person in evidence.people
    ]


def timeline_of(evidence: Evidence) -> list[Moment]:
    facts = evidence.history.timeline if evidence.history else []
    return [Moment(date=fact.date, label=fact.label, text=plain(fact.text)) for fact in facts if fact.date]
