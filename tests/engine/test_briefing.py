"""Whole briefings, from the fake wire to the export."""

import datetime as dt
import json

from briefing.events import Call, Drafted
from briefing.render.markdown import to_json
from tests.fakes.server import Reply
from tests.world import COMPANY, SITE, bullets, fill_crm, shown


def test_a_briefing_joins_the_crm_and_the_web_and_cites_every_fact(world):
    fill_crm(world.workspace)
    briefing = world.brief("Lee, Ann", "tariq moss")
    assert [(p.name, p.status, p.title, p.email) for p in briefing.attendees] == [
        ("Ann Lee", "confirmed", "Chief Financial Officer", "ann@ostravakilns.example"),
        ("Tariq Moss", "confirmed", "Head of Procurement", None),
    ]
    for expected in ("tunnel kilns", "$12 million", "$73,500", "Scoping", "Fenner Bank"):
        assert expected in shown(briefing)
    ids = {source.id for source in briefing.sources}
    assert all(bullet.sources and set(bullet.sources) <= ids for bullet in bullets(briefing))
    texts = [bullet.text for bullet in bullets(briefing)]
    assert len(set(texts)) == len(texts)
    assert len(bullets(briefing, "glance")) <= 5


def test_the_json_has_the_fields_of_the_contract(world):
    document = json.loads(json.dumps(to_json(world.brief("Ann Lee"))))
    assert {"status", "attendees", "sections", "sources", "alerts", "gaps", "usage", "markdown"} <= document.keys()
    assert document["attendees"][0]["linkedin"] is None
    assert document["usage"]["searches"] == 5


def test_a_company_that_is_not_in_the_crm_is_still_researched(world):
    text = shown(world.brief("Ann Lee"))
    assert "Ostrava Kilns is not in the CRM." in text
    assert "tunnel kilns" in text


def test_the_crm_history_is_drafted_before_the_web_answers(world):
    fill_crm(world.workspace)
    world.internet.search_seconds = 0.5
    world.brief("Ann Lee")
    first = next(n for n, event in enumerate(world.events) if isinstance(event, Drafted))
    assert "$73,500" in shown(world.events[first].briefing)
    assert not [e for e in world.events[:first] if isinstance(e, Call) and e.kind == "search" and e.seconds is not None]


def test_a_passing_mention_that_gives_no_line_is_too_little(world):
    story = "<p>The fair drew a crowd.</p><p>Stands: Harl Glass, Plumtree Optics, Vey Lenses</p>"
    world.internet.page("https://claytimes.example/fair", "A wet week at the fair", story)
    assert world.brief(company="Plumtree Optics").status == "insufficient"


def test_too_little_to_go_on_says_what_would_help(world):
    briefing = world.brief("Ysa Brook", company="Plumtree Optics")
    assert briefing.status == "insufficient"
    assert "I don't have enough information" in briefing.message
    assert "its website" in briefing.message
    assert "Ostrava" not in shown(briefing)


def test_without_a_search_key_the_own_site_and_wikidata_are_read(world):
    def claim(value):
        return [{"rank": "normal", "mainsnak": {"datavalue": {"value": value}}}]

    entities = {
        "Q7": {
            "id": "Q7",
            "labels": {"en": {"value": COMPANY}},
            "claims": {"P856": claim(f"{SITE}/"), "P159": claim({"id": "Q8"}), "P749": claim({"id": "Q9"})},
        },
        "Q8": {"id": "Q8", "labels": {"en": {"value": "Stoke"}}},
        "Q9": {"id": "Q9", "labels": {"en": {"value": "Vardy Industries"}}},
    }
    world.internet.wikidata = lambda query: (
        {"entities": {id_: entities[id_] for id_ in query["ids"].split("|")}}
        if "ids" in query
        else {"search": [{"id": "Q7", "label": COMPANY}, {"id": "Q8", "label": "Ostrava"}]}
    )
    world.set(SERPER_API_KEY=None)
    briefing = world.brief("Tariq Moss")
    assert briefing.attendees[0].title == "Head of Procurement"
    assert "Ostrava Kilns is owned by Vardy Industries." in shown(briefing)
    assert "No search key" in briefing.gaps[0]
    assert not world.internet.searches


def test_an_attendees_address_leads_to_the_site_but_an_advisers_does_not(world):
    world.set(SERPER_API_KEY=None)
    world.internet.page(
        "https://pellcounsel.example/", "Pell Counsel", "<p>We provide legal advice to builders in Leeds.</p>"
    )
    briefing = world.brief("tariq.moss@ostravakilns.example", "jo.hart@pellcounsel.example")
    assert briefing.domain == "ostravakilns.example"
    assert briefing.attendees[0].title == "Head of Procurement"
    assert "legal advice" not in shown(briefing)


def test_links_to_the_team_page_are_followed_for_an_unconfirmed_attendee(world):
    world.internet.sites["ostravakilns.example/team"].indexed = ""
    assert world.brief("Tariq Moss").attendees[0].title == "Head of Procurement"


def test_a_result_without_a_snippet_is_read(world):
    html = "<p>Ostrava Kilns has appointed Rhea Dunn as Plant Director.</p>"
    world.internet.page("https://stokenews.example/a7", "Appointments", html, snippet="")
    assert world.brief("Rhea Dunn").attendees[0].title == "Plant Director"


