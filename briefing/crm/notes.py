"""Saving a briefing to the CRM as a note on its account, never twice."""

import datetime as dt
import uuid
from bisect import bisect_right
from dataclasses import dataclass
from hashlib import sha256
from typing import TYPE_CHECKING, Any, Literal

from sqlalchemy import Delete, Row, Update, delete, select, update

from briefing.crm.connections import Connection, connections_of, open_service
from briefing.errors import BadInput, BriefingError
from briefing.store.audit import audit
from briefing.store.database import insert_into
from briefing.store.tables.crm_connections import sent_notes
from briefing.store.workspace import Workspace
from briefing.text import shorten
from briefing.users import User
from tools.crm.records import SAVED_BRIEFING_PREFIX
from tools.crm.services.base import NoteTaker, Unanswered
from tools.errors import ToolError

if TYPE_CHECKING:
    from briefing.crm.lookup import StoredAccount

SEND_SECONDS = 30
SETTLING = dt.timedelta(minutes=3)
"""How long a note that got no answer may still turn up. Until then we look for it, and do not send it again."""
_LONGEST_TITLE = 200
_CUT = "[Cut here to fit the CRM. The whole briefing is in Briefing Agent.]"


@dataclass(frozen=True)
class NoteOutcome:
    status: Literal["saved", "already_saved", "unsure", "failed"]
    """After "unsure" or "failed" it is safe to try again."""
    message: str

    @property
    def saved(self) -> bool:
        return self.status in ("saved", "already_saved")


def note_target(workspace: Workspace, user: User, account: "StoredAccount") -> str | None:
    """The name of the connection that would get a note on this account."""
    target = _target(workspace, account)
    return target[0].name if target else None


def note_key(workspace: Workspace, briefing_id: str, revision: int, prepared_at: dt.datetime) -> str:
    """Each revision is a note of its own. Release 0.1.0 went by the briefing alone, whichever revision it sent."""
    released = _earlier(workspace, briefing_id)
    return briefing_id if released and released.sent_at >= prepared_at else f"{briefing_id}-{revision}"


def already_saved(workspace: Workspace, key: str) -> bool:
    earlier = _earlier(workspace, key)
    return bool(earlier and earlier.saved)


def save_note(
    workspace: Workspace, user: User, account: "StoredAccount", key: str, title: str, text: str
) -> NoteOutcome:
    """Post plain text that the rep has approved. However often this is called with one `key`, there is one note."""
    earlier = _earlier(workspace, key)
    if earlier and earlier.saved:
        return NoteOutcome("already_saved", "This briefing is in the CRM already.")
    target = _target(workspace, account)
    if not target:
        raise BadInput("This account is in no connected CRM that takes notes.")
    connection, account_id = target
    try:
        with open_service(workspace, connection, SEND_SECONDS) as service:
            assert isinstance(service, NoteTaker)
            note = _Note(workspace, user, service, connection, account_id, key)
            return (earlier and note.look_for(earlier)) or note.send(title, text, earlier)
    except (ToolError, BriefingError) as error:
        if earlier or isinstance(error, Unanswered):
            advice = "It is not clear whether the note was saved. Try again: it will not be saved twice."
            return NoteOutcome("unsure", f"{error} {advice}")
        return NoteOutcome("failed", f"The note was not saved. {error}")


@dataclass
class _Note:
    workspace: Workspace
    user: User
    service: NoteTaker
    connection: Connection
    account_id: str
    key: str

    @property
    def reference(self) -> str:
        return f"BA{sha256(self.key.encode()).hexdigest()[:16]}"

    def look_for(self, earlier: Row[Any]) -> NoteOutcome | None:
        """None when the earlier attempt surely left no note."""
        settled = self.workspace.now() - earlier.sent_at >= SETTLING
        account_id = earlier.account_id if earlier.connection == self.connection.id else self.account_id
        if self.service.has_note(account_id, self.reference, earlier.sent_at):
            self._change(update(sent_notes).values(saved=True))
            return NoteOutcome("already_saved", f"This briefing is in {self.connection.name} already.")
        return None if settled else self._under_way()

    def send(self, title: str, text: str, earlier: Row[Any] | None) -> NoteOutcome:
        title = shorten(f"{SAVED_BRIEFING_PREFIX} {title.removeprefix(SAVED_BRIEFING_PREFIX)}", _LONGEST_TITLE)
        body, cut = self._fitted(title, text.replace("\x00", "").strip())
        attempt = uuid.uuid4().hex
        if not self._claim(attempt, earlier):
            return self._under_way()
        try:
            self.service.post_note(self.account_id, title, body, self.workspace.now())
        except Unanswered:
            raise
        except ToolError as error:
            self._change(delete(sent_notes).where(sent_notes.c.attempt == attempt, ~sent_notes.c.saved))
            return NoteOutcome("failed", f"The note was not saved. {error}")
        self._change(update(sent_notes).values(saved=True))
        audit(self.workspace, self.user, "crm", f"A briefing saved as a note in {self.connection.name}")
        remark = " It was too long for a note, so its end was cut." if cut else ""
        return NoteOutcome("saved", f"Saved to {self.connection.name}.{remark}")

    def _fitted(self, title: str, text: str) -> tuple[str, bool]:
        def body(length: int) -> str:
            kept = text if length >= len(text) else f"{text[:length]}\n\n{_CUT}"
            return self.service.note_body(title, f"{kept}\n\nReference: {self.reference}")

        limit = self.service.note_bytes
        if len(body(len(text)).encode()) <= limit:
            return body(len(text)), False
        too_long = bisect_right(range(min(len(text), limit)), limit, key=lambda length: len(body(length).encode()))
        return body(too_long - 1), True

    def _claim(self, attempt: str, earlier: Row[Any] | None) -> bool:
        """Of several callers that have seen the same earlier attempt, or none, one gets to send."""
        values = {"connection": self.connection.id, "account_id": self.account_id, "owner": self.user.id}
        row = {**values, "attempt": attempt, "sent_at": self.workspace.now()}
        if earlier:
            unchanged = update(sent_notes).where(sent_notes.c.attempt == earlier.attempt, ~sent_notes.c.saved)
            return self._change(unchanged.values(row))
        with self.workspace.db.begin() as db:
            first = insert_into(db, sent_notes).values(key=self.key, saved=False, **row).on_conflict_do_nothing()
            return db.execute(first.returning(sent_notes.c.key)).first() is not None

    def _change(self, statement: Update | Delete) -> bool:
        with self.workspace.db.begin() as db:
            return bool(db.execute(statement.where(sent_notes.c.key == self.key)).rowcount)

    def _under_way(self) -> NoteOutcome:
        name = self.connection.name
        return NoteOutcome(
            "unsure", f"This briefing was just sent to {name}, but is not there yet. Try in a few minutes."
        )


def _target(workspace: Workspace, account: "StoredAccount") -> tuple[Connection, str] | None:
    return next((held for held in connections_of(workspace, account) if held[0].takes_notes), None)


def _earlier(workspace: Workspace, key: str) -> Row[Any] | None:
    with workspace.db.connect() as db:
        return db.execute(select(sent_notes).where(sent_notes.c.key == key)).first()
