"""Shorthand that the CRM tests share."""

import datetime as dt
from pathlib import Path

from briefing.crm.batches import open_batch
from briefing.crm.history import account_history
from briefing.crm.lookup import match_account
from briefing.text.names import parse_attendee
from briefing.users import LOCAL_USER, User

EXPORTS = Path(__file__).with_name("exports")
REP = User("rep", "Leo Marsh", "rep")
TODAY = dt.date(2027, 1, 11)


def days(offset):
    return TODAY + dt.timedelta(days=offset)


def store(workspace, *records, source="file"):
    with open_batch(workspace, LOCAL_USER, source, "test") as batch:
        batch.add(records)
    return batch


def match(workspace, company, *attendees, user=REP, **options):
    return match_account(workspace, user, company, attendees=[parse_attendee(typed) for typed in attendees], **options)


def history(workspace, company, *attendees, **options):
    account = match(workspace, company, **options).account
    return account_history(workspace, REP, account, [parse_attendee(typed) for typed in attendees], TODAY)


def deal_names(workspace, company, **options):
    return sorted(deal.name for deal in history(workspace, company, **options).deals)


def lines(facts):
    return [f"{fact.label}: {fact.text}" for fact in facts]
