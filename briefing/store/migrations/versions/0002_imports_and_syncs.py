"""Times of day, missing and deleted records, copies, former accounts, and remembered corrections."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("crm_batches", sa.Column("writer", sa.Text(), nullable=False, server_default=""))
    op.add_column("crm_batches", sa.Column("writes", sa.Integer(), nullable=False, server_default="0"))
    op.add_column("crm_batches", sa.Column("numberings", sa.JSON(), nullable=False, server_default="[]"))
    op.execute("UPDATE crm_batches SET numberings = '[1]' WHERE source = 'file'")
    op.add_column("crm_connections", sa.Column("id_lists", sa.JSON(), nullable=False, server_default="{}"))
    op.add_column("crm_activities", sa.Column("time", sa.Time()))
    for table in ("crm_accounts", "crm_contacts", "crm_deals", "crm_activities"):
        op.add_column(table, sa.Column("inherited", sa.Text(), nullable=False, server_default=""))
    for table in ("crm_contacts", "crm_deals"):
        op.add_column(table, sa.Column("missing", sa.Boolean(), nullable=False, server_default=sa.false()))
        op.add_column(table, sa.Column("series", sa.BigInteger(), nullable=False, server_default="0"))
        # Which export a record came from was not kept. Those that arrived together, with ids or without, count as one.
        first_batch = f"(SELECT min(v.batch) FROM {table} v WHERE v.key = {table}.key)"
        op.execute(f"UPDATE {table} SET series = 2 * {first_batch} + CASE id WHEN '' THEN 1 ELSE 0 END")
    copies = op.create_table(
        "crm_copies",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("account", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("kind", "key", name="pk_crm_copies"),
    )
    op.create_table(
        "crm_deletions",
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("key", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("ref", sa.Text()),
        sa.Column("account", sa.BigInteger()),
        sa.Column("twin", sa.BigInteger(), nullable=False),
        sa.Column("address", sa.BigInteger()),
        sa.Column("close_date", sa.Date()),
        sa.PrimaryKeyConstraint("kind", "key", name="pk_crm_deletions"),
    )
    op.create_table(
        "crm_former_accounts",
        sa.Column("account", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("ref", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("name_key", sa.BigInteger(), nullable=False),
        sa.Column("full_name", sa.BigInteger(), nullable=False),
        sa.Column("domain", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("account", "ref", name="pk_crm_former_accounts"),
    )
    op.create_table(
        "crm_layouts",
        sa.Column("id", sa.BigInteger(), nullable=False, autoincrement=False),
        sa.Column("written", sa.DateTime(), nullable=False),
        sa.Column("headers", sa.JSON(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("sets_kind", sa.Boolean(), nullable=False),
        sa.Column("corrections", sa.JSON(), nullable=False),
        sa.Column("encoding", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_crm_layouts"),
    )
    op.create_table(
        "crm_stages",
        sa.Column("stage", sa.Text(), nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("stage", name="pk_crm_stages"),
    )
    for table, columns in {
        "crm_copies": ["account"],
        "crm_deletions": ["ref", "account"],
        "crm_former_accounts": ["ref", "name_key"],
    }.items():
        for column in columns:
            op.create_index(f"ix_{table}_{column}", table, [column])
    for kind, table in (("contact", "crm_contacts"), ("deal", "crm_deals"), ("activity", "crm_activities")):
        op.bulk_insert(copies, _copies(kind, table))


def _copies(kind: str, table: str) -> list[dict[str, Any]]:
    """The records that were passed over as copies at each read, so that every total stays as it was."""
    found = {}
    for name in ("twin", "address") if kind == "contact" else ("twin",):
        fresher: list[Any] = []
        for row in op.get_bind().execute(_namesakes(kind, table, name)):
            if fresher and (fresher[0].account, fresher[0].shared) != (row.account, row.shared):
                fresher = []
            if any(_is_copy(kind, row, rival) for rival in fresher[:200]):
                found[row.key] = {"kind": kind, "key": row.key, "account": row.account}
            fresher.append(row)
    return list(found.values())


def _namesakes(kind: str, table: str, name: str) -> sa.TextualSelect:
    """Live records that share `name` with another of their account, the freshest first."""
    published = "(SELECT id FROM crm_batches WHERE state = 'published')"
    query = f"""
        SELECT * FROM (
            SELECT r.key, r.batch, r.source, r.id, r.link, l.account, r.{name} AS shared,
                {"r.status, r.close_date," if kind == "deal" else ""}
                count(*) OVER (PARTITION BY l.account, r.{name}) AS namesakes
            FROM {table} r JOIN crm_links l ON l.id = r.link
            WHERE l.account IS NOT NULL AND r.{name} IS NOT NULL AND NOT r.deleted AND r.batch IN {published}
                AND NOT EXISTS (
                    SELECT 1 FROM {table} n WHERE n.key = r.key AND n.batch > r.batch AND n.batch + 0 IN {published}
                )
        ) counted WHERE namesakes > 1 ORDER BY account, shared, source = 'file', batch DESC, id = ''
    """
    return sa.text(query).columns(close_date=sa.Date())


def _is_copy(kind: str, row: Any, rival: Any) -> bool:
    if (row.batch, bool(row.id)) == (rival.batch, bool(rival.id)):
        return False
    if row.source == rival.source and ((row.id and rival.id) or (row.id, row.link) == (rival.id, rival.link)):
        return False
    if kind != "deal" or not (row.close_date and rival.close_date) or row.status == rival.status == "open":
        return True
    ours, theirs = row.close_date, rival.close_date
    return bool(abs((ours.year - theirs.year) * 12 + ours.month - theirs.month) <= 6)
