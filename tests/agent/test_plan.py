"""The plan for the call that code drafts."""

import datetime as dt

import pytest

from briefing.agent.findings import Evidence
from briefing.agent.plan import draft_plan
from briefing.documents import Fact, Passage
from briefing.text.companies import Company

STORY = "Ossery will spend $4 million on a new kiln in Graz to cut downtime."


def fact(text, title=""):
    return Fact(text, (Passage(text, "https://ossery.example/", title),))


def plan(offer="", **found):
    return [line.text for line in draft_plan(Evidence(Company("Ossery"), dt.date(2027, 1, 11), **found), offer)]


@pytest.mark.parametrize(
    ("title", "named"),
    [
        ("Ossery to spend $4 million on kiln | Clay Times", "Ossery to spend $4 million on kiln"),
        ("Ossery to spend $9 million on a new kiln in Graz", STORY[:-1]),
        ("News | Ossery", STORY[:-1]),
    ],
)
def test_a_story_is_named_by_its_headline_only_if_that_says_the_same(title, named):
    assert f"“{named}”" in plan(news=[fact(STORY, title)])[0]


@pytest.mark.parametrize(
    ("text", "is_aim"),
    [
        ("Ossery aims to halve its waste by 2030.", True),
        ("Ossery has no plans to halve its waste by 2030.", False),
        ("Ossery serves any firm that aims to halve its waste by 2030.", False),
    ],
)
def test_only_the_companys_own_aim_is_asked_about(text, is_aim):
    assert ("their aim to “halve its waste by 2030”" in plan(profile=[fact(text)])[0]) == is_aim


def test_what_we_sell_is_tied_to_a_story_only_if_they_have_something_in_common():
    tied = plan("We sell payroll software. Our sensors prevent downtime.", news=[fact(STORY)])
    assert tied[1] == f"Tie what we sell (“Our sensors prevent downtime”) to “{STORY[:-1]}”."
    assert plan("We sell payroll software.", news=[fact(STORY)]) == plan(news=[fact(STORY)])
