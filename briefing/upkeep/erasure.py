"""Erasing all that is stored about a person, and keeping them from coming back."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Column, Connection, delete, insert, select, update

from briefing.access.accounts import MAX_CHARACTERS, members_where
from briefing.access.mentions import People, mark_of, name_mark
from briefing.calendar import service as calendar
from briefing.chat import service as chat
from briefing.crm.forgetting import contacts_among, forget_people, id_mark
from briefing.crm.queries import chunks
from briefing.errors import BadInput, NotFound
from briefing.store import briefings as store
from briefing.store.audit import audit
from briefing.store.tables.access import erased
from briefing.store.tables.audit import audit_log
from briefing.store.tables.briefings import briefings, corrections, edits, revisions
from briefing.store.tables.cache import cache
from briefing.store.tables.calendar import lists
from briefing.store.tables.crm import batches, choices, contacts
from briefing.store.tables.documents import documents
from briefing.store.tables.settings import prompt_versions
from briefing.store.workspace import Workspace
from briefing.text import counted, joined, shorten
from briefing.text.names import parse_attendee
from briefing.users import User

MAX_SPELLINGS = 20
_DELETED_WHOLE = {"document": documents, "correction": corrections}
_BLANKED = (
    lists.c.name,
    *audit_log.c["detail", "user_name"],
    *batches.c["label", "owner_name"],
    *prompt_versions.c["content", "author"],
)

Marks = set[tuple[int, int]]


@dataclass(frozen=True)
class Erasure:
    """What erasing would take, for the admin to check. Namesakes cannot be told apart."""

    contacts: list[tuple[str, str, str]]
    """Name, title and email address."""
    briefings: int


def preview_erasure(workspace: Workspace, user: User, spellings: Sequence[str]) -> Erasure:
    user.require_admin()
    marks, found = _identify(workspace, spellings)
    listed = sorted({(row.name, row.title, row.email) for row in found})
    return Erasure(listed, len(_briefings_naming(workspace, People.of(marks))))


def erase_person(workspace: Workspace, user: User, spellings: Sequence[str]) -> str:
    """`spellings` are one person's names and email addresses. Says what was erased. Safe to repeat."""
    user.require_admin()
    marks, _ = _identify(workspace, spellings)
    people, erasure = People.of(marks), secrets.token_hex(8)
    with workspace.db.begin() as db:  # first, so that nothing comes in behind the search
        db.execute(insert(erased), [{"mark": mark, "words": words, "erasure": erasure} for mark, words in marks])
    crm = forget_people(workspace, people)
    counts = {"CRM record": crm["deleted"], "conversation": chat.delete_mentioning(workspace, people.named_in)}
    counts["briefing"] = len(doomed := _briefings_naming(workspace, people))
    for some in chunks(doomed):
        store.remove(workspace, briefings.c.id.in_(some))
    calendar.delete_mentioning(workspace, people.named_in)
    for noun, table in _DELETED_WHOLE.items():
        counts[noun] = _delete_naming(workspace, people, table.c.id)
    _delete_naming(workspace, people, choices.c.name_key)
    with workspace.db.begin() as db:
        for column in _BLANKED:
            _blank(db, people, column)
        db.execute(delete(cache))
    deleted = ", ".join(counted(number, noun) for noun, number in counts.items() if number)
    report = joined(
        " ",
        f"Deleted {deleted}." if deleted else "No briefing, conversation or CRM record was about them.",
        crm["changed"] and f"Took the name out of {counted(crm['changed'], 'other CRM record')}.",
    )
    audit(workspace, user, "privacy", f"A person was erased. {report}")
    if workspace.db.dialect.name == "sqlite":
        with workspace.db.connect() as db:
            db.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")  # the log still holds the old pages
    return report


def allow_again(workspace: Workspace, user: User, spellings: Sequence[str]) -> None:
    """After a mistake: the next import or full sync may bring the person back."""
    user.require_admin()
    theirs = select(erased.c.erasure).where(erased.c.mark.in_([mark for mark, _ in _typed_marks(spellings)]))
    with workspace.db.begin() as db:
        if not db.execute(delete(erased).where(erased.c.erasure.in_(theirs.correlate(None)))).rowcount:
            raise NotFound("Nobody of that name or address has been erased.")
    audit(workspace, user, "privacy", "An erased person may be stored again")


def _typed_marks(spellings: Sequence[str]) -> Marks:
    typed = [line.strip() for line in spellings if line.strip()]
    if not 0 < len(typed) <= MAX_SPELLINGS or max(map(len, typed)) > MAX_CHARACTERS:
        raise BadInput(f"Type the person's full name or email address, on up to {MAX_SPELLINGS} short lines.")
    marks: Marks = set()
    for line in typed:
        person = parse_attendee(line)
        if person.email:
            marks.add((mark_of(person.email), 0))
        if line.lower() != person.email:
            if name_mark(person.name)[1] < 2:
                raise BadInput(f"“{shorten(line, 40)}” would fit too many people. Type the full name.")
            marks.add(name_mark(person.name))
    return marks


def _identify(workspace: Workspace, spellings: Sequence[str]) -> tuple[Marks, list[Any]]:
    """What was typed, and what else the CRM knows the person by."""
    marks = _typed_marks(spellings)
    found = contacts_among(workspace, People.of(marks))
    marks |= {(id_mark(row.source, row.id), 0) for row in found if row.id}
    marks |= {mark for row in found if (mark := name_mark(parse_attendee(row.name).name))[1] > 1}
    keys = {row.key for row in found}
    with workspace.db.connect() as db:
        addresses = {row.address for row in found if row.address}
        # An address that other contacts have too is an office's.
        shared = db.scalars(
            select(contacts.c.address).where(contacts.c.address.in_(addresses), contacts.c.key.not_in(keys))
        )
        marks |= {(mark_of(address), 0) for address in addresses - set(shared)}
    people = People.of(marks)
    for member in members_where(workspace):
        if people.found_in(vars(member.user)):
            raise BadInput(f"That is also {member.user.email} of your team. Delete or rename that account first.")
    return marks, found


def _naming(workspace: Workspace, people: People, key: Column[Any]) -> set[Any]:
    with workspace.db.connect() as db:
        rows = db.execute(select(key.table).execution_options(yield_per=100))
        return {row._mapping[key] for row in rows if people.found_in(tuple(row))}


def _briefings_naming(workspace: Workspace, people: People) -> set[str]:
    """In any revision, passage, trace or note."""
    return _naming(workspace, people, revisions.c.briefing_id) | _naming(workspace, people, edits.c.briefing_id)


def _delete_naming(workspace: Workspace, people: People, key: Column[Any]) -> int:
    found = _naming(workspace, people, key)
    with workspace.db.begin() as db:
        for some in chunks(found):
            db.execute(delete(key.table).where(key.in_(some)))
    return len(found)


def _blank(db: Connection, people: People, column: Column[Any]) -> None:
    def blanked(value: Any) -> Any:
        if isinstance(value, dict):
            return {name: blanked(inner) for name, inner in value.items()}
        if isinstance(value, list):
            return [blanked(inner) for inner in value]
        return people.blanked(value) if isinstance(value, str) else value

    [key] = column.table.primary_key
    for id_, value in db.execute(select(key, column)).all():
        if people.found_in(value):
            db.execute(update(column.table).where(key == id_).values({column: blanked(value)}))
