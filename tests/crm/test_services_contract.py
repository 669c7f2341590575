"""What every service must do, whatever its wire looks like."""

import datetime as dt
from decimal import Decimal

import pytest

from briefing.crm import sync
from briefing.crm.connections import check_connection, list_connections
from briefing.errors import BadInput
from briefing.users import LOCAL_USER
from tests.fakes.connected import FAKES, on
from tests.fakes.crm import AWKWARD_NAME
from tests.fakes.server import Reply
from tools.crm.records import Account, Activity, Contact, Deal

pytest_plugins = ["tests.fakes.connected"]

every_service = on(*FAKES, "postgresql", "sqlite")
over_http = on(*FAKES)


def change_the_firm(world):
    crm, ours = world.crm, {"account_id": world.firm.id}
    crm.edit(crm.named("Renewal"), amount=Decimal(120_000), stage="Closed Won", status="won")
    crm.edit(crm.named("Nóra O'Brien"), title="Head of Buying")
    crm.add(Contact(name="Bea Quill", **ours), Activity(body="Signed", date=dt.date(2027, 1, 11), **ours))
    crm.delete(crm.named("Ivo Marsh"))
    crm.delete(crm.named("Pilot"))


@every_service
def test_a_first_sync_copies_every_record_and_an_awkward_name_is_found(connected):
    assert connected.differences() == []
    assert connected.account.name == AWKWARD_NAME
    assert (connected.connection.error, connected.connection.warnings) == ("", [])
    assert check_connection(connected.workspace, LOCAL_USER, connected.id) == []


@every_service
def test_a_later_sync_reads_only_changes_and_notices_deletions(connected):
    change_the_firm(connected)
    connected.crm.add(Account(name="Newcomer"))
    connected.crm.delete(connected.crm.named("Tannery 3"))
    connected.sync()
    assert connected.differences() == []
    assert connected.connection.progress == "1 account, 2 contacts, 1 deal, 1 activity, 3 deletions"


@on("salesforce")
def test_the_daily_sync_notices_a_record_that_left_no_trace(connected):
    del connected.crm.rows[connected.crm.named("Hides 2").id]
    connected.crm.changed()
    connected.sync(hours=24)
    assert connected.differences() == []


@every_service
def test_a_briefing_gets_its_account_fresh_and_leaves_the_others(connected):
    change_the_firm(connected)
    connected.crm.delete(connected.crm.named("Site visit"))
    connected.crm.edit(connected.crm.named("Hides 1"), name="Leather")
    assert connected.refresh() is None
    assert [(ours.name, theirs.name) for ours, theirs in connected.differences()] == [("Hides 1", "Leather")]


