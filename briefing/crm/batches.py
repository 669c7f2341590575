"""The one writer of CRM records, for files and services alike. A batch appears whole or not at all."""

import datetime as dt
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, delete, exists, func, insert, or_, select, update

from briefing.crm import identity
from briefing.crm.forgetting import Sieve
from briefing.crm.joining import Changes, settle
from briefing.crm.queries import chunks, fetch, insert_rows, live, single, writing
from briefing.crm.rows import FIELDS, FILE, KINDS, SAMPLE, Describer, Row, fields_of, key_of, reference
from briefing.crm.upkeep import analyse, compact, sweep, withdraw
from briefing.errors import BadInput, BriefingError, NotFound
from briefing.store.audit import audit
from briefing.store.tables.crm import RECORDS, batches, directory, links
from briefing.store.workspace import Workspace
from briefing.users import User
from tools.crm.records import Kind, Record

CHUNK_ROWS = 20_000
_MANY_ROWS = 2000
PLURALS: dict[Kind, str] = {"account": "accounts", "contact": "contacts", "deal": "deals", "activity": "activities"}


class Batch:
    """Records on their way in. Nobody sees them until `open_batch` ends."""

    def __init__(self, workspace: Workspace, user: User, source: str, label: str) -> None:
        self.id = 0
        """0 until there is something to store."""
        self.counts: Counter[str] = Counter()
        self.changes = Changes()
        self.rests_on: set[int] = set()
        self._workspace, self._source = workspace, source
        self._heading = {"source": source, "label": label, "owner": user.id, "owner_name": user.name}
        self._describer, self.sieve = Describer(source), Sieve(workspace, source)
        self._waiting: dict[Kind, list[Row]] = defaultdict(list)
        self._seen: dict[Kind, set[int]] = defaultdict(set)
        self._contents: set[int] = set()
        with workspace.db.connect() as connection:
            self._first = not connection.scalar(select(exists().where(batches.c.source == source)))

    def add(self, records: Iterable[Record], fields: Collection[str] | None = None) -> None:
        """Add or update records. If the source gives only some `fields`, stored values of the others are kept."""
        given = None if fields is None else " ".join(fields)  # the garbage collector skips rows of plain values
        for record in records:
            kind = KINDS[type(record)]
            row = fields_of(kind, record)
            if self.sieve.needed and not self.sieve.passes(kind, row):
                self.counts["withheld"] += 1
                continue
            row["given"] = given
            waiting = self._waiting[kind]
            waiting.append(row)
            if len(waiting) >= CHUNK_ROWS:
                self._write(kind)

    def delete(self, kind: Kind, ids: Iterable[str]) -> None:
        """Delete records of this source by their ids there. Unknown ids are ignored."""
        self._write(kind)
        table = RECORDS[kind]
        for chunk in chunks(ids, CHUNK_ROWS):
            keys = {key_of(self._source, external_id) for external_id in chunk}
            with self._workspace.db.connect() as connection:
                query = select(table).where(or_(table.c.batch == self.id, live(table)))
                gone = {old.key: dict(old._mapping) for old in fetch(connection, query, table.c.key, keys)}
            if gone:
                self.counts["deleted"] += len(gone)
                self._store(kind, [old | {"deleted": True} for old in gone.values()], gone.keys() & self._seen[kind])
                self._seen[kind].update(gone)

    def flush(self) -> None:
        for kind in RECORDS:
            self._write(kind)

    def _write(self, kind: Kind) -> None:
        incoming = self._waiting.pop(kind, [])
        if not incoming:
            return
        table, seen = RECORDS[kind], self._seen[kind]
        with self._workspace.db.connect() as connection:
            rows = self._keyed(connection, kind, incoming)
            again = rows.keys() & seen
            query = select(table).where(or_(table.c.batch == self.id, live(table))).order_by(table.c.batch)
            stored = {
                old.key: old._mapping for old in fetch(connection, query, table.c.key, again if self._first else rows)
            }
        seen.update(rows)
        self.counts["repeated"] += len(incoming) - len(rows) + len(again)
        self.counts["added"] += len(rows) - len(stored)
        for key, old in stored.items():
            changed = self._merge(kind, rows[key], old)
            if key not in again:
                self.counts["updated" if changed else "unchanged"] += 1
            if changed:
                self.changes.note(table, [old])
            else:
                self.rests_on.add(old["batch"])
                del rows[key]
        if rows:
            self._store(kind, list(rows.values()), again & rows.keys())

    def _keyed(self, connection: Connection, kind: Kind, incoming: list[Row]) -> dict[int, Row]:
        """Every record passes through here. Of rows with one id, the last counts; equal rows without, once."""
        rows, nameless = {}, []
        for row in incoming:
            self._describer.describe(kind, row)
            if row["id"]:
                row["key"] = key_of(self._source, row["id"])
                rows[row["key"]] = row
            elif (content := identity.content_key(kind, row)) not in self._contents:
                self._contents.add(content)
                row["key"] = content
                nameless.append(row)
        if nameless and not self._first:
            identity.recognise(connection, kind, nameless, self._seen[kind])
        rows.update((row["key"], row) for row in nameless)
        return rows

    def _merge(self, kind: Kind, row: Row, old: Any) -> bool:
        """Keep what the source did not give, and say whether anything is left to change."""
        if row["given"] is not None and not old["deleted"]:
            given = row["given"].split()
            kept = {name: old[name] for name in FIELDS[kind] if name not in given and row[name] != old[name]}
            if kept:
                row.update(kept)
                self._describer.describe(kind, row)
        if kind == "account":
            row["account"] = old["account"]
        return bool(old["deleted"] or any(row[name] != old[name] for name in FIELDS[kind]))

    def _store(self, kind: Kind, rows: list[Row], rewritten: Collection[int]) -> None:
        table = RECORDS[kind]
        with writing(self._workspace) as connection:
            batch = self.touch(connection)
            for row in rows:
                row["batch"] = batch
            if kind == "account" and (new := [row for row in rows if "account" not in row]):
                identity.assign_accounts(connection, new)
            for chunk in chunks(rewritten):
                connection.execute(delete(table).where(table.c.batch == batch, table.c.key.in_(chunk)))
            unsaved = self._describer.new_links
            insert_rows(
                connection, links, [unsaved.pop(link) for link in {row["link"] for row in rows} & unsaved.keys()]
            )
            insert_rows(connection, table, rows)
        self.id = batch
        self.changes.note(table, rows)

    def touch(self, connection: Connection, **values: object) -> int:
        """Create or update the batch's own row, whose time shows that its writer is alive."""
        values["written"] = self._workspace.now()
        if not self.id:
            fresh = {"state": "hidden", "undoable": self._source == FILE, "counts": {}, "rests_on": []}
            return int(
                connection.execute(
                    insert(batches).values(self._heading | fresh | values).returning(batches.c.id)
                ).scalar_one()
            )
        mine = update(batches).where(batches.c.id == self.id, batches.c.state == "hidden")
        if not connection.execute(mine.values(values)).rowcount:
            raise BriefingError("This import was dropped, because it stalled or its source was removed. Run it again.")
        return self.id


