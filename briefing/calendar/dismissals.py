"""Meetings and series that a rep wants no card, briefing or email for."""

from sqlalchemy import delete, select

from briefing.store.database import upsert
from briefing.store.tables.calendar import dismissals
from briefing.store.workspace import Workspace
from briefing.users import User
from tools.calendar.events import Event


def dismiss(workspace: Workspace, user: User, event: Event, whole_series: bool = False) -> None:
    """It stays dismissed when it is moved. A briefing that it has stays in the history."""
    with workspace.db.begin() as db:
        upsert(db, dismissals, owner_id=user.id, key=event.series if whole_series else event.key, at=workspace.now())


def bring_back(workspace: Workspace, user: User, event: Event) -> None:
    """With its series, if that was dismissed."""
    which = (dismissals.c.owner_id == user.id, dismissals.c.key.in_((event.key, event.series)))
    with workspace.db.begin() as db:
        db.execute(delete(dismissals).where(*which))


def dismissed_keys(workspace: Workspace, user: User) -> set[str]:
    with workspace.db.connect() as db:
        return set(db.scalars(select(dismissals.c.key).where(dismissals.c.owner_id == user.id)))
