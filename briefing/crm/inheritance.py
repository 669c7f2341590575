"""A version of a record takes from the one before it the fields that its file had no column for."""

from dataclasses import MISSING, fields
from itertools import groupby

from sqlalchemy import Connection, bindparam, delete, select

from briefing.crm.joining import Changes
from briefing.crm.queries import fetch, insert_rows, published
from briefing.crm.rows import FIELDS, FILE, Describer, Row
from briefing.store.tables.crm import RECORDS, links
from tools.crm.records import RECORD_TYPES, Kind

EVERYTHING = "*"
"""What a version inherits that only says that an export lacked the record."""

# A record needs a name and a type, so it keeps those even when the import that gave them is undone.
_BLANKS = {
    kind: {
        field.name: field.default for field in fields(record) if field.default is not MISSING and field.name != "kind"
    }
    for kind, record in RECORD_TYPES.items()
}


def inherited_fields(kind: Kind, inherited: str) -> list[str]:
    return [name for name in FIELDS[kind] if name != "missing"] if inherited == EVERYTHING else inherited.split()


def inherit_again(connection: Connection, undone: int, changes: Changes) -> None:
    """Take out of later versions what they had from a batch that has just been withdrawn."""
    describer = Describer(FILE)
    for kind, table in RECORDS.items():
        theirs = table.alias()
        heirs = select(table.c.key).where(table.c.batch + 0 > undone, table.c.inherited != "", published(table))
        keys = set(
            connection.scalars(heirs.where(table.c.key.in_(select(theirs.c.key).where(theirs.c.batch == undone))))
        )
        query = select(table).where(published(table)).order_by(table.c.key, table.c.batch)
        rewritten, pointless = list[Row](), list[Row]()
        for _, versions in groupby(fetch(connection, query, table.c.key, keys), lambda version: version.key):
            before: Row | None = None
            for version in versions:
                row = dict(version._mapping)
                if row["batch"] > undone and row["inherited"] == EVERYTHING and not before:
                    pointless.append(row)
                    continue
                if row["batch"] > undone:
                    origin = before or row | _BLANKS[kind]
                    values = {name: origin[name] for name in inherited_fields(kind, row["inherited"])}
                    if any(row[name] != value for name, value in values.items()):
                        row.update(values)
                        describer.describe(kind, row)
                        row["deleted"] = version.deleted
                        rewritten.append(row)
                before = None if row["deleted"] else row
        if old := [{"record": row["key"], "of": row["batch"]} for row in (*rewritten, *pointless)]:
            this = (table.c.key == bindparam("record")) & (table.c.batch == bindparam("of"))
            connection.execute(delete(table).where(this), old)
        insert_rows(connection, table, rewritten)
        changes.note(table, rewritten)
    insert_rows(connection, links, list(describer.new_links.values()))
