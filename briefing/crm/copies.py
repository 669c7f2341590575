"""Which records of an account do not count, because a fresher source holds them too or has deleted them.

This is worked out when records change. Asked of the database at each read, it compares every pair of namesakes.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
from typing import Any

from sqlalchemy import Connection, Table, case, delete, func, select

from briefing.crm.queries import chunks, fetch, insert_rows, live
from briefing.crm.rows import FILE, digest
from briefing.store.tables.crm import RECORDS, copies, deletions, links
from tools.crm.records import Kind

MOST_RIVALS = 200
"""How many namesakes a record is compared with."""
SLIPPAGE = dt.timedelta(days=183)
_COMPARED: dict[Kind, tuple[str, ...]] = {
    "contact": ("address",),
    "deal": ("status", "close_date", "owner", "amount"),
    "activity": (),
}


def find_copies(connection: Connection, accounts: Collection[int]) -> None:
    parts = list(chunks(sorted(accounts)))
    for some in parts:  # all first, since a record may have moved from one part to another
        connection.execute(delete(copies).where(copies.c.account.in_(some)))
    for some in parts:
        for kind in _COMPARED:
            found = _copies_in(connection, kind, some)
            insert_rows(connection, copies, [{"kind": kind, "key": row.key, "account": row.account} for row in found])


def note_deletions(connection: Connection, batch: int) -> None:
    """Keep enough of what a connected CRM has deleted to know it in a file."""
    for kind in ("contact", "deal"):
        table = RECORDS[kind]
        query = select(table, links.c.account).outerjoin_from(table, links, links.c.id == table.c.link)
        rows = [
            {name: row.get(name) for name in deletions.c.keys()}  # noqa: SIM118
            | {"kind": kind, "address": row.get("address") and digest(row["address"])}
            for row in connection.execute(query.where(table.c.batch == batch, table.c.deleted)).mappings()
        ]
        for keys in chunks(row["key"] for row in rows):
            connection.execute(delete(deletions).where(deletions.c.kind == kind, deletions.c.key.in_(keys)))
        insert_rows(connection, deletions, rows)


def _copies_in(connection: Connection, kind: Kind, accounts: list[int]) -> Iterator[Any]:
    table = RECORDS[kind]
    query = select(*table.c["key", "batch", "source", "id", "link", "twin", *_COMPARED[kind]], links.c.account)
    query = query.join_from(links, table, links.c.id == table.c.link).where(live(table))
    deleted = defaultdict(list)
    for gone in fetch(
        connection, select(deletions).where(deletions.c.kind + "" == kind), deletions.c.account, accounts
    ):
        deleted[gone.account, gone.twin].append(gone)
        deleted[gone.account, gone.address].append(gone)
    namesakes = defaultdict(list)
    wanted = _with_several_origins(connection, table, accounts) | {account for account, _ in deleted}
    for row in fetch(connection, query, links.c.account, wanted):
        namesakes[row.account, row.twin].append(row)
        if kind == "contact" and row.address:
            namesakes[row.account, digest(row.address)].append(row)
    for name, rows in namesakes.items():
        if len(rows) > 1:
            yield from _outranked(kind, rows)
        if gone_too := deleted.get(name, [])[:MOST_RIVALS]:
            from_files = (row for row in rows if row.source == FILE)
            yield from (row for row in from_files if kind != "deal" or any(_near(row, gone) for gone in gone_too))


def _with_several_origins(connection: Connection, table: Table, accounts: list[int]) -> set[int]:
    """Most accounts have their records from one origin, and those need not be read."""
    without_id = case((table.c.id == "", table.c.batch), else_=0)
    several = (func.min(table.c.source) != func.max(table.c.source)) | (func.min(without_id) != func.max(without_id))
    query = select(links.c.account).join(table, links.c.id == table.c.link).group_by(links.c.account).having(several)
    return {account for (account,) in fetch(connection, query, links.c.account, accounts)}


def _outranked(kind: Kind, namesakes: Iterable[Any]) -> Iterator[Any]:
    """A connected CRM goes before a file, a later batch before an earlier, and an id before none."""

    def rank(row: Any) -> tuple[bool, int, bool]:
        return row.source == FILE, -row.batch, not row.id

    fresher: dict[tuple[str, bool], list[Any]] = defaultdict(list)
    for _, group in groupby(sorted(namesakes, key=lambda row: (rank(row), row.key)), rank):
        rows = list(group)
        origin = rows[0].source, bool(rows[0].id)
        # Two ids in one source are two records, however alike.
        rivals = [old for at, olds in fresher.items() if at != origin or not at[1] for old in olds[:MOST_RIVALS]]
        yield from (row for row in rows if any(_is_copy(kind, row, rival) for rival in rivals))
        fresher[origin] += rows


def _is_copy(kind: Kind, row: Any, rival: Any) -> bool:
    if (row.source, row.id, row.link) == (rival.source, rival.id, rival.link):
        return False  # they were told apart on their way in
    if kind != "deal":
        return True
    if all(a and b and a != b for a, b in ((row.owner, rival.owner), (row.amount, rival.amount))):
        return False
    return _near(row, rival) or bool(row.status == rival.status == "open")


def _near(deal: Any, other: Any) -> bool:
    return not (deal.close_date and other.close_date) or bool(abs(deal.close_date - other.close_date) <= SLIPPAGE)
