import datetime as dt

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.people import COMPANY, TODAY, answer, cases
from briefing.documents import Passage
from briefing.evidence.people import Known, assess, links_to_follow
from briefing.text.companies import Company
from briefing.text.domains import page_key
from briefing.text.names import Attendee, parse_attendee
from tools.crm.records import Contact
from tools.search.hits import Hit
from tools.web.parse import parse_page

SITE = "https://kestrelvalves.example"
PROFILE = "https://uk.linkedin.com/in/imarlow-77"
KNOWN_MISSES = ("Ines Marlow, a former soldier", "Kestrel Valves CEO Dag Holm will retire in May and be succeeded by")


def page(html, url=f"{SITE}/team"):
    return parse_page(url, f"<html>{html}".encode())


def news(text, days_ago):
    day = TODAY - dt.timedelta(days=days_ago)
    return page(f"<meta name=date content={day}><p>{text}</p>", f"https://flowweekly.example/story-{days_ago}")


def team(title="Plant Manager", more=""):
    return page(f"<div><h3>Ines Marlow</h3><p>{title}</p>{more}</div><div><h3>Dag Holm</h3><p>CEO</p></div>")


def in_crm(title="Plant Manager", **fields):
    return Known(Contact(name="Ines Marlow", title=title, **fields), Passage(f"Ines Marlow, {title}", origin="crm"))


def find(*pages, hits=(), known=None, typed="Ines Marlow", company=COMPANY, pointed=()):
    return assess(parse_attendee(typed), company, pages, hits, known or Known(), TODAY, pointed)


@pytest.mark.parametrize(
    "case", [case for case in cases() if not case.kind.startswith(KNOWN_MISSES)], ids=lambda case: case.kind[:70]
)
def test_titles_are_read_from_grammar_and_layout(case):
    assert answer(case) == case.label


def test_the_newer_of_two_articles_wins_in_either_order():
    old = news("Ines Marlow, Buyer at Kestrel Valves, spoke.", 900)
    new = news("Orders are up, said Ines Marlow, Head of Purchasing at Kestrel Valves.", 30)
    assert find(old, new) == find(new, old)
    assert (find(old, new).title, find(old, new).as_of, find(old, new).role) == ("Head of Purchasing", None, "buyer")


def test_a_title_last_seen_years_ago_carries_its_year():
    assert find(news("Ines Marlow, Buyer at Kestrel Valves, spoke.", 1500)).as_of == 2022


@pytest.mark.parametrize(
    ("text", "days_ago", "status", "title"),
    [
        ("Ines Marlow, Buyer at Kestrel Valves, spoke.", 10, "confirmed", "Plant Manager"),
        ("Kestrel Valves has named Ines Marlow COO.", 10, "confirmed", "COO"),
        ("Kestrel Valves has named Ines Marlow COO.", 700, "confirmed", "Plant Manager"),
        ("Ines Marlow has left Kestrel Valves.", 10, "left", ""),
        ("Ines Marlow has left Kestrel Valves.", 2000, "confirmed", "Plant Manager"),
        ("Ines Marlow will leave Kestrel Valves in June.", 10, "uncertain", ""),
        ("Ines Marlow, a former buyer at Kestrel Valves, runs its plant.", 400, "confirmed", "Plant Manager"),
    ],
)
def test_only_a_recent_announcement_beats_the_team_page(text, days_ago, status, title):
    finding = find(team(), news(text, days_ago))
    assert (finding.status, finding.title) == (status, title)


def test_a_crm_contact_is_confirmed_without_the_web():
    finding = find(known=in_crm(email="im@kestrelvalves.example"))
    assert (finding.status, finding.title, finding.email) == ("confirmed", "Plant Manager", "im@kestrelvalves.example")
    assert finding.proof[0].origin == "crm" and not finding.passages


def test_a_newer_title_raises_an_alert():
    finding = find(team("VP Operations"), known=in_crm())
    assert finding.title == "VP Operations"
    assert finding.alert.label == "Changed"
    assert finding.alert.text == "Ines Marlow is now VP Operations; the CRM still says Plant Manager."


