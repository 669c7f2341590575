"""The model reads titles, and code confirms them."""

import datetime as dt

import pytest

from tests.world import SITE, fill_crm, log


def reader(*lines, same_job="Same"):
    """Each line is given with a phrase of the passage that it cites, where a request has that."""

    def mind(asked):
        if 'Reply "Same"' in asked.text:
            return same_job
        if "Name | state" not in asked.text:
            return "None"
        return "\n".join(f"- {line} {asked.cite(phrase)}" for line, phrase in lines if phrase in asked.text) or "None"

    return mind


@pytest.fixture
def polish(world):
    html = "<p>W Ostrava Kilns od maja za zakupy odpowiada Ewa Sadowska jako kierowniczka zaopatrzenia.</p>"
    world.internet.page(f"{SITE}/pl", "Ostrava Kilns Polska", html)
    return world


def test_a_title_is_read_in_any_language(polish):
    assert polish.brief("Ewa Sadowska").attendees[0].title is None
    polish.use_model(reader(("Ewa Sadowska | mentioned | kierowniczka zaopatrzenia |", "zakupy")), judge=True)
    [ewa] = polish.brief("Ewa Sadowska").attendees
    assert (ewa.status, ewa.title, ewa.pages) == ("confirmed", "kierowniczka zaopatrzenia", [f"{SITE}/pl"])


@pytest.mark.parametrize(
    ("line", "judge"),
    [
        (("Ewa Sadowska | listed | Head of Purchasing |", "zakupy"), True),
        (("Ewa Sadowska | listed | Chief Financial Officer |", "Chief Financial"), True),
        (("Ewa Sadowska | mentioned | kierowniczka zaopatrzenia |", "zakupy"), lambda line, passages: False),
        (("Ewa Sadowska | mentioned | kierowniczka zaopatrzenia |", "zakupy"), None),
    ],
    ids=["not the source's words", "another's passage", "refused by the second look", "no second look"],
)
def test_a_title_that_cannot_be_confirmed_is_not_given(polish, line, judge):
    polish.use_model(reader(line), judge=judge)
    assert polish.brief("Ewa Sadowska", "Ann Lee").attendees[0].title is None


def test_a_farewell_email_makes_a_leaver_and_stays_out_of_the_public_facts(world):
    fill_crm(world.workspace)
    log(world.workspace, "Friday was my last day. I start at Corby Brick soon.\nAnn", days_ago=6, kind="email")
    world.use_model(reader(("Ann Lee | left | | Corby Brick", "my last day")), judge=True)
    briefing = world.brief("Ann Lee")
    assert (briefing.attendees[0].status, briefing.attendees[0].title) == ("left", None)
    assert briefing.alerts == ["Ann Lee has left Ostrava Kilns for Corby Brick; the CRM still lists this contact."]
    assert "Corby" not in world.public_facts()


@pytest.mark.parametrize(("answer", "alerts"), [("Same", 0), ("Different", 1)])
def test_a_title_that_was_only_reworded_raises_no_alert(world, answer, alerts):
    fill_crm(world.workspace)
    world.internet.sites[
        "ostravakilns.example/team"
    ].reply.body = "<h1>Our team</h1><h3>Ann Lee</h3><p>Finanzchefin</p>"
    world.use_model(reader(("Ann Lee | listed | Finanzchefin |", "Finanzchefin"), same_job=answer), judge=True)
    briefing = world.brief("Ann Lee")
    assert (briefing.attendees[0].title, len(briefing.alerts)) == ("Finanzchefin", alerts)


def test_a_namesake_is_ruled_out_and_gives_the_card_nothing(world):
    day, text = world.workspace.today() - dt.timedelta(days=9), "Ann Lee, a potter, praised her Ostrava Kilns oven."
    world.internet.page("https://pots.example/lee", "Ann Lee on Ostrava Kilns", f"<p>{text}</p>", day)
    read = reader(("Ann Lee | other | |", "a potter"))

    def mind(asked):
        on_card = asked.part == "Who you are meeting"
        return f"- Ann Lee: Is a potter in her own right. {asked.cite('a potter')}" if on_card else read(asked)

    world.use_model(mind, judge=True)
    briefing = world.brief("Ann Lee")
    assert [source.url for source in briefing.attendees[0].ruled_out] == ["https://pots.example/lee"]
    assert not any("own right" in bullet.text for section in briefing.sections for bullet in section.bullets)
