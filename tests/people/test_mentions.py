import time

from hypothesis import given, seed
from hypothesis import strategies as st

from briefing.people.mentions import Name

GIVEN = st.sampled_from(["Ines", "Łucja", "Seán", "Véronique", "Xiao-Ming", "Tove", "Will"])
SURNAMES = st.sampled_from(["Marlow", "Müller", "O’Brien", "van der Berg", "Ng", "Quell-Renn", "Żelazna"])
WORDS = st.lists(st.sampled_from(["the", "plant", "opened,", "said", "(today)", "für", "2026", "and"]), max_size=12)


@seed(1)
@given(GIVEN, SURNAMES, WORDS, WORDS)
def test_a_name_is_found_exactly_where_it_stands(first, last, before, after):
    name = f"{first} {last}"
    text = " ".join([*before, name, *after])
    assert Name(name).spans(text) == [(text.index(name), text.index(name) + len(name))]


@seed(2)
@given(GIVEN, GIVEN, SURNAMES, SURNAMES)
def test_a_name_with_another_part_is_not_found(first, other_first, last, other_last):
    found = Name(f"{first} {last}").spans(f"We met {other_first} {other_last} today.")
    assert bool(found) == ((first, last) == (other_first, other_last))


@seed(3)
@given(st.integers(4950, 5050))
def test_a_name_is_found_once_wherever_a_long_text_is_cut(start):
    text = ("seal " * 1100)[: start - 1] + " Dr. Ines Marlow said so." + " seal" * 1100
    assert Name("Ines Marlow").spans(text) == [(start, start + len("Dr. Ines Marlow"))]


@seed(4)
@given(st.text(max_size=12), st.lists(st.sampled_from(["Ines", "Marlow", " ", ".", ",", "山", "Dr", "-"])).map("".join))
def test_spans_lie_in_the_text_in_order(typed, text):
    for name in (Name(typed), Name("Ines Marlow")):
        for spans in (name.spans(text), name.short_spans(text, given=True)):
            assert spans == sorted(spans)
            assert all(0 <= start < end <= len(text) for start, end in spans)


def test_a_short_form_is_not_part_of_another_name():
    text = "Marlow met Ivo Marlow, and Ines agreed."
    assert [text[a:b] for a, b in Name("Ines Marlow").short_spans(text, given=False)] == ["Marlow"]
    assert [text[a:b] for a, b in Name("Ines Marlow").short_spans(text, given=True)] == ["Marlow", "Ines"]


def test_three_megabytes_are_searched_quickly():
    text, name = (
        "The Seal kit fits every housing. " * 95_000 + "Ask for Ines Marlow, or just Ines.",
        Name("Ines Marlow"),
    )
    began = time.process_time()
    assert (len(name.spans(text)), len(name.short_spans(text, given=True))) == (1, 1)
    assert time.process_time() - began < 3
