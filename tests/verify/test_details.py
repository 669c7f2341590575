import pytest
from hypothesis import given
from hypothesis import strategies as st

from briefing.verify import objection, suggestion_objection


@pytest.mark.parametrize(
    ("source", "honest", "false"),
    [
        ("$40 million", "$40M", "$40 billion"),
        ("$40 million", "USD 40,000,000", "€40M"),
        ("forty million dollars", "$40m", "$14m"),
        ("40 Mio. Euro", "€40 million", "£40 million"),
        ("$212.4 million", "$212M", "$200M"),
        ("$40-50 million", "$40 million to $50 million", "$60 million"),
        ("two hundred and fifty", "250", "200"),
        ("1,240", "over 1,000", "over 2,000"),
        ("1,240", "about 1,200", "1,200"),
        ("980", "nearly 1,000", "over 1,000"),
        ("more than 500", "500+", "under 500"),
        ("14 per cent", "14%", "$14"),
        ("1 450", "1,450", "450"),
    ],
)
def test_a_number_may_be_respelled_or_honestly_rounded(source, honest, false):
    passages = [f"The order came to {source}."]
    assert objection(f"Order of {honest}.", passages) is None
    assert "is not in the sources" in objection(f"Order of {false}.", passages)


@pytest.mark.parametrize(
    ("source", "honest", "false"),
    [
        ("Die Firma hat 1.200 Mitarbeiter.", "1,200 employees.", "120 employees."),
        ("Die Firma hat zweihundertfünfzig Mitarbeiter.", "250 employees.", "200 employees."),
        ("Les ventes sont de 12,5 millions d'euros.", "Sales of €12.5M.", "Sales of €125M."),
        ("Los ingresos son de 2 mil millones de euros.", "Revenue of €2bn.", "Revenue of €2M."),
        ("売上高は4,000万円です。", "Revenue of ¥40M.", "Revenue of ¥4,000."),
        ("売上高は12億5000万円です。", "Revenue of 1.25 billion yen.", "Revenue of 12 billion yen."),
    ],
)
def test_numbers_are_read_as_their_language_writes_them(source, honest, false):
    assert objection(honest, [source]) is None
    assert objection(false, [source])


@given(st.integers(3000, 10**9))
def test_separators_never_change_a_number(number):
    passages = [f"It shipped {number} valves."]
    assert objection(f"Shipped {number:,} valves.", passages) is None
    assert objection(f"Shipped {number + 1:,} valves.", passages)


@pytest.mark.parametrize(
    "written", ["3 December 2026", "Dec. 3rd, 2026", "2026-12-03", "3.12.2026", "12/3/2026", "2026年12月3日"]
)
def test_a_date_may_be_respelled_or_given_in_part(written):
    passages = [f"The plant opened on {written}."]
    for honest in ("on 3 Dec 2026", "in December 2026", "in Q4 2026", "in 2026", "on Thursday"):
        assert objection(f"Plant opened {honest}.", passages) is None
    for false in ("on 4 December 2026", "in December 2025", "in Q3 2026", "in 2025", "on Friday"):
        assert objection(f"Plant opened {false}.", passages)


def test_last_year_is_counted_from_the_date_of_the_passage():
    passages = ["She joined last year.", "12 May 2026"]
    assert objection("Joined in 2025.", passages) is None
    assert objection("Joined in 2024.", passages)


def test_a_year_is_no_rounded_headcount():
    assert objection("Employs over 2,000 people.", ["In 2026 it employs 900 people."])


def test_a_first_name_is_no_month():
    assert objection("June Chen is the CFO.", ["May Chen, CFO, joined in June."]) == "“June” is not in the sources"


def test_addresses_match_whole():
    passages = ["Write to ann@orla.example, call +44 20 7946 0001 or see https://www.orla.example/team."]
    assert objection("Write to Ann@orla.example, call +44 (20) 7946-0001 or see orla.example/team.", passages) is None
    for false in ("joann@orla.example", "ann@orla.example.org", "https://orla.example/teams", "+44 20 7946 0002"):
        assert objection(f"Write to {false}.", passages) == f"“{false}” is not in the sources"


def test_names_come_from_the_sources():
    passages = ["Ines Maro and Daniel Wren of Orla make valves in Tyler, Texas."]
    assert objection("Orla makes valves in the US (Tyler, TX).", passages) is None
    for false in (
        "Zentara makes valves.",
        "Orla makes valves in Canada.",
        "Ines Wren makes valves.",
        "Ines and Daniela.",
    ):
        assert "is not in the sources" in objection(false, passages)


