import pytest
from hypothesis import given
from hypothesis import strategies as st

from briefing.people.mentions import Name
from briefing.text.names import Attendee, fits_mailbox, parse_attendee, same_person, split_attendees


@pytest.mark.parametrize(
    ("typed", "attendee"),
    [
        ("Lee, Ann", Attendee("Ann Lee")),
        ("  ann   lee ", Attendee("Ann Lee")),
        ('"Lee, Ann" <Ann.Lee@acme.example>', Attendee("Ann Lee", "ann.lee@acme.example")),
        ("ann.lee@acme.example", Attendee("Ann Lee", "ann.lee@acme.example")),
        ("info@acme.example", Attendee("info@acme.example", "info@acme.example")),
        ("Dr. Ann Lee (CFO)", Attendee("Ann Lee", title="CFO")),
        ("Ann Lee, PhD, VP, Sales", Attendee("Ann Lee", title="VP, Sales")),
        ("Ann Lee - Head of IT", Attendee("Ann Lee", title="Head of IT")),
        ("van der Berg, Jan", Attendee("Jan van der Berg")),
        ("García López, María", Attendee("María García López")),
        ("Ma, Jack", Attendee("Jack Ma")),
        ("Phil Ng Jr.", Attendee("Phil Ng")),
        ("山田 太郎様", Attendee("山田 太郎")),
    ],
)
def test_a_name_is_read_however_it_is_typed(typed, attendee):
    assert parse_attendee(typed) == attendee


@pytest.mark.parametrize(
    ("pasted", "names"),
    [
        ("Ann Lee, Bo Ek and Cy Doe", ["Ann Lee", "Bo Ek", "Cy Doe"]),
        ("Lee, Ann <a@acme.example>; Ek, Bo <b@acme.example>", ["Ann Lee", "Bo Ek"]),
        ("Lee, Ann, Ek, Bo", ["Ann Lee", "Bo Ek"]),
        ("- Ann Lee, CFO\n- Bo Ek (Head of Sales and Support)\n\n", ["Ann Lee", "Bo Ek"]),
        ("ann.lee@acme.example bo.ek@acme.example", ["Ann Lee", "Bo Ek"]),
        (" , ;", []),
    ],
)
def test_a_pasted_list_is_split_into_people(pasted, names):
    assert [parse_attendee(typed).name for typed in split_attendees(pasted)] == names


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("zoe francois", "Zoë François"),
        ("Jürgen Müller", "Juergen Mueller"),
        ("Bill Okoro", "William T. Okoro"),
        ("A. Lee", "Ann Lee"),
        ("Paul Okoro", "J. Paul Okoro"),
        ("María García", "María García López"),
        ("Jan Berg", "Jan van der Berg"),
        ("Sean OBrien", "Seán O’Brien"),
        ("Xiao-Ming Li", "Xiaoming Li"),
        ("Li Wei", "Wei Li"),
        ("Sergey Volkov", "Сергей Волков"),
        ("山田太郎", "山田 太郎"),
    ],
)
def test_spellings_of_one_name_match_and_are_found(a, b):
    assert same_person(a, b) and same_person(b, a)
    assert Name(a).spans(f"We met {b} today.") == [(7, 7 + len(b))]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Dan Lee", "Dana Lee"),
        ("Daniel Lee", "Daniela Lee"),
        ("Ann Lee", "Ann Leeds"),
        ("Ann B. Lee", "Ann C. Lee"),
        ("Ann Lee", "Mary Ann Lee"),
        ("Ann", "Ann Lee"),
        ("山田 太", "山田 太郎"),
    ],
)
def test_near_names_are_other_people(a, b):
    assert not same_person(a, b)
    assert not Name(a).spans(f"We met {b} today.")


@pytest.mark.parametrize(
    ("mailbox", "fits"), [("ann.lee", True), ("alee", True), ("ann-lee-4b1", True), ("blee", False), ("info", False)]
)
def test_a_mailbox_fits_only_the_name_that_it_is_made_from(mailbox, fits):
    assert fits_mailbox(mailbox, "Ann Lee") is fits


@given(st.text(alphabet='AaBé.,;<>@()"- \n山', max_size=30), st.text(max_size=20))
def test_any_typing_is_read_and_matching_is_symmetric(a, b):
    assert all(parse_attendee(typed).name for typed in split_attendees(a))
    assert same_person(a, b) == same_person(b, a)


def test_three_single_words_are_three_people():
    assert split_attendees("Mira, Owen and Tess") == ["Mira", "Owen", "Tess"]
    assert split_attendees("Lee, Ann, CFO") == ["Lee, Ann, CFO"]
