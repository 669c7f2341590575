"""Whatever fails is named, and whatever was found is still delivered."""

import asyncio
import gzip

import pytest

from briefing.errors import BadInput
from briefing.events import Drafted
from briefing.meeting import checked_meeting, typed_attendees
from briefing.research.web import LiveWeb
from tests.fakes.internet import serper_error
from tests.fakes.model import model_error
from tests.fakes.server import Reply
from tests.world import bullets, fill_crm, shown
from tools.search import serper


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(serper, "RATE_LIMIT_WAIT_SECONDS", 0.01)


@pytest.mark.parametrize(
    ("failure", "named"),
    [
        (serper_error(403, "Unauthorized."), "refused the search key"),
        (serper_error(400, "Not enough credits"), "no search credits"),
        (serper_error(429, "Rate limit exceeded."), "rate limit"),
        (serper_error(502, "Bad gateway"), "error 502"),
        (Reply("<html>Maintenance</html>"), "could not be read"),
        (Reply({"organic": "none", "news": 7}), "could not be read"),
    ],
)
def test_a_failing_search_is_named_and_the_own_site_is_read(world, failure, named):
    fill_crm(world.workspace)
    world.internet.search_failure = failure
    briefing = world.brief("Tariq Moss")
    assert named in briefing.gaps[0]
    assert briefing.attendees[0].title == "Head of Procurement"
    assert "Research was incomplete" in shown(briefing)


def test_credit_that_runs_out_halfway_keeps_what_was_found(world):
    world.internet.search_replies = [None, None]
    world.internet.search_failure = serper_error(400, "Not enough credits")
    briefing = world.brief("Ann Lee", "Tariq Moss", "Rhea Dunn")
    assert briefing.status == "ready"
    assert sum("credits" in gap for gap in briefing.gaps) == 1
    assert "Search was incomplete" in briefing.attendees[2].note


def test_a_passing_rate_limit_is_waited_out_and_a_failure_is_not_cached(world):
    world.internet.search_failure = serper_error(502, "Bad gateway")
    assert world.brief("Ann Lee").status == "insufficient"
    world.internet.search_failure = None
    world.internet.search_replies = [serper_error(429, "Rate limit exceeded.")] * 4
    assert not [gap for gap in world.brief("Ann Lee").gaps if "search" in gap]


def test_a_free_key_that_refuses_operators_is_asked_in_plain_words(world):
    refusal = serper_error(400, "Query pattern not allowed for free accounts.")
    search = world.internet._search
    world.internet._search = lambda request: refusal if '"' in request.json["q"] else search(request)
    assert world.brief(company='"Ostrava Kilns"').status == "ready"
    assert "Ostrava Kilns" in world.internet.searches


@pytest.mark.parametrize(
    ("reply", "delay", "reason"),
    [
        (Reply("<p>Late</p>"), 30, "no answer in time"),
        (Reply(gzip.compress(b" " * 16_000_000), headers={"Content-Encoding": "gzip"}), 0, "larger than 15 MB"),
        (Reply("<title>Just a moment...</title><p>Verifying you are human.</p>"), 0, "a bot check"),
        (Reply("", 302, {"Location": "http://127.0.0.1/admin"}), 0, "a private address"),
    ],
    ids=["hangs", "huge", "bot check", "redirects inwards"],
)
def test_an_unreadable_page_is_a_named_gap(world, reply, delay, reason):
    world.set(BRIEFING_PAGE_SECONDS=3 if delay else 30)
    world.internet.serve("https://bad.example/lee", reply, indexed="Ann Lee of Ostrava Kilns", delay=delay)
    briefing = world.brief("Ann Lee")
    assert f"Could not read a page on bad.example: {reason}." in briefing.gaps
    assert briefing.attendees[0].status == "confirmed"


@pytest.mark.parametrize(
    "answer",
    [model_error(401), model_error(429, type="insufficient_quota"), Reply("<html>Hello</html>"), "lorem ipsum %%%"],
    ids=["wrong key", "no credit", "not a model", "rubbish"],
)
def test_a_failing_model_leaves_the_sources_own_sentences(world, answer):
    world.use_model(lambda asked: answer)
    briefing = world.brief("Ann Lee")
    assert sum("model" in gap for gap in briefing.gaps) == 1
    assert "Ostrava Kilns builds tunnel kilns for brick and tile manufacturers." in shown(briefing)
    assert not any(bullet.by_model for bullet in bullets(briefing))


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"company": " \u200b"}, "Type the company's name"),
        ({"company": "x" * 201}, "201 characters"),
        ({"attendees": [f"Ann Lee{'e' * n}" for n in range(26)]}, "up to 25 attendees, and this has 26"),
        ({"attendees": ["12345"]}, "not a name"),
        ({"domain": "not a site"}, "not a company's website"),
        ({"goal": "x" * 4001}, "The goal has 4,001 characters"),
    ],
)
def test_bad_fields_are_refused_with_the_cause(fields, cause):
    with pytest.raises(BadInput, match=cause):
        checked_meeting(**{"company": "Acme"} | fields)


def test_a_pasted_document_is_not_taken_for_attendees():
    with pytest.raises(BadInput, match="the limit is 10,000"):
        typed_attendees("Ann Lee, " * 5000)


@pytest.mark.parametrize("typed", ["https://www.ostrava-kilns.example/about", "ostrava-kilns.example"])
def test_a_website_can_stand_for_the_company(typed):
    meeting = checked_meeting(typed)
    assert meeting.domain == "ostrava-kilns.example"


def test_writers_start_without_a_slow_page_and_read_it_when_it_comes(world):
    world.set(BRIEFING_PAGE_SECONDS=6)
    world.internet.sites["ostravakilns.example/team"].delay = 4
    world.use_model()
    briefing = world.brief("Ann Lee")
    drafts = [event.briefing for event in world.events if isinstance(event, Drafted)]
    assert drafts[0].attendees[0].status != "confirmed"
    assert briefing.attendees[0].title == "Chief Financial Officer"
    first, late = (asked.text for asked in world.model.asked if asked.part == "The company")
    assert ("tunnel kilns" in first, "tunnel kilns" in late, "Fenner" in late) == (True, False, True)


def test_when_one_opening_search_breaks_the_others_are_stopped(world, monkeypatch):
    waiting, left_at_close, close = set(), [], LiveWeb.aclose

    async def search(_, query, news, call):
        if news:
            raise RuntimeError("broken")
        waiting.add(query)
        try:
            await asyncio.Event().wait()
        finally:
            waiting.remove(query)

    async def aclose(web):
        left_at_close.append(len(waiting))
        await close(web)

    monkeypatch.setattr(LiveWeb, "search", search)
    monkeypatch.setattr(LiveWeb, "aclose", aclose)
    with pytest.raises(RuntimeError, match="broken"):
        world.brief("Ann Lee")
    assert left_at_close == [0]
