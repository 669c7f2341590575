"""Stored briefings. Each run is a revision, with its meeting, its passages and its trace."""

import datetime as dt
import hashlib
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter
from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from briefing.erasure.shapes import revision_without
from briefing.events import Step
from briefing.meeting import Meeting
from briefing.result import Briefing
from briefing.store.database import insert_into
from briefing.store.edits import Edit, edited, without_notes
from briefing.store.erased import read_people
from briefing.store.tables.briefings import briefings, edits, revisions
from briefing.store.tables.cache import cache
from briefing.store.workspace import Workspace
from briefing.text import words

State = Literal["queued", "running", "done", "failed", "cancelled"]
ACTIVE: tuple[State, ...] = ("queued", "running")
_STEPS = TypeAdapter(list[Annotated[Step, Field(discriminator="type")]])


@dataclass(frozen=True)
class Stored:
    """A briefing's latest revision."""

    id: str
    owner_id: str
    shared: bool
    revision: int
    state: State
    meeting: Meeting
    briefing: Briefing | None
    """While it runs, the latest draft. If it was cancelled or failed, the last one that finished, if any did."""
    steps: list[Step]
    error: str
    edits: list[Edit]

    @property
    def active(self) -> bool:
        return self.state in ACTIVE


@dataclass(frozen=True)
class Summary:
    id: str
    company: str
    people: str
    created_at: dt.datetime
    state: State
    status: str
    """Of the last revision that finished, if any has."""
    sample: bool
    owner_id: str
    shared: bool


def new_id() -> str:
    return secrets.token_hex(10)


def id_for(owner_id: str, key: str) -> str:
    return hashlib.sha256(f"{owner_id}\n{key}".encode()).hexdigest()[:20]


def create(workspace: Workspace, owner_id: str, meeting: Meeting, briefing_id: str) -> bool:
    """False if it exists already."""
    row = {"id": briefing_id, "owner_id": owner_id, "created_at": workspace.now(), "sample": meeting.sample}
    with workspace.db.begin() as db:
        adding = insert_into(db, briefings).values(**row, revision=1, state="queued", **_summary(meeting, None))
        if not db.scalar(adding.on_conflict_do_nothing().returning(briefings.c.id)):
            return False
        db.execute(insert(revisions).values(briefing_id=briefing_id, number=1, meeting=meeting.model_dump(mode="json")))
    return True


def revise(workspace: Workspace, briefing_id: str, meeting: Meeting) -> int:
    """Queue a new revision, and give its number."""
    following = update(briefings).where(briefings.c.id == briefing_id)
    following = following.values(revision=briefings.c.revision + 1, state="queued")
    row = {"briefing_id": briefing_id, "meeting": meeting.model_dump(mode="json"), "refresh": meeting.refresh}
    with workspace.db.begin() as db:
        number: int = db.execute(following.returning(briefings.c.revision)).scalar_one()
        db.execute(insert(revisions).values(number=number, **row))
    return number


def record(
    workspace: Workspace,
    briefing_id: str,
    revision: int,
    state: State,
    briefing: Briefing | None = None,
    steps: Sequence[Step] | None = None,
    **columns: object,
) -> bool:
    """Save a run's progress or end. False if the run no longer counts: it has ended, or been overtaken or deleted."""
    current = (briefings.c.id == briefing_id) & (briefings.c.revision == revision) & briefings.c.state.in_(ACTIVE)
    summary = _summary(briefing.meeting, briefing) if briefing and state == "done" else {}
    columns["finished_at"] = workspace.now() if state == "done" else None
    if briefing:
        columns["body"] = briefing.model_dump_json()
    if steps is not None:
        columns["trace"] = _STEPS.dump_json(list(steps)).decode()
    with workspace.db.begin() as db:
        if not db.execute(update(briefings).where(current).values(state=state, **summary)).rowcount:
            return False
        this = (revisions.c.briefing_id == briefing_id) & (revisions.c.number == revision)
        db.execute(update(revisions).where(this).values(columns))
        # Under the briefing's lock, so that an erasure either is seen here or finds what was saved.
        if people := read_people(db):
            _, changes = revision_without(people, db.execute(select(revisions).where(this)).mappings().one())
            if changes:
                db.execute(update(revisions).where(this).values(changes))
                renew_summary(db, briefing_id)
            if state not in ACTIVE and (changes or state != "done"):
                db.execute(delete(cache).where(cache.c.made_for == briefing_id))
    return True


