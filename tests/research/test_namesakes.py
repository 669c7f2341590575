import pytest

from briefing.research.namesakes import longer_names, strangers
from briefing.text.companies import Company
from tests.written import page, story
from tools.search.hits import Hit

LINNET = Company("Linnet", ("linnet.example",))
SITE = page("https://linnet.example/", "Linnet builds scheduling software for clinics.", title="Linnet")


@pytest.mark.parametrize(
    ("text", "stranger"),
    [
        ("Linnet, a family winery in Oregon, lost its harvest.", True),
        ("Indie band Linnet released an album.", True),
        ("The council opened a library in Linnet on Monday.", True),
        ("Sam Linnet was sued on Monday. Linnet settled in May.", True),
        ("Linnet, 24, won the marathon.", True),
        ("Linnet Brewing closed a site. Linnet said that sales fell.", True),
        ("Linnet, no relation to the Austin start-up, has collapsed.", True),
        ("Linnet, an office supplies retailer, closed a depot.", True),
        ("Linnet, a fast-growing young developer, raised $4 million.", False),
        ("Linnet won on Sunday, and the rider has a new team.", True),
        ("Linnet will sponsor the tournament.", False),
        ("Linnet, a health tech firm, opened an office.", False),
        ("Linnet, a family firm, has been sold.", False),
        ("Oxbow has bought a stake in Linnet.", False),
        ("Linnet suffered an outage.", False),
        ("Linnet Labs is the new scheduling unit of Linnet.", False),
    ],
)
def test_a_page_about_something_else_of_that_name_is_set_aside(text, stranger):
    article = story("paper", "Local news", text)
    assert strangers(LINNET, [SITE, article], []) == ({article.url} if stranger else set())


def test_a_story_that_opens_with_a_longer_name_is_about_that_company():
    flow = Company("Linnet Flow", LINNET.domains)
    site = page(SITE.url, "Linnet Flow builds scheduling software for clinics.")
    article = story("paper", "Local news", "Linnet Flow Yoga has closed. Linnet Flow blamed the rent.")
    assert strangers(flow, [site, article], []) == {article.url}


def test_a_french_aside_that_names_another_trade_shows_a_namesake():
    site = page(SITE.url, "Linnet fabrique des aiguillages pour les tramways.")
    article = story("journal", "En bref", "Linnet, le fabricant de portes coulissantes, lance un châssis.")
    assert strangers(LINNET, [site, article], []) == {article.url}


def test_nothing_is_set_aside_without_the_companys_own_word():
    assert not strangers(LINNET, [story("paper", "Frost", "Linnet, a winery in Oregon, lost its harvest.")], [])


def test_a_short_name_leads_to_the_full_one_unless_it_is_in_use_itself():
    works = Hit("https://a.example/1", "Linnet Manufacturing grows", "Ann Vale of Linnet Manufacturing said so.")
    dentist = Hit("https://b.example/1", "Linnet Dental fined", "")
    plain = Hit("https://c.example/1", "Linnet raises $4M", "")
    assert longer_names("Linnet", [works], []) == ["Linnet Manufacturing"]
    assert longer_names("Linnet", [works, dentist], []) == ["Linnet Dental", "Linnet Manufacturing"]
    assert longer_names("Linnet", [works, dentist, plain], [], ["Ann Vale"]) == ["Linnet Manufacturing"]
    assert longer_names("Linnet", [works, plain], []) == []


@pytest.mark.parametrize("text", ["Kane & Linnet opened.", "Linnet-Kane opened.", "Sam Linnet opened."])
def test_a_name_joined_to_another_is_no_mention(text):
    assert not LINNET.mentions(text)
    assert LINNET.may_be_in(text)


@pytest.mark.parametrize(
    ("text", "stranger"),
    [
        ("The linnet is a small finch. Linnet numbers have halved.", True),
        ("Linnet is a market town in Kent.", True),
        ("Linnet is a 2019 comedy directed by Ann Vale.", True),
        ("LINNET, Ore. — Linnet has approved a new bridge.", True),
        ("Linnet, 24, won the marathon.", True),
        ("Linnet is a film studio in Kent.", False),
        ("Linnet is a software firm that is named after the linnet.", False),
        ("Linnet has opened an office in a market town.", False),
    ],
)
def test_with_no_site_to_go_by_what_is_plainly_no_company_is_set_aside(text, stranger):
    article = story("paper", "Local news", text)
    assert bool(strangers(Company("Linnet"), [article], [])) == stranger