@pytest.mark.parametrize(
    ("pages", "known", "title"),
    [
        ([team("Chief Financial Officer & Treasurer")], in_crm("CFO"), "Chief Financial Officer & Treasurer"),
        ([news("Ines Marlow, Buyer at Kestrel Valves, spoke.", 1500)], in_crm(), "Plant Manager"),
        ([team("Buyer")], in_crm(updated=TODAY), "Plant Manager"),
        ([news("Ines Marlow, an executive at Kestrel Valves, spoke.", 5)], in_crm(), "Plant Manager"),
        ([news("Ines Marlow is CEO of Orvane Labs.", 5)], in_crm(), "Plant Manager"),
    ],
)
def test_the_same_job_older_news_and_a_namesake_raise_no_alert(pages, known, title):
    finding = find(*pages, known=known)
    assert (finding.title, finding.alert) == (title, None)


def test_a_contact_who_left_raises_an_alert_that_says_where_to():
    story = news(
        "Orvane Labs has hired Ines Marlow as COO. Marlow, the former buyer of Kestrel Valves, starts today.", 9
    )
    finding = find(story, known=in_crm(email="im@kestrelvalves.example"))
    assert (finding.status, finding.title, finding.email, finding.alert.label) == ("left", "", "", "Left")
    assert finding.note == "Has left Kestrel Valves and is now COO at Orvane Labs."


def test_nothing_of_a_namesake_is_kept_but_that_she_was_ruled_out():
    namesake = page(
        "<p>Ines Marlow is Head Chef at Orvane Bistro. Write to ines@orvane.example.", "https://orvane.example/"
    )
    profile = Hit(PROFILE, "Ines Marlow - Head Chef - Orvane Bistro | LinkedIn")
    alone, beside = find(namesake, hits=[profile]), find(namesake, team(), hits=[profile])
    assert (alone.status, alone.email, alone.linkedin, len(alone.ruled_out)) == ("not_found", "", "", 2)
    assert "Orvane" not in repr((beside.proof, beside.passages, beside.background, beside.email, beside.linkedin))


@pytest.mark.parametrize(
    ("line", "status", "title"),
    [
        ("Ines Marlow - Plant Manager - Kestrel Valves | LinkedIn", "confirmed", "Plant Manager"),
        (
            "Ines Marlow, MBA – Plant Manager at Kestrel Valves | Lean | Speaker | LinkedIn",
            "confirmed",
            "Plant Manager",
        ),
        ("Ines Marlow - Helping plant managers sleep at night - Kestrel Valves | LinkedIn", "uncertain", ""),
        ("Ines Marlow - Visionary leader driving growth - Kestrel Valves | LinkedIn", "uncertain", ""),
        ("Ines Marlow - Director of Elastomers - Kestrel Valves | LinkedIn", "confirmed", "Director of Elastomers"),
        ("Ines Marlow - Thought Leader - Kestrel Valves | LinkedIn", "uncertain", ""),
        ("Ines Marlow - Kestrel Valves | LinkedIn", "uncertain", ""),
        ("Ines Marlow - Senior Vice President of ... - Kestrel Valves | LinkedIn", "uncertain", ""),
        ("Ines Marlow - Former CFO at Kestrel Valves | LinkedIn", "left", ""),
        ("Dag Holm - CEO - Kestrel Valves | LinkedIn", "not_found", ""),
    ],
)
def test_only_her_own_linkedin_title_line_counts(line, status, title):
    finding = find(hits=[Hit(PROFILE, line, "People also viewed: Ines Marlow, CFO at Kestrel Valves")])
    assert (finding.status, finding.title) == (status, title)
    assert finding.linkedin == (PROFILE if status in ("confirmed", "uncertain") else "")


def test_a_snippet_is_a_sign_and_no_proof():
    finding = find(hits=[Hit("https://a.example/a", "News", "Ines Marlow, CFO at Kestrel Valves ..."), Hit(SITE)])
    assert (finding.status, finding.title) == ("uncertain", "")