def renew_summary(db: Connection, briefing_id: str) -> None:
    """From the last revision that finished, or else from the latest meeting."""
    query = select(*revisions.c["meeting", "body", "finished_at"]).where(revisions.c.briefing_id == briefing_id)
    row = db.execute(query.order_by(revisions.c.finished_at.is_(None), revisions.c.number.desc()).limit(1)).one()
    briefing = Briefing.model_validate_json(row.body) if row.finished_at and row.body else None
    summary = _summary(Meeting.model_validate(row.meeting), briefing)
    db.execute(update(briefings).where(briefings.c.id == briefing_id).values(summary))


def _summary(meeting: Meeting, briefing: Briefing | None) -> dict[str, str]:
    company, domain = (briefing.company, briefing.domain) if briefing else (meeting.company, "")
    people = [person.name for person in briefing.attendees] if briefing else meeting.attendees
    # Colleagues search shared briefings too, so nothing from the rep's notes is among the words.
    shared = without_notes(briefing).sections if briefing else []
    bullets = [bullet.text for section in shared for bullet in section.bullets]
    searched = [company, meeting.company, meeting.goal, domain, *people, *bullets]
    return {
        "company": company,
        "domain": domain,
        "status": briefing.status if briefing else "",
        "people": ", ".join(people),
        "account_id": briefing.account_id if briefing else "",
        "search_words": " " + " ".join(dict.fromkeys(words(" ".join(searched)))),
    }


def load(workspace: Workspace, which: ColumnElement[bool]) -> Stored | None:
    latest = (revisions.c.briefing_id == briefings.c.id) & (revisions.c.number == briefings.c.revision)
    columns = (
        *briefings.c["id", "owner_id", "shared", "state"],
        *revisions.c["number", "meeting", "body", "trace", "error"],
    )
    with workspace.db.connect() as db:
        if not (row := db.execute(select(*columns).join_from(briefings, revisions, latest).where(which)).first()):
            return None
        made = select(*edits.c["id", "kind", "made_at", "content"]).where(edits.c.briefing_id == row.id)
        changes = [Edit(*edit) for edit in db.execute(made.order_by(edits.c.id))]
    body = (row.state in ("cancelled", "failed") and last_finished(workspace, row.id, "body")) or row.body
    briefing = edited(Briefing.model_validate_json(body), changes) if body else None
    meeting, steps = Meeting.model_validate(row.meeting), _STEPS.validate_json(row.trace)
    return Stored(row.id, row.owner_id, row.shared, row.number, row.state, meeting, briefing, steps, row.error, changes)


def last_finished(workspace: Workspace, briefing_id: str, column: Literal["body", "public_body", "evidence"]) -> Any:
    query = select(revisions.c[column]).where(
        revisions.c.briefing_id == briefing_id, revisions.c.finished_at.is_not(None)
    )
    with workspace.db.connect() as db:
        return db.scalar(query.order_by(revisions.c.number.desc()).limit(1))


def summaries(workspace: Workspace, which: ColumnElement[bool], query: str, limit: int, skip: int) -> list[Summary]:
    """Newest first. Each word of `query` has to begin a word of the briefing."""
    matching = (briefings.c.search_words.like(f"% {word}%") for word in words(query)[:20])
    columns = (briefings.c[name] for name in Summary.__annotations__)
    found = select(*columns).where(which, *matching).order_by(briefings.c.created_at.desc()).limit(limit).offset(skip)
    with workspace.db.connect() as db:
        return [Summary(*row) for row in db.execute(found)]


def unfinished(workspace: Workspace) -> list[tuple[str, int]]:
    with workspace.db.connect() as db:
        rows = db.execute(select(briefings.c.id, briefings.c.revision).where(briefings.c.state.in_(ACTIVE)))
        return [(row.id, row.revision) for row in rows]


def remove(workspace: Workspace, which: ColumnElement[bool]) -> None:
    """With their revisions, and what they left in the cache."""
    with workspace.db.begin() as db:
        db.execute(delete(cache).where(cache.c.made_for.in_(select(briefings.c.id).where(which))))
        db.execute(delete(briefings).where(which))
