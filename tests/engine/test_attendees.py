"""From a typed or pasted list to one card for each person, and the time that a briefing gives."""

import pytest

from briefing.calendar.prefs import note_browser_zone, save_prefs
from briefing.crm.batches import open_batch
from briefing.meeting import checked_meeting, typed_attendees
from briefing.text.names import parse_attendee
from briefing.users import LOCAL_USER
from tests.world import fill_crm, shown
from tools.crm.records import Contact


def read(pasted):
    return list(checked_meeting("Acme", typed_attendees(pasted)).attendees)


@pytest.mark.parametrize(
    "pasted",
    [
        "Required: Lee, Ann <a@acme.example>\nOptional Attendees: Ek, Bo",
        "Required Attendees:\tAnn Lee; Optional:Bo Ek",
        "When: 10:00 Required: Ann Lee Optional: Bo Ek; Resources: Room 4",
        "Subject: Renewal; terms\nWhen: Tuesday, 12 January 10:00\nOrganizer: Ann Lee\nTo: Bo Ek\nResources: Room 4",
        "Name\tAttendance\tResponse\r\nLee, Ann\tMeeting Organizer\tNone\r\nBo Ek\tRequired Attendee\tAccepted\r\n",
        "Ann Lee\tOptional Attendee\tTentative\nBo Ek\tRequired\tDidn’t respond\nCy Doe\tRequired Attendee\tDeclined",
        "Ann Lee    Required Attendee    Accepted\nBo Ek\nRoom 4    Resource (Room or Equipment)    Accepted",
        'Name,Attendance,Response\n"Lee, Ann",Required Attendee,Accepted\nBo Ek,Optional Attendee,None',
        "Accepted: 1\nAnn Lee\nRequired\nNo response (1)\nBo Ek\nOptional",
        "Name\tTeilnahme\tAntwort\nAnn Lee\tErforderlicher Teilnehmer\tZugesagt\nErforderlich: Bo Ek",
        "Name\tTitle\tEmail\nAnn Lee\tCFO\tx1@acme.example\nBo Ek\t\tx2@acme.example",
    ],
)
def test_what_outlook_puts_around_the_names_is_nobody(pasted):
    assert [parse_attendee(typed).name for typed in read(pasted)] == ["Ann Lee", "Bo Ek"]


def test_names_that_hold_an_invites_words_and_names_in_one_row_are_kept():
    assert read("To, Minh") == ["To, Minh"]
    assert read("Minh To\tNone Smith\tAnn Lee (Title Officer)") == ["Minh To", "None Smith", "Ann Lee (Title Officer)"]


@pytest.mark.parametrize(
    ("pasted", "people"),
    [
        ("Ann Lee; Lee, Ann; ann.lee@acme.example", ["Ann Lee <ann.lee@acme.example>"]),
        ("alee@acme.example; Bo Ek; A. Lee (CFO); ANN LEE", ["Ann Lee (CFO) <alee@acme.example>", "Bo Ek"]),
        ("x1@acme.example; Ann; Ann Lee <x1@acme.example>", ["Ann Lee <x1@acme.example>"]),
        ("annlee@acme.example; A. Lee; Ann Lee", ["Ann Lee <annlee@acme.example>"]),
    ],
)
def test_one_person_typed_several_ways_is_one_attendee_with_all_that_was_typed(pasted, people):
    assert read(pasted) == people


@pytest.mark.parametrize(
    "people",
    [
        ["A. Lee", "Ann Lee", "Adam Lee"],
        ["Ann Lee <ann@acme.example>", "Ann Lee <ann@apex.example>"],
        ["Ann Lee <info@acme.example>", "Bo Ek <info@acme.example>"],
        ["Dan Lee", "Dana Lee"],
    ],
)
def test_those_who_may_be_different_people_stay_apart(people):
    assert read("\n".join(people)) == people


def test_the_organizer_of_a_meeting_does_not_hold_that_title():
    assert read("Ann Lee (Organizer); Bo Ek (CFO)") == ["Ann Lee", "Bo Ek (CFO)"]


def test_a_stray_full_stop_before_a_name_breaks_nothing():
    assert read(". Lee; Bo") == [". Lee", "Bo"]


def test_the_limit_counts_people_and_not_spellings():
    names = [f"Ann {letter}{letter.lower()}ton" for letter in "ABCDEFGHIJKLMNOPQRST"]
    assert len(checked_meeting("Acme", [*names, *map(str.upper, names)]).attendees) == 20


def test_an_address_that_only_the_crm_ties_to_a_name_gets_no_card_of_its_own(world):
    fill_crm(world.workspace)
    with open_batch(world.workspace, LOCAL_USER, "file", "more") as batch:
        batch.add([Contact(account_id="a1", name="Uma Feld", title="Buyer", email="u77@ostravakilns.example")])
    briefing = world.brief("u77@ostravakilns.example", "Ann Lee", "Uma Feld")
    assert [person.name for person in briefing.attendees] == ["Uma Feld", "Ann Lee"]


def test_exports_give_the_reps_own_time_and_name_its_zone(world):
    assert "prepared 11 Jan 2027, 17:02 UTC\n" in shown(world.brief())
    note_browser_zone(world.workspace, LOCAL_USER, "Asia/Tokyo")
    assert "prepared 12 Jan 2027, 02:02 UTC+09:00" in shown(world.brief())
    assert "prepared 12 Jan 2027, 02:02 UTC+09:00" in world.public_facts()
    save_prefs(world.workspace, LOCAL_USER, zone="America/St_Johns")
    assert "prepared 11 Jan 2027, 13:32 UTC-03:30" in shown(world.brief())