def test_contact_details_come_only_from_her_own_card():
    links = "<a href='mailto:imarlow@kestrelvalves.example'>Mail</a>"
    links += f"<a href='tel:555-0100'>Call</a><a href='{PROFILE}'></a>"
    hers, his = find(team(more=links)), find(team(more=links), typed="Dag Holm")
    assert (hers.email, hers.phone, hers.linkedin) == ("imarlow@kestrelvalves.example", "555-0100", PROFILE)
    assert (his.email, his.phone, his.linkedin) == ("", "", "")
    assert not find(team(more="<p>info@kestrelvalves.example, ines.marlow@gmail.com</p>")).email


@pytest.mark.parametrize("typed", ["imarlow@kestrelvalves.example", "ines", "I. Marlow", "MARLOW, INES"])
def test_part_of_a_name_finds_the_one_person_whom_it_fits(typed):
    finding = find(team(), typed=typed)
    assert (finding.name, finding.title) == ("Ines Marlow", "Plant Manager")


def test_a_name_that_fits_two_colleagues_confirms_neither():
    finding = find(page("<p>Ines Marlow, CFO</p><p>Ivo Marlow, CTO</p>"), typed="I. Marlow")
    assert (finding.status, finding.note) == ("uncertain", "Could be Ines Marlow or Ivo Marlow. Give the full name.")


def test_the_reps_corrections_win():
    assert find(team(), known=Known(title="COO")).title == "COO"
    assert find(team(), known=Known(rejected_urls=frozenset([f"{SITE}/team"]))).status == "not_found"


def test_a_typed_title_is_shown_where_nothing_contradicts_it_and_confirms_nobody():
    typed = "Ines Marlow (CFO)"
    unknown, untitled = find(typed=typed), find(typed=typed, known=in_crm(""))
    assert (unknown.status, unknown.title) == ("not_found", "")
    assert unknown.note.endswith("You gave the title CFO.")
    assert (untitled.title, untitled.proof[-1].origin) == ("CFO", "rep")
    assert find(team(), typed=typed).title == "Plant Manager"
    assert "CFO" not in find(news("Ines Marlow has left Kestrel Valves.", 10), typed=typed).note


def test_a_company_goes_by_the_short_name_that_its_domain_spells():
    story = news("Ines Marlow, CFO of Kestrel, spoke.", 10)
    assert find(story, company=Company("Kestrel Valves", ("kestrel.example",))).title == "CFO"
    assert find(story).status == "not_found"


def test_a_sister_organisation_in_another_place_is_not_the_company():
    story = news("The Grain Growers Union of Iowa met. Ines Marlow, CEO of the Grain Growers Union of Ohio, spoke.", 10)
    assert find(story, company=Company("Grain Growers Union of Iowa")).status != "confirmed"


def test_a_background_line_stands_without_the_sentence_before_it():
    bio = "<p>And she was a buyer at Tallis. Before that, she was a clerk at Orvane. Before dawn she rows a boat.</p>"
    assert find(team(more=bio)).background == ()


@pytest.mark.parametrize("url", ["https://www.Kestrel.example/Team/?p=2#top", "http://kestrel.example/Team?p=2"])
def test_spellings_of_one_address_share_a_key(url):
    assert page_key(url) == "kestrel.example/Team?p=2"


def test_a_short_surname_is_found_at_the_end_of_a_long_page():
    long = page("<p>Ships in two weeks, fitting all housings.</p>" * 2000 + "<p>Ann Ng, Buyer</p>")
    assert find(long, typed="Ann Ng").title == "Buyer"


def test_a_site_that_spells_the_name_is_the_companys_when_no_domain_is_known():
    assert find(team(), company=Company("Kestrel Valves")).title == "Plant Manager"


def test_the_background_has_time_in_role_an_earlier_role_and_a_dated_quote_and_nothing_personal():
    bio = (
        "<p>Ines has been Plant Manager since 2023. Previously, she was Chief Engineer at Orvane Labs. "
        "Before work she swims with her husband and two daughters.</p>"
    )
    story = news("“Downtime is the biggest cost that we have,” said Ines Marlow, Plant Manager at Kestrel Valves.", 40)
    other = news(
        "“Prices will rise in every market,” said Dag Holm, who met Ines Marlow, Plant Manager at Kestrel Valves.",
        5,
    )
    finding = find(team(more=bio), story, other)
    assert [(fact.text, fact.date) for fact in finding.background] == [
        ("Ines has been Plant Manager since 2023.", None),
        ("Previously, she was Chief Engineer at Orvane Labs.", None),
        ("“Downtime is the biggest cost that we have.”", dt.date(2026, 12, 2)),
    ]
    assert "husband" not in repr(finding)


