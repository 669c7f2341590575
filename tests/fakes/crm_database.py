"""A CRM's contents in a real database, under column names of its own."""

from sqlalchemy import create_engine, text

from tools.crm.records import Account, Activity, Contact, Deal

TABLES = {
    Account: ("firms", "name text, website text, employees integer, owner text"),
    Contact: ("people", "account_id text, name text, title text, email text, phone text"),
    Deal: (
        "sales",
        "account_id text, name text, stage text, status text, amount numeric, currency text, close_date date, "
        "next_step text, lost_reason text, owner text",
    ),
    Activity: (
        "touches",
        "account_id text, kind text, subject text, body text, date timestamp, done boolean, contact_id text",
    ),
}
QUERIES = {
    "accounts": "SELECT * FROM firms WHERE name NOT LIKE '%:closed%' -- at 12:30",
    "contacts": "SELECT * FROM people;",
    "deals": "WITH every AS (SELECT * FROM sales) SELECT * FROM every",
    "activities": "SELECT * FROM touches",
}


class CrmDatabase:
    def __init__(self, crm, url):
        self.crm, self.values = crm, {"url": url}
        self.engine = create_engine(url)
        for table, columns in TABLES.values():
            self.run(f"CREATE TABLE {table} (id text PRIMARY KEY, updated_at timestamp, {columns})")
        self.write()
        crm.changed = self.write

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.engine.dispose()

    def run(self, statement, values=None):
        with self.engine.begin() as connection:
            result = connection.execute(text(statement), values)
            return result.all() if result.returns_rows else None

    def write(self):
        for kind, (table, columns) in TABLES.items():
            names = ["id", *(column.split()[0] for column in columns.split(", "))]
            rows = [
                {name: cell(row.record, name) for name in names} | {"at": f"{row.modified:%Y-%m-%d %H:%M}"}
                for row in self.crm.of(kind)
                if not row.deleted
            ]
            self.run(f"DELETE FROM {table}")
            if rows:
                self.run(
                    f"INSERT INTO {table} (updated_at, {', '.join(names)}) VALUES (:at, :{', :'.join(names)})", rows
                )

    def go_down(self):
        self.run("ALTER TABLE people RENAME TO moved")


def cell(record, name):
    value = getattr(record, name)
    if name == "date" and record.time:
        return f"{value} {record.time}"
    return value if value is None or isinstance(value, int) else str(value)