@contextmanager
def open_batch(workspace: Workspace, user: User, source: str, label: str) -> Iterator[Batch]:
    """Write records that are published together on a clean exit, and dropped on any other.

    Imports of files are an admin's, and can be undone. Any rep's briefing may refresh records from a service, which
    replace their earlier versions for good.
    """
    if source == FILE:
        user.require_admin()
    batch = Batch(workspace, user, source, label)
    try:
        yield batch
        batch.flush()
        if not batch.id:
            return
        if batch.counts["added"] > _MANY_ROWS:
            analyse(workspace)
        with writing(workspace) as connection:
            rests_on = sorted(batch.rests_on - {batch.id}) if source == FILE else []
            standing = select(func.count()).where(batches.c.id.in_(rests_on), batches.c.state == "published")
            if connection.scalar(standing) != len(rests_on):
                raise BriefingError("An earlier import was undone while this one ran. Run it again.")
            if batch.sieve.is_outdated():
                raise BriefingError("A person was erased while these records were read. Run it again.")
            batch.touch(connection, state="published", counts=+batch.counts, rests_on=rests_on)
            settle(connection, batch.changes)
    except BaseException:
        with writing(workspace) as connection:
            mine = update(batches).where(batches.c.id == batch.id, batches.c.state == "hidden")
            connection.execute(mine.values(state="discarded"))
        sweep(workspace)
        raise
    if source == FILE:
        audit(workspace, user, "crm", f"Import {batch.id} added: {label}")
    compact(workspace, batch.id, source)
    sweep(workspace)


