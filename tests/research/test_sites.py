import pytest

from briefing.research.sites import own_sites
from tests.written import page
from tools.search.hits import Hit


def hit(address, title, snippet="", **more):
    return Hit(f"https://{address}", title, snippet, **more)


def domains(name, hits, pages=(), people=()):
    found = [site.domain for site in own_sites(name, hits, pages, people)]
    assert found == [site.domain for site in own_sites(name, hits[::-1], pages[::-1], people)]
    return found


@pytest.mark.parametrize(
    ("name", "address", "title"),
    [
        ("Corvane Valves", "corvane-valves.co.uk/team", "Our people"),
        ("Corvane Valves", "corvane.example/about", "About us | Corvane Valves"),
        ("Corvane Valves", "cv-group.example/", "Corvane Valves - Valves for breweries"),
        ("Corvane Valves", "cvflow.example/leadership", "Leadership | Corvane Valves"),
        ("Corvane Valves", "flowcontrol.example/", "Welcome to Corvane Valves"),
        ("Tarvo", "gettarvo.example/pricing", "Pricing – Tarvo"),
        ("Tarvo", "tarvohq.example/", "Tarvo: payroll for farms"),
        ("Tarvo", "tarvosoftware.example/", "Tarvo | Payroll for farms"),
        ("Tarvo", "tarvologistics.example/", "Tarvo Logistics | Freight"),
        ("Northern Canal Authority", "nca.example/board", "Board - Northern Canal Authority"),
        ("NCA", "northerncanal.example/", "Northern Canal Authority (NCA)"),
        ("Müller & Roth GmbH", "mueller-roth.example/", "Startseite - Müller & Roth"),
        ("株式会社ミナト精機", "minato-seiki.example/", "株式会社ミナト精機｜精密部品"),
    ],
)
def test_a_site_that_calls_itself_by_the_name_is_its_own(name, address, title):
    assert domains(name, [hit(address, title)]) == [address.partition("/")[0]]


@pytest.mark.parametrize(
    ("address", "title"),
    [
        ("linkedin.com/company/cv", "Corvane Valves | LinkedIn"),
        ("firmfinder.example/c/corvane-valves", "Corvane Valves - Company Profile"),
        ("firmfinder.example/c/8812", "Corvane Valves | FirmFinder"),
        ("firmfinder.example/c/8812", "Company profile: Corvane Valves"),
        ("firmfinder.example/c/8812", "Corvane Valves"),
        ("paper.example/", "Corvane Valves to close plant | The Paper"),
        ("paper.example/tag/corvane-valves", "News | Corvane Valves"),
        ("corvanevalvesreviews.example/", "Corvane Valves Reviews"),
        ("corvanedental.example/", "Corvane Dental Group"),
        ("corvane.example/", "Corvane Town Council"),
        ("corvanetimes.example/a", "Corvane Valves hires 40"),
        ("cv.example/a", "Corvane Valves hires 40"),
        ("corvanevalves.example/", "This domain is for sale"),
    ],
)
def test_a_site_that_only_writes_of_it_is_not(address, title):
    assert domains("Corvane Valves", [hit(address, title, "Corvane Valves is in the town.")]) == []


def test_a_copyright_line_shows_whose_site_it_is():
    footer = "<footer><p>© 2019-2027 Corvane Valves Ltd. All rights reserved.</p></footer>"
    read = page("https://flow.example/people", "Our engineers answer within a day.", footer, title="People")
    assert domains("Corvane Valves", [], [read]) == ["flow.example"]


def test_a_matching_domain_that_belongs_to_another_company_is_not_taken():
    head = '<meta property="og:site_name" content="Ostrand Bakery">'
    read = page("https://tarvo.example/", "Fresh bread every day of the week.", title="Ostrand Bakery", head=head)
    assert domains("Tarvo", [], [read]) == []


MAIN = hit("tarvo.com/", "Tarvo | Payroll for farms", "Tarvo runs payroll and timesheets for farms and growers.")
NAMESAKE = hit("tarvo-studio.example/", "Tarvo", "Tarvo designs lamps and chairs for hotels, in oak and brass.")


@pytest.mark.parametrize(
    "second",
    [
        hit("tarvo.de/", "Tarvo | Lohnabrechnung", "Tarvo macht die Lohnabrechnung für Höfe und ist schnell."),
        hit("tarvo.co.uk/", "Tarvo UK", "Simple payroll for farms, with seasonal contracts built in."),
        hit("tarvocareers.example/", "Jobs | Tarvo", "Open roles in engineering, with generous holidays and lunch."),
        hit("growwithus.example/", "Careers | Tarvo", "Join our apprenticeship scheme and earn while learning."),
        hit("gettarvo.example/", "Tarvo", "Start a free trial today and invite colleagues later."),
    ],
)
def test_one_company_with_several_domains_is_no_ambiguity(second):
    [site] = own_sites("Tarvo", [second, MAIN], [])
    assert site.domain == "tarvo.com" and len(site.other_domains) == 1


def test_two_companies_of_one_name_are_both_offered():
    assert domains("Tarvo", [MAIN, NAMESAKE]) == ["tarvo.com", "tarvo-studio.example"]
    assert "lamps" in own_sites("Tarvo", [MAIN, NAMESAKE], [])[1].description


def test_namesakes_in_two_countries_are_two_companies():
    tax = hit("summitadvisory.com/", "Summit Advisory", "Summit Advisory prepares tax returns and audits for dentists.")
    hiring = hit("summitadvisory.co.uk/", "Summit Advisory", "Summit Advisory recruits nurses and carers for homes.")
    assert len(domains("Summit Advisory", [tax, hiring])) == 2


def test_two_longer_names_are_both_offered_unless_one_site_has_the_exact_name():
    longer = [hit("tarvofreight.example/", "Tarvo Freight"), hit("tarvodental.example/", "Home | Tarvo Dental")]
    assert domains("Tarvo", longer) == ["tarvodental.example", "tarvofreight.example"]
    assert domains("Tarvo", [*longer, MAIN]) == ["tarvo.com"]


def test_holding_the_plain_domain_does_not_settle_a_shared_first_word():
    hits = [hit("tarvo.example/", "Tarvo Freight | Haulage"), hit("tarvodental.example/", "Tarvo Dental")]
    assert len(domains("Tarvo", hits)) == 2


def test_an_attendee_settles_which_company():
    team = page("https://tarvo-studio.example/team", "Inès Varga leads the workshop.", title="Team | Tarvo")
    assert domains("Tarvo", [MAIN, NAMESAKE], [team], ["Ines Varga"]) == ["tarvo-studio.example"]
    profile = hit("linkedin.com/in/iv", "Ines Varga - Buyer - Tarvo Dental | LinkedIn")
    assert domains("Tarvo", [MAIN, hit("tarvodental.example/", "Tarvo Dental"), profile], [], ["Ines Varga"]) == [
        "tarvodental.example"
    ]


def test_a_longer_name_is_not_taken_for_a_company_that_others_know_by_the_short_one():
    news = [hit(f"{outlet}.example/a", "Tarvo raises $9 million") for outlet in ("paper", "wire")]
    assert domains("Tarvo", [hit("tarvodental.example/", "Tarvo Dental"), *news]) == []


def test_a_knowledge_panel_names_a_site_that_shows_no_name():
    assert domains("Corvane Valves", [hit("flow.example/", "Corvane Valves Ltd", official=True)]) == ["flow.example"]
