"""The company is found however its name is typed and wherever its site has gone."""

import pytest

from briefing.crm.batches import open_batch
from briefing.meeting import checked_meeting
from briefing.research.target import resolve, settle
from briefing.text.markup import plain
from briefing.users import LOCAL_USER
from tests.world import COMPANY, shown
from tests.written import page
from tools.crm.records import Account, Contact


def add_to_crm(world, *records):
    with open_batch(world.workspace, LOCAL_USER, "file", "records") as batch:
        batch.add(list(records))


def test_a_slip_in_the_name_is_offered_as_a_choice(world):
    briefing = world.brief(company="Ostrava Kilsn")
    assert (briefing.status, [choice.name for choice in briefing.choices]) == ("ambiguous", [COMPANY])


def test_a_name_that_merely_begins_alike_is_not_offered(world):
    assert world.brief(company="Ostrava Mills Supply").status == "insufficient"


def test_an_address_typed_as_the_name_gives_way_to_what_the_site_calls_itself(world):
    briefing = world.brief(company="ostravakilns.example")
    assert briefing.company == COMPANY
    assert "$12 million" in shown(briefing)


@pytest.mark.parametrize("in_crm", [False, True])
def test_a_name_that_looks_like_an_address_need_not_be_one(world, in_crm):
    world.internet.page("https://ninefold.example/", "9Fold.io", "<p>9Fold.io sells payroll software to inns.</p>")
    if in_crm:
        add_to_crm(world, Account(id="a1", name="9Fold.io", website="ninefold.example"))
    briefing = world.brief(company="9Fold.io")
    assert (briefing.domain, bool(briefing.account_id)) == ("ninefold.example", in_crm)
    assert "sells payroll software" in shown(briefing)


@pytest.mark.parametrize(("name", "aliases"), [("9Fold.io", ("9Fold",)), ("Lodging.com", ())])
def test_only_a_coined_name_counts_without_its_ending(world, name, aliases):
    assert resolve(world.workspace, LOCAL_USER, checked_meeting(name)).aliases == aliases


def test_contacts_addresses_tell_namesakes_apart_when_the_account_has_no_website(world):
    world.internet.page("https://linnet.example/", "Linnet", "<p>Linnet sells travel cover to students abroad.</p>")
    world.internet.page("https://lnt.example/", "Linnet", "<p>Linnet supplies gravel and sand to road builders.</p>")
    add_to_crm(
        world, Account(id="a1", name="Linnet"), Contact(id="c1", name="Al Roe", email="al@lnt.example", account_id="a1")
    )
    assert world.brief(company="Linnet").domain == "lnt.example"


@pytest.mark.parametrize(("name", "ours"), [("Linnet", True), ("Oxbow", False)])
def test_a_site_that_has_moved_is_followed_if_it_still_bears_the_name(world, name, ours):
    target = resolve(world.workspace, LOCAL_USER, checked_meeting("Linnet", domain="old.example"))
    home = page("https://new.example/", f"{name} sells payroll software.", title=name)
    assert settle(target, [], [home], {"old.example": "new.example"}).company.owns(home.url) == ours


def test_a_notice_in_place_of_a_story_is_a_gap_whatever_its_wording(world):
    listed = "An interview on the future of Ostrava Kilns"
    world.internet.page("https://gate.example/a", COMPANY, "<p>Bear with us for a second or two.</p>", indexed=listed)
    assert any("gate.example" in gap for gap in world.brief().gaps)


def test_tags_and_titled_links_of_outside_text_are_left_out():
    text = 'Won <a href="//x.example">a deal</a><img src="//x.example/p"> in [Hull](//x.example "t") for <5 days'
    assert plain(text) == "Won a deal in Hull for <5 days"


def test_an_attendees_nickname_tells_two_companies_apart(world):
    world.internet.page("https://linnetfoods.example/", "Linnet Foods", "<p>Linnet Foods makes pies for shops.</p>")
    world.internet.page("https://linnetmarine.example/", "Linnet Marine", "<p>Robert Roe runs Linnet Marine.</p>")
    assert world.brief("Bob Roe", company="Linnet").company == "Linnet Marine"