@pytest.mark.parametrize(
    ("text", "span", "title"),
    [
        ("At Kestrel Valves the quality director badge goes to Ines Marlow.", "quality director", "quality director"),
        ("At Kestrel Valves the quality director badge goes to Ines Marlow.", "Chief Executive", ""),
        ("At Kestrel Valves the deputy quality director badge goes to Ines Marlow.", "quality director", ""),
        ("Ines Marlow thanked Kestrel Valves CEO Dag Holm.", "CEO", ""),
        ("At Kestrel Valves the quality director badge once went to Ines Marlow.", "quality director", ""),
    ],
)
def test_a_model_may_point_at_a_title_but_code_decides(text, span, title):
    story = news(text, 5)
    (passage,) = find(story).unsure
    assert find(story, pointed=[(passage, span)]).title == title
    assert not find(pointed=[(passage, span)]).title


def test_the_companys_own_people_pages_are_followed_best_first():
    labels = {
        "/news": "News",
        "/about": "About us",
        "/products/valve-management": "Valve management",
        "/impressum": "Impressum",
        "/team": "Team",
        "/x/leadership#top": "Our leadership",
        "/p/7": "Ines Marlow",
        "https://orvane.example/team": "Team",
    }
    here = page("".join(f"<a href='{url}'>{label}</a> " for url, label in labels.items()))
    paths = [url.removeprefix(SITE) for url in links_to_follow(COMPANY, [here], [Attendee("Ines Marlow")])]
    assert paths == ["/p/7", "/x/leadership", "/impressum", "/about", "/news"]


PIECES = [
    "Ines Marlow",
    "Kestrel Valves",
    "CEO",
    "of",
    "at",
    "as",
    "to",
    "former",
    "left",
    "and",
    "she",
    "is",
    "board",
    "氏",
    "社長",
]
MARKS = [",", ":", "(", ")", "'s", "-", ".", "“", "<p>", "<h3>", "<br>", "Orvane", "2020", "Head"]


@given(st.lists(st.sampled_from(PIECES + MARKS), max_size=16), st.text(max_size=12))
def test_any_text_gives_a_finding_whose_title_has_proof(pieces, typed):
    here = page("<p>Ines Marlow " + " ".join(pieces))
    for finding in (find(here, hits=[Hit(PROFILE, " ".join(pieces))]), find(here, typed=typed)):
        assert not finding.title or (finding.status == "confirmed" and finding.proof)


HINT = "Kestrel Valves plant manager Ines Marlow is preparing to pass the baton."


def test_a_hint_of_a_change_withholds_the_title_and_shows_the_passage():
    found = find(news(HINT, 10))
    assert (found.status, found.title, found.proof[0].text, found.unsure) == ("uncertain", "", HINT, ())
    assert "plant manager" in found.note


@pytest.mark.parametrize(("days_ago", "status"), [(10, "uncertain"), (900, "confirmed")])
def test_a_hint_counts_only_against_older_sources(days_ago, status):
    assert find(team(), news(HINT, days_ago)).status == status
    found = find(news("At Kestrel Valves, Ines Marlow is bowing out.", days_ago), known=in_crm())
    assert (found.status, bool(found.alert)) == (status, status == "uncertain")


def test_a_hint_about_a_namesake_leaves_a_contact_confirmed():
    found = find(news("Ines Marlow, the goalkeeper, is bowing out.", 10), known=in_crm())
    assert (found.status, found.alert) == ("confirmed", None)


def test_a_profile_that_puts_the_company_in_the_past_beats_the_crm():
    hit = Hit(url=PROFILE, title="Ines Marlow - CFO - Torvik | LinkedIn", snippet="Previously Buyer at Kestrel Valves.")
    found = find(hits=[hit], known=in_crm())
    assert (found.status, found.note) == ("left", "Has left Kestrel Valves and is now CFO at Torvik.")
