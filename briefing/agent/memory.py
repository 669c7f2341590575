"""What a rep's earlier briefings on the same company hand on: their evidence, and the notes taken afterwards."""

import zlib
from dataclasses import dataclass, field
from functools import cache

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, func, or_, select

from briefing.agent.findings import Evidence
from briefing.crm.lookup import StoredAccount
from briefing.documents import Fact, Passage
from briefing.store.tables.briefings import briefings, edits, revisions
from briefing.store.workspace import Workspace
from briefing.text import shorten
from briefing.text.companies import Company
from briefing.users import User

MOST_NOTES = 2
NOTE_CHARACTERS = 600
Recalled = tuple[Evidence | None, tuple[Fact, ...]]


@cache
def _shape() -> TypeAdapter[Evidence]:
    return TypeAdapter(Evidence)


def pack(evidence: Evidence) -> bytes:
    return zlib.compress(_shape().dump_json(evidence), 1)


def unpack(packed: bytes) -> Evidence:
    return _shape().validate_json(zlib.decompress(packed))


@dataclass
class Memory:
    workspace: Workspace
    user: User
    briefing_id: str
    sample: bool
    _recalled: dict[Company, Recalled] = field(default_factory=dict)

    def recall(self, account: StoredAccount | None, company: Company) -> Recalled:
        if company not in self._recalled:
            same: ColumnElement[bool] = briefings.c.domain.in_(company.domains)
            if account:
                same = or_(briefings.c.account_id == account.id, same & (briefings.c.account_id == ""))
            theirs = same & (briefings.c.owner_id == self.user.id) & (briefings.c.sample == self.sample)
            self._recalled[company] = self._last_evidence(theirs), self._notes(theirs)
        return self._recalled[company]

    def _last_evidence(self, theirs: ColumnElement[bool]) -> Evidence | None:
        """Refresh compares with the revision before it. A correction goes on comparing with the same as before."""
        own = revisions.c.briefing_id == self.briefing_id
        with self.workspace.db.connect() as db:
            refreshed = db.scalar(select(func.max(revisions.c.number)).where(own, revisions.c.refresh)) or 0
            query = select(revisions.c.evidence).join(briefings).where(theirs, revisions.c.evidence.is_not(None))
            query = query.where(~own | (revisions.c.number < refreshed))
            packed = db.scalar(query.order_by(revisions.c.finished_at.desc(), revisions.c.number.desc()).limit(1))
        return unpack(packed) if packed else None

    def _notes(self, theirs: ColumnElement[bool]) -> tuple[Fact, ...]:
        query = select(edits.c.content, edits.c.made_at).join(briefings).where(theirs, edits.c.kind == "note")
        query = query.where(briefings.c.id != self.briefing_id).order_by(edits.c.id.desc()).limit(MOST_NOTES)
        with self.workspace.db.connect() as db:
            rows = db.execute(query).all()
        zone = self.workspace.now().tzinfo
        notes = ((shorten(row.content["text"], NOTE_CHARACTERS), row.made_at.astimezone(zone).date()) for row in rows)
        return tuple(
            Fact(text, (Passage(text, None, "Your notes", day, "rep"),), "Your notes", day) for text, day in notes
        )
