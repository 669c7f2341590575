import pytest
from hypothesis import given
from hypothesis import strategies as st

from briefing.research.asks import find_asks


@pytest.mark.parametrize(
    ("goal", "expected"),
    [
        ("agree the renewal", []),
        ("Discuss sales and marketing. Close by March.", []),
        ("Agree the renewal. Do they use SAP?", ["use SAP"]),
        ("Intro call, find out who runs IT and whether they are hiring", ["runs IT", "hiring"]),
        ("- competitors?\n- any layoffs", ["competitors", "layoffs"]),
        ("their email addresses and LinkedIn profiles", [("email", "linkedin")]),
        ("What is their email marketing strategy?", ["email marketing strategy"]),
    ],
)
def test_asks_are_told_from_goals(goal, expected):
    assert [ask.details or ask.keywords for ask in find_asks(goal)] == expected


@given(
    st.text(max_size=2000)
    | st.lists(st.sampled_from(["what ", "x" * 50, "? ", ", and ", "site:a.b ", '"'])).map("".join)
)
def test_an_ask_never_makes_a_long_query_or_an_operator(goal):
    for ask in find_asks(goal):
        assert len(ask.keywords) < 200
        assert not {":", '"', "\n"} & set(ask.keywords)
