import pytest

from briefing.research.asks import find_asks


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("agree the renewal", []),
        ("Discuss sales and marketing. Close by March.", []),
        ("Agree the renewal. Do they use SAP?", ["Do they use SAP?"]),
        (
            "Intro call, find out who runs IT and whether they are hiring",
            ["Find out who runs IT", "Whether they are hiring"],
        ),
        ("- competitors?\n- any layoffs", ["Competitors?", "Any layoffs"]),
        ("their email addresses and LinkedIn profiles", [("email", "linkedin")]),
        ("What is their email marketing strategy?", ["What is their email marketing strategy?"]),
    ],
)
def test_asks_are_told_from_goals(goal, expected):
    assert [ask.details or ask.text for ask in find_asks(goal)] == expected
