"""Pages and mail as documents, and the sites that are not the company's."""

import datetime as dt

from hypothesis import given
from hypothesis import strategies as st

from briefing.crm.mail import without_banners, without_repeats
from briefing.research.pages import web_documents
from briefing.text.companies import Company
from briefing.text.splitting import PASSAGE_CHARACTERS, split_passages
from tests.fakes.server import Reply
from tests.world import SITE, fill_crm, shown
from tools.web.parse import parse_page

LINNET = Company("Linnet", ("linnet.example",))


def page(path, html):
    return parse_page(f"https://linnet.example/{path}", f"<html><title>Linnet</title>{html}".encode(), "text/html")


def text_of(documents):
    return "\n".join(text for document in documents for text in document.texts)


@given(
    st.lists(
        st.lists(st.sampled_from(["Word", "word", "ends.", "x" * 700, "。", " ", "12.5"]), max_size=200).map(" ".join)
    )
)
def test_splitting_into_passages_loses_nothing(lines):
    passages = split_passages(lines)
    assert "".join("".join(passages).split()) == "".join("".join(lines).split())
    assert all(0 < len(passage) <= PASSAGE_CHARACTERS for passage in passages)


def test_only_what_repeats_is_taken_out_of_pages():
    pitch = "<p>Linnet helps clinics of every size to fill their diaries and keep them full.</p>"
    pages = [page(f"p{n}", f"<nav>Menu</nav><p>Book a demo</p>{pitch}<p>Page {n}.</p>") for n in range(5)]
    pages.append(page("team", "<h3>Ann Vale</h3><p>Director</p><h3>Bo Rice</h3><p>Director</p>"))
    text = text_of(web_documents(LINNET, pages, []))
    assert [text.count(part) for part in ("Menu", "Book a demo", "fill their", "Page ", "Director")] == [0, 1, 1, 5, 2]


def test_a_row_of_a_table_stays_one_line():
    rows = "<table><tr><th>In millions</th><th>2026</th></tr><tr><td>Sales</td><td>612</td></tr></table>"
    assert text_of(web_documents(LINNET, [page("results", rows)], [])) == "In millions | 2026\nSales | 612"


def test_a_reply_loses_its_banner_and_what_it_quotes_but_not_a_short_line_said_again():
    seen = set()
    first = "Still on hold.\nWe cannot sign before the audit has reported in full."
    without_repeats(without_banners(first), seen)
    reply = "[EXTERNAL] This message came from outside.\nStill on hold.\n> Still on hold.\n" + first.splitlines()[1]
    assert without_repeats(without_banners(reply), seen) == ["Still on hold."]


def test_a_warning_that_a_person_wrote_is_no_banner():
    line = "Warning: an external auditor will look at the $40,000 order."
    assert without_banners(line) == [line]


def test_the_buyer_whom_the_site_forwards_to_is_not_described(world):
    fill_crm(world.workspace)
    world.internet.sites.clear()
    world.internet.serve(f"{SITE}/", Reply("", 301, {"Location": "https://vardy.example/"}))
    world.internet.page("https://vardy.example/", "Vardy", "<p>We make turbines and employ 48,000 people.</p>")
    story = "<p>Vardy has completed its purchase of Ostrava Kilns for $31 million.</p>"
    day = world.workspace.today() - dt.timedelta(days=500)
    world.internet.page("https://claytimes.example/sale", "Vardy buys Ostrava Kilns", story, day)
    world.use_model()
    briefing = world.brief()
    assert "purchase of Ostrava Kilns" in shown(briefing)
    assert "ostravakilns.example now forwards to vardy.example" in shown(briefing)
    assert not any("48,000" in asked.text for asked in world.model.asked)


def test_a_stranger_who_owns_the_old_domain_is_not_described(world):
    fill_crm(world.workspace)
    world.internet.sites.clear()
    world.internet.page(f"{SITE}/", "Lucky Spin", "<p>We are an online casino that offers 2,000 slots to players.</p>")
    briefing = world.brief()
    assert "casino" not in shown(briefing)
    assert "ostravakilns.example never names Ostrava Kilns" in shown(briefing)


def test_the_sites_own_links_lead_to_its_jobs_and_past_its_legal_pages(world):
    links = '<a href="/careers">Careers</a> <a href="/privacy">Privacy</a>'
    world.internet.page(f"{SITE}/", "Ostrava Kilns", f"<nav>{links}</nav><p>Ostrava Kilns builds tunnel kilns.</p>")
    world.internet.page(f"{SITE}/careers", "Careers", '<p>Join us.</p><a href="/careers/7">Fitter</a>', indexed="")
    world.internet.page(f"{SITE}/careers/7", "Fitter", "<p>You will help to replace our Maximo system.</p>", indexed="")
    world.use_model()
    world.brief()
    assert any("Maximo" in asked.text for asked in world.model.asked if asked.part == "Why now")
    assert f"{SITE}/privacy" not in world.internet.fetched