def test_initials_may_stand_for_a_name():
    passages = ["Chief 2026 Officer.", "It supplies the National Health Service."]
    assert objection("Supplies the NHS.", passages) is None
    assert objection("Supplies the BBC.", passages) == "“BBC” is not in the sources"


def test_a_quotation_is_word_for_word():
    passages = ['"Downtime is by far our biggest cost," she said.']
    assert objection("“Downtime is … our biggest cost,” she said.", passages) is None
    assert "word for word" in objection('"Downtime is our largest cost," she said.', passages)


def test_only_whole_sentences_of_a_passage_support_themselves():
    passage = "Orla will not spend $40 million on a plant, its former CEO said. It has debts."
    assert objection("Orla will not spend $40 million on a plant, its former CEO said.", [passage]) is None
    assert objection("Orla raised $40.", ["Orla raised $40 million."]) == "“$40” is not in the sources"


@pytest.mark.parametrize(
    ("claim", "passage", "holds"),
    [
        ("Orla makes valves for gas utilities.", "Orla makes steel valves for municipal water utilities.", False),
        ("Robert agreed to the savings.", "Sent Robert the savings analysis.", False),
        ("They approved $370,000.", "Our price floor is $370,000.", False),
        ("53% of seats are in use.", "212 of 400 seats are in use.", True),
        ("63% of seats are in use.", "212 of 400 seats are in use.", False),
        ("Inventory was $23.5 billion.", "Inventory was 23,451 million.", True),
    ],
)
def test_a_near_miss_is_told_from_a_figure_that_follows(claim, passage, holds):
    assert (objection(claim, [passage]) is None) == holds


def test_only_a_claim_about_us_may_rest_on_what_we_sell():
    passages, offer = ["Orla loses hours to downtime."], "Our sensors cut downtime by 30%."
    assert objection("Our sensors cut downtime by 30%.", passages, offer) is None
    assert objection("Orla cut downtime by 30%.", passages, offer)


def test_what_cannot_be_checked_is_refused_with_the_cause():
    assert objection("Orla makes valves.", [" "]) == "it cites no source"
    assert objection(" - ", ["Orla makes valves."]) == "it says nothing"
    assert objection("valves " * 400, ["Orla makes valves."]) == "it is longer than 2,000 characters"
    assert objection("Valves.", ["valves " * 8000]) == "its sources are longer than 50,000 characters"


AWKWARD = """Ann Lee CEO chief officer of not from to by over 1,200 3. Mai $ % million one und 十 万 の ß İ ٣ ²
, . ; ? " - · \0 ask their new why acquired joined up a@b.example Q1 2026 2019-21 mil millones"""
PIECES = st.sampled_from(AWKWARD.split())
TEXTS = st.one_of(st.text(), st.builds(str.join, st.sampled_from([" ", ""]), st.lists(PIECES)))


@given(TEXTS, st.lists(TEXTS, max_size=3))
def test_any_text_gets_a_verdict(claim, passages):
    for reason in (objection(claim, passages), suggestion_objection(claim, passages, "We sell sensors.")):
        assert reason is None or reason.strip()


def test_a_temperature_keeps_its_scale_in_any_spelling():
    assert objection("It is 14 degrees Celsius.", ["temperature 14 °C"]) is None
    assert objection("It is 14°C in Leeds.", ["Leeds temp_c: 14"]) is None
    assert objection("It is 14 °F.", ["temperature 14 degrees Celsius"])


def test_a_nickname_stands_for_the_first_name_of_the_same_person():
    assert objection("The CFO is Bill Marlow.", ["William Marlow is the CFO."]) is None
    assert objection("William Marlow is the CFO.", ["Bill Marlow is the CFO."]) is None
    assert objection("The CFO is Dana Marlow.", ["Dan Marlow is the CFO."])


def test_a_new_clause_cannot_ride_on_a_long_faithful_bullet():
    source = "Corvane forges steel valves, brass taps, copper pipes and seals for breweries and dairies in Hull"
    assert objection(f"Based in Hull, {source[:-8]}.", [f"{source}."]) is None
    assert "do not say" in objection(f"{source}, which shortens messy overnight rinsing.", [f"{source}."])