def test_five_unreadable_results_make_way_for_a_good_one(world):
    for number in range(5):
        world.internet.serve(
            f"https://down{number}.example/dunn", Reply("No", 403), indexed="Rhea Dunn of Ostrava Kilns"
        )
    world.internet.page(
        "https://stokenews.example/a7", "Local firms", "<p>Rhea Dunn is Plant Director at Ostrava Kilns.</p>"
    )
    briefing = world.brief("Rhea Dunn")
    assert briefing.attendees[0].title == "Plant Director"
    assert all(f"down{number}.example" in "".join(briefing.gaps) for number in range(5))


def test_asks_are_answered_or_marked_not_found(world):
    fill_crm(world.workspace)
    world.internet.page(
        f"{SITE}/it", "Systems | Ostrava Kilns", "<p>Ostrava Kilns runs its factories on SAP software.</p>"
    )
    briefing = world.brief(
        "Ann Lee", "Tariq Moss", goal="Agree a pilot. Do they use SAP? Do they use Workday? Their emails"
    )
    sap, workday, emails = bullets(briefing, "asks")
    assert "runs its factories on SAP" in sap.text
    assert workday.text == "Do they use Workday? Not found in what was read. Ask in the meeting."
    assert emails.text == "Their emails: Ann Lee: ann@ostravakilns.example; Tariq Moss: email address not found"


def test_a_long_goal_does_not_become_a_query(world):
    world.brief(
        "Ann Lee", goal=("Find out whether the procurement committee really wants another supplier " * 14)[:1000]
    )
    assert len(world.internet.searches) <= 6
    assert max(map(len, world.internet.searches)) < 100


def test_two_companies_of_one_name_give_a_choice_and_never_a_blend(world):
    html = (
        "<h1>Ostrava Kilns</h1><p>Ostrava Kilns offers evening pottery classes and birthday parties for children.</p>"
    )
    world.internet.page("https://ok-pottery.example/", "Ostrava Kilns | Pottery classes", html)
    story = "<p>Ostrava Kilns has opened a second pottery studio for hobbyists in Perth.</p>"
    today = world.workspace.today()
    world.internet.page(
        "https://perthpost.example/studio", "Ostrava Kilns opens studio", story, date=today - dt.timedelta(days=3)
    )
    briefing = world.brief()
    assert briefing.status == "ambiguous"
    assert {choice.domain for choice in briefing.choices} == {"ostravakilns.example", "ok-pottery.example"}
    for settled in (world.brief(domain="ostravakilns.example"), world.brief("Tariq Moss")):
        assert "tunnel kilns" in shown(settled)
        assert "pottery" not in shown(settled)


def test_the_same_meeting_again_makes_no_paid_call_until_refresh(world):
    world.use_model()
    first = world.brief("Ann Lee", "Tariq Moss")
    paid = len(world.internet.searches), len(world.model.asked)
    world.workspace.now = lambda: first.prepared_at + dt.timedelta(hours=3)
    again = world.brief("Ann Lee", "Tariq Moss")
    assert (len(world.internet.searches), len(world.model.asked)) == paid
    assert bullets(again) == bullets(first)
    assert "from up to 3 hours earlier" in shown(again)
    assert world.brief("Ann Lee", "Tariq Moss", refresh=True).usage.oldest_cached is None
    assert len(world.internet.searches) == 2 * paid[0]


def test_a_name_made_from_a_domain_is_searched_as_the_site_writes_it(world):
    briefing = world.brief(company="Ostravakilns", domain="ostravakilns.example")
    assert briefing.company == COMPANY
    assert "$12 million" in shown(briefing)


def test_a_headline_on_someones_private_life_is_not_listed_as_a_source(world):
    html = "<p>Rhea Dunn is Plant Director at Ostrava Kilns.</p>"
    world.internet.page("https://stokenews.example/dunn", "Her cancer diagnosis", html)
    briefing = world.brief("Rhea Dunn")
    assert briefing.attendees[0].title == "Plant Director"
    assert "cancer" not in shown(briefing)


def test_two_stories_that_differ_only_in_a_name_are_both_kept(world):
    for days, buyer in ((40, "Ardmore"), (120, "Kilbride")):
        story = f"<p>Ostrava Kilns has won a long service contract for kilns with {buyer}.</p>"
        date = world.workspace.today() - dt.timedelta(days=days)
        world.internet.page(f"https://claytimes.example/{buyer}", f"Ostrava Kilns wins {buyer} contract", story, date)
    news = " ".join(bullet.text for bullet in bullets(world.brief(), "news"))
    assert "Ardmore" in news
    assert "Kilbride" in news


def test_a_website_that_has_moved_is_followed(world):
    world.internet.serve("https://oldkilns.example/", Reply("", 301, {"Location": f"{SITE}/"}))
    assert "tunnel kilns" in shown(world.brief(domain="oldkilns.example"))


def test_a_near_spelling_is_offered_and_not_taken(world):
    briefing = world.brief(company="Ostrova Kilns")
    assert [choice.name for choice in briefing.choices] == [COMPANY]
    assert briefing.message.startswith("No company called Ostrova Kilns was found")


def test_a_source_that_says_we_is_quoted(world):
    html = "<p>We supply spare burners and linings to 300 potteries across Europe.</p>"
    world.internet.page(f"{SITE}/spares", "Spares | Ostrava Kilns", html)
    assert "“We supply spare burners and linings to 300 potteries across Europe.”" in shown(world.brief())