@on("salesforce", "hubspot", "sqlite")
def test_a_long_history_keeps_its_older_activities(connected):
    days = (dt.date(2026, 12, 1) - dt.timedelta(days=number // 4) for number in range(1005))
    count = 1005 if connected.service == "sql" else 205
    notes = [Activity(body="Hello", date=next(days), account_id=connected.firm.id) for _ in range(count)]
    connected.crm.add(*notes)
    connected.sync()
    connected.crm.delete(notes[0])
    assert connected.refresh() is None
    assert connected.differences() == []


@every_service
def test_when_the_service_is_down_the_stored_history_stays_and_gets_its_date(connected):
    connected.fake.go_down()
    connected.sync(hours=48)
    notice = connected.refresh()
    assert notice.startswith(f"{connected.connection.name} could not be read")
    assert "as stored on 11 January 2027" in notice
    assert "HTTP 503" in notice or "contacts query failed" in notice
    assert connected.connection.error in notice
    assert connected.differences() == []


@every_service
def test_an_account_that_is_not_there_is_reported_whatever_its_id_holds(connected):
    account = connected.account
    connected.crm.delete(connected.firm)
    assert "deleted there" in connected.refresh()
    account.external_ids[connected.id] = "1' OR Name != '\\"
    assert "deleted there" in sync.refresh_account(connected.workspace, LOCAL_USER, account)


@over_http
def test_a_wrong_key_is_named_and_not_saved(unconnected):
    wrong = dict.fromkeys(unconnected.fake.values, "not-the-key")
    with pytest.raises(BadInput, match="key") as refusal:
        unconnected.save(wrong)
    assert "not-the-key" not in str(refusal.value)
    assert len(unconnected.fake.requests) == 1
    assert list_connections(unconnected.workspace, LOCAL_USER) == []


@over_http
def test_throttling_is_waited_out(unconnected):
    unconnected.save()
    fake = unconnected.fake
    fake.trouble = lambda request: fake.throttled if len(fake.requests) % 7 == 0 else None
    unconnected.sync()
    assert unconnected.differences() == []
    assert unconnected.waits


@on("merge")
def test_retry_after_is_obeyed_by_a_sync_and_not_waited_for_by_a_briefing(connected):
    connected.fake.fail_next(1, Reply({}, 429, {"Retry-After": 42}))
    connected.sync()
    assert (connected.waits, connected.connection.error) == ([42], "")
    connected.fake.fail_next(1, Reply({}, 429, {"Retry-After": 42}))
    assert "limiting our requests" in connected.refresh()
    assert connected.waits == [42]


@on("salesforce", "hubspot")
def test_a_spent_daily_allowance_is_not_retried(connected):
    connected.fake.trouble = lambda request: connected.fake.used_up
    connected.fake.requests.clear()
    connected.sync()
    assert "used up" in connected.connection.error
    assert len(connected.fake.requests) == 1


@pytest.mark.parametrize(
    ("unconnected", "reply"),
    [
        *((service, Reply({})) for service in FAKES),
        ("salesforce", Reply("<h1>Sign in to the proxy</h1>")),
        ("hubspot", Reply("", 302)),
        ("merge", Reply("", 500)),
    ],
    indirect=["unconnected"],
)
def test_a_listing_that_breaks_off_changes_nothing(connected, reply):
    def about_deals(request):
        return any(word in request.url for word in ("Opportunity", "deals/search", "opportunities"))

    connected.crm.edit(connected.firm, name="Renamed")
    connected.fake.fail_next(99, reply, about_deals)
    connected.sync(hours=24)
    assert connected.connection.name in connected.connection.error
    assert [ours.name for ours, _ in connected.differences()] == [AWKWARD_NAME]
    connected.fake.fail_next(0, reply)
    connected.sync()
    assert (connected.differences(), connected.connection.error) == ([], "")


@on("hubspot")
def test_a_service_that_hangs_does_not_hold_up_the_briefing(connected, monkeypatch):
    monkeypatch.setattr(sync, "REFRESH_SECONDS", 0.2)
    connected.fake.trouble = lambda request: connected.fake.pause(60)
    assert "did not answer in time" in connected.refresh()


@on("salesforce", "hubspot", "merge")
def test_activities_that_may_not_be_read_are_a_gap_and_arrive_once_allowed(unconnected):
    unconnected.fake.hidden = {"Task", "tasks"}
    unconnected.save()
    unconnected.sync()
    assert "task" in unconnected.connection.warnings[0].lower()
    assert "may be incomplete" in unconnected.refresh()
    unconnected.fake.hidden = set()
    unconnected.sync()
    unconnected.sync(hours=0)
    assert (unconnected.differences(), unconnected.connection.warnings) == ([], [])


@on("merge")
def test_an_amount_has_no_currency_until_the_admin_names_one(connected):
    connected.crm.add(Deal(name="Vague", account_id=connected.firm.id, stage="Proposal", amount=Decimal(5)))
    connected.sync()
    assert {deal.currency for deal in connected.stored("deal") if deal.amount} == {"", "EUR"}
    connected.save({}, currency="gbp")
    connected.sync(hours=0)
    assert {deal.currency for deal in connected.stored("deal") if deal.amount} == {"GBP", "EUR"}