@dataclass(frozen=True)
class PastImport:
    id: int
    label: str
    by: str
    at: dt.datetime
    counts: dict[str, int]
    """How many records were added, updated, unchanged, repeated within the import, or deleted."""
    undoable: bool


def past_imports(workspace: Workspace, user: User, limit: int = 50) -> list[PastImport]:
    """Imports of files that changed something, newest first."""
    user.require_admin()
    query = select(batches).where(batches.c.source == FILE, batches.c.state == "published")
    with workspace.db.connect() as connection:
        rows = connection.execute(query.order_by(batches.c.id.desc()).limit(limit))
        return [PastImport(row.id, row.label, row.owner_name, row.written, row.counts, row.undoable) for row in rows]


def undo_import(workspace: Workspace, user: User, import_id: int) -> None:
    """Remove what an import added, and restore what it updated."""
    user.require_admin()

    def check(connection: Connection) -> None:
        standing = connection.execute(select(batches).where(batches.c.source == FILE, batches.c.state == "published"))
        imports = {row.id: row for row in standing}
        if import_id not in imports:
            raise NotFound(f"There is no import {import_id}.")
        if not imports[import_id].undoable:
            raise BadInput(f"Import {import_id} is too old to undo.")
        if later := [row for row in imports.values() if import_id in row.rests_on]:
            raise BadInput(
                f"Import {later[-1].id} ({later[-1].label}) holds some of the same records. Undo that one first."
            )

    withdraw(workspace, batches.c.id == import_id, check)
    audit(workspace, user, "crm", f"Import {import_id} undone")


def remove_source(workspace: Workspace, user: User, source: str) -> None:
    """Remove every record that came from `source`."""
    user.require_admin()
    withdraw(workspace, batches.c.source == source)


def stored_ids(workspace: Workspace, source: str, kind: Kind, account_id: str | None = None) -> set[str]:
    """The ids of this source's records; with `account_id`, an id in that source, only those filed under it."""
    table = RECORDS[kind]
    query = select(table.c.id).where(table.c.source == source, table.c.id != "", live(table))
    if account_id is not None:
        filed = select(links.c.id).where(links.c.account_ref == (reference(source, account_id) or ""))
        query = query.where(table.c.key == key_of(source, account_id) if kind == "account" else table.c.link.in_(filed))
    with workspace.db.connect() as connection:
        return set(connection.scalars(query))


def totals(workspace: Workspace, sample: bool = False) -> dict[str, int]:
    """How many records are stored, counting once those that several sources hold. The sample is counted apart."""
    counts = {}
    of_this_world = select(batches.c.id).where((batches.c.source == SAMPLE) == sample)
    with workspace.db.connect() as connection:
        for kind, table in RECORDS.items():
            query = select(func.count()).where(directory.c.listed, directory.c.sample == sample)
            if kind != "account":
                query = select(func.count()).select_from(table).where(table.c.batch.in_(of_this_world), live(table))
                query = query.outerjoin(links, links.c.id == table.c.link).where(single(table))
            counts[PLURALS[kind]] = connection.scalar(query) or 0
    return counts


def waiting(workspace: Workspace) -> dict[str, int]:
    """How many records have no account: it is not imported yet, or several accounts fit what they say."""
    counts = {}
    with workspace.db.connect() as connection:
        for kind in ("contact", "deal", "activity"):
            table = RECORDS[kind]
            lost = or_(table.c.link.is_(None), table.c.link.in_(select(links.c.id).where(links.c.account.is_(None))))
            query = select(func.count()).select_from(table).where(lost, table.c.source != SAMPLE, live(table))
            counts[PLURALS[kind]] = connection.scalar(query) or 0
    return counts
