import pytest
from hypothesis import given
from hypothesis import strategies as st

from briefing.text.companies import Company, company_key
from tests.written import CORVANE, HOME, page


def named(company, text, *context, url="https://paper.example/a"):
    return [text[start:end] for start, end in company.mentions(text, page(url, *context, text))]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (" CORVANE Valves, Inc. ", "corvane valves"),
        ("Brösel & Söhne GmbH & Co. KG", "Brosel und Sohne"),
        ("Tarvo S.A. de C.V.", "Tarvo"),
        ("The Orly's Company", "Orlys"),
        ("株式会社ミナト", "ミナト"),
        ("Norvik A/S", "Norvik"),
    ],
)
def test_spellings_of_one_name_share_a_key(one, other):
    assert company_key(one) == company_key(other)


@pytest.mark.parametrize("name", ["The Limited", "AG", "Company", "And"])
def test_a_name_made_of_small_words_keeps_a_key(name):
    assert company_key(name)


@pytest.mark.parametrize(
    ("name", "text", "found"),
    [
        ("Corvane Valves Inc.", "CORVANE VALVES’ plant and CorvaneValves", ["CORVANE VALVES", "CorvaneValves"]),
        ("Müller & Roth", "Mueller and Roth said so.", ["Mueller and Roth"]),
        ("Tarvo Group", "Die Tarvo SE wächst.", ["Tarvo"]),
        ("Tarvo", "Tarvo CEO Ann Vale met Tarvo Germany.", ["Tarvo", "Tarvo"]),
        ("Tarvo", "Tarvo Appoints Ann Vale", ["Tarvo"]),
        ("Tarvo", "Tarvo Dental and First Tarvo and Tarvo Quarry Ltd merged.", []),
        ("Tarvo", "Write to ann@tarvo.example about Tarvonia.", []),
        ("Target", "The target was missed.", []),
        ("finora", "finora lends to shops.", ["finora"]),
        ("Corvane Valves", "The Corvane Valves Foundation gave $5.", []),
        ("Corvane Valves", "They left Corvane. Valves are dear.", []),
        ("ミナト", "株式会社ミナトは、ミナトリアとミナト銀行と違う。", ["ミナト"]),
        ("Kestrel Air", "Kestrel Air Lines Ltd flies.", []),
    ],
)
def test_the_name_is_found_but_not_inside_another(name, text, found):
    company = Company(name)
    assert [text[start:end] for start, end in company.mentions(text)] == found


def test_a_short_form_counts_once_the_page_gives_the_full_name():
    assert named(CORVANE, "Corvane’s orders rose.", "Corvane Valves has had a good year.") == ["Corvane"]
    assert named(CORVANE, "Corvane’s orders rose.") == []
    assert named(CORVANE, "Corvane’s orders rose.", url=HOME) == ["Corvane"]


def test_a_short_form_is_void_where_a_namesake_shares_the_page():
    context = ("Corvane Valves is hiring.", "Corvane Dental Group reported a breach.")
    assert named(CORVANE, "Patients were told, Corvane said.", *context) == []


def test_a_short_form_is_not_a_person_a_place_or_a_plain_word():
    assert named(CORVANE, "It was begun by Ida Corvane.", "Corvane Valves is old.") == []
    assert named(Company("Harz Tourismus"), "Der Harz ist schön.", "Harz Tourismus wirbt im Harz.") == []
    assert named(Company("Timber Craft Guild"), "Timber is dear.", "Timber Craft Guild buys timber today.") == []


def test_initials_count_where_the_page_establishes_them():
    authority = Company("Northern Canal and River Authority")
    assert named(authority, "The NCRA agreed.", "The Northern Canal and River Authority met.") == ["NCRA"]
    assert named(authority, "The NCRA agreed.") == []
    long = "Northern Canal Authority"
    assert named(Company("NCA"), f"{long} staff agreed.", f"The {long} (NCA) met.") == [long]


def test_a_company_owns_its_subdomains_only():
    assert CORVANE.owns("https://news.corvanevalves.example/x")
    assert not CORVANE.owns("https://notcorvanevalves.example/")
    assert not CORVANE.owns("https://corvanevalves.example.evil.example/")


@given(st.text(max_size=12), st.lists(st.sampled_from(["Corvane", "Valves", "İß", "(", "&", ".", "株", "é"])))
def test_spans_are_in_order_and_inside_the_text(name, parts):
    text = " ".join([*parts, name])
    for company in (CORVANE, Company(name)):
        edges = [edge for span in company.mentions(text, page(HOME, "Corvane Valves makes valves.")) for edge in span]
        assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
