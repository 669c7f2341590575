"""A database as a CRM: the admin's queries, and why they cannot write."""

from contextlib import closing

import pytest
from sqlalchemy import make_url

from briefing.errors import BadInput
from tests.fakes.connected import on
from tests.fakes.crm_database import QUERIES
from tools.crm.services.read_only import checked_query, shown_url
from tools.crm.services.sql import SqlDatabase
from tools.errors import Refused

pytest_plugins = ["tests.fakes.connected"]

both = on("postgresql", "sqlite")


@both
def test_a_query_that_writes_is_refused_and_changes_nothing(unconnected):
    for query in (
        "DELETE FROM firms RETURNING id, name",
        "WITH gone AS (DELETE FROM firms RETURNING id, name) SELECT * FROM gone",
        "SELECT id, name FROM firms; DELETE FROM firms",
        "SELECT id, name FROM firms) q; COMMIT; DELETE FROM firms; COMMIT; SELECT * FROM (SELECT id, name FROM firms",
        "SELECT id, name INTO copied FROM firms",
    ):
        with pytest.raises(BadInput, match="accounts query"):
            unconnected.save(queries={"accounts": query})
    assert unconnected.fake.run("SELECT count(*) FROM firms") == [(8,)]


@on("postgresql")
@pytest.mark.parametrize("call", ["wipe()", "nextval('counter')", "set_config('transaction_read_only', 'off', true)"])
def test_a_function_cannot_write_either_even_for_a_superuser(unconnected, call):
    unconnected.fake.run("CREATE SEQUENCE counter")
    unconnected.fake.run("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM firms RETURNING 1'")
    with pytest.raises(BadInput, match=r"read-only transaction|read-write mode"):
        unconnected.save(queries={"accounts": f"SELECT id, {call} AS name FROM firms"})
    assert unconnected.fake.run("SELECT count(*), nextval('counter') FROM firms") == [(8, 1)]


def test_without_a_read_only_transaction_words_that_write_are_refused():
    url = make_url("mssql://reader@db.example/crm")
    assert checked_query("deals", "SELECT last_update AS updated_at, 'call' FROM created_deals;", url)
    with pytest.raises(Refused, match="“DELETE”"):
        checked_query("deals", "SELECT 1 a) q DELETE FROM deals COMMIT SELECT * FROM (SELECT 1 a", url)


@both
def test_whole_number_ids_and_upper_case_columns_work(unconnected):
    unconnected.save(
        queries={
            "accounts": "SELECT CAST(id AS integer) AS ID, name AS Name FROM firms",
            "contacts": "SELECT CAST(id AS integer) AS id, CAST(account_id AS integer) AS account_id, name FROM people",
        }
    )
    unconnected.sync()
    unconnected.crm.delete(unconnected.crm.named("Ivo Marsh"))
    assert unconnected.refresh() is None
    assert len(unconnected.stored("contact")) == 3


@both
def test_a_missing_column_or_table_is_named(unconnected):
    with pytest.raises(BadInput, match="deals query gives no column named account_id or status"):
        unconnected.save(queries=QUERIES | {"deals": "SELECT id, name FROM sales"})
    with pytest.raises(BadInput, match=r"contacts query failed: .*persons"):
        unconnected.save(queries=QUERIES | {"contacts": "SELECT * FROM persons"})


@on("sqlite")
def test_values_that_cannot_be_read_are_reported_and_never_guessed(unconnected):
    renewal, pilot = unconnected.crm.named("Renewal"), unconnected.crm.named("Pilot")
    unconnected.crm.edit(renewal, close_date="01/02/2027")
    unconnected.crm.edit(pilot, status="Closed")
    unconnected.save(queries=QUERIES | {"accounts": "SELECT *, 1 AS colour FROM firms"})
    unconnected.sync()
    warnings = "\n".join(unconnected.connection.warnings)
    assert "not used: colour" in warnings
    assert f"“01/02/2027”, not a date such as 2027-01-31, as the close_date (first at id {renewal.id})" in warnings
    assert "not open, won or lost, which are left out" in warnings
    assert [ours and ours.close_date for ours, _ in unconnected.differences()] == [None, None]


@on("postgresql")
def test_a_listing_can_be_dropped_part_of_the_way_through(unconnected):
    with closing(SqlDatabase(unconnected.fake.values["url"], QUERIES)) as database:
        records = database.records(None)
        assert next(records).name == "Tannery 0"
    records.close()


@on("sqlite")
def test_a_mistyped_path_creates_no_file(unconnected, tmp_path):
    with pytest.raises(BadInput, match="could not be opened"):
        unconnected.save({"url": f"sqlite:///{tmp_path}/typo.db"})
    assert not (tmp_path / "typo.db").exists()


@on("postgresql")
def test_the_password_shows_nowhere(unconnected):
    url = unconnected.fake.values["url"].replace("+psycopg", "").replace("postgres@", "postgres:hunter2@")
    for wrong in (
        f"{url}_missing",
        url.replace("hunter2", "x@hunter2"),
        url.replace("postgresql", "nosuch"),
        "hunter2",
    ):
        with pytest.raises(BadInput) as refusal:
            unconnected.save({"url": wrong})
        assert "hunter2" not in str(refusal.value)
    unconnected.save({"url": url})
    assert "hunter2" not in repr(unconnected.connection)


def test_an_address_is_shown_without_its_options():
    assert shown_url("mssql+pyodbc://reader:a@db.example:1433/crm?PWD=b") == "mssql://reader@db.example:1433/crm"


@both
def test_a_query_that_is_empty_for_one_sync_loses_nothing(connected):
    connected.fake.run("DELETE FROM touches")
    connected.sync()
    assert (len(connected.stored("activity")), "listed no activities" in connected.connection.warnings[0]) == (5, True)
    connected.fake.write()
    connected.sync()
    assert (connected.differences(), connected.connection.warnings) == ([], [])


@on("sqlite")
@pytest.mark.parametrize(("which", "syncs", "told"), [("", 2, "5 deletions"), ("WHERE kind = 'call'", 1, "1 deletion")])
def test_rows_that_come_back_with_their_old_times_are_read_again(connected, which, syncs, told):
    connected.fake.run(f"DELETE FROM touches {which}")
    for _ in range(syncs):
        connected.sync()
    assert connected.connection.progress == told
    connected.fake.write()
    connected.sync()
    assert connected.differences() == []


@on("sqlite")
def test_a_row_that_can_never_be_stored_does_not_make_each_sync_read_everything(connected):
    connected.fake.run("INSERT INTO sales (id, name, status, updated_at) VALUES ('9', 'Odd', 'maybe', '2020-01-01')")
    connected.sync()
    connected.sync()
    assert connected.connection.progress == ""
