"""Outside text stays text in every format."""

import datetime as dt

from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from briefing.meeting import Meeting
from briefing.render.html import body_html, header_html
from briefing.render.markdown import escape, to_markdown
from briefing.result import Briefing, Bullet, Person, Section, Source
from briefing.text.markup import plain

PIECES = [
    *"*_`[]()<>!#$|~&\\-+=:. \n\"'",
    "a",
    "1",
    "é",
    "&amp;",
    "<img src=x>",
    "![x](//e.example)",
    "http://e.example",
]
TEXTS = st.lists(st.sampled_from(PIECES), min_size=1, max_size=12).map("".join)
VIEWER = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def briefing_with(text):
    return Briefing(
        status="ready",
        meeting=Meeting(company=text, goal=text),
        company=text,
        prepared_at=dt.datetime(2027, 1, 11, tzinfo=dt.UTC),
        attendees=[Person(name=text, status="confirmed", title=text)],
        sections=[
            Section(key="people", title=text, bullets=[Bullet(id="a", text=f"A {text}", attendee=0, sources=["s1"])]),
            Section(
                key="news", title="News", bullets=[Bullet(id="b", text=f"New: {text}", lead="New:", sources=["s1"])]
            ),
        ],
        sources=[Source(id="s1", url=f"https://a.example/{text}", text=text, title=text, mark="1")],
        gaps=[text],
    )


@given(TEXTS)
@example("rose from $96,000 to $114,000")
@example("1. first_name *and* :red[x]")
def test_a_markdown_viewer_shows_escaped_text_as_written(text):
    page = LexborHTMLParser(VIEWER.render(escape(text)))
    assert page.body.text().strip() == " ".join(text.split())
    assert {node.tag for node in page.css("body *")} <= {"p"}


@given(TEXTS)
def test_no_text_adds_a_link_image_or_tag_to_a_briefing(text):
    briefing = briefing_with(text)
    for html in (VIEWER.render(to_markdown(briefing)), header_html(briefing) + body_html(briefing)):
        page = LexborHTMLParser(html)
        assert not page.css("img, script, code, em, hr")
        assert all(link.attributes["href"].startswith("https://a.example/") for link in page.css("a"))


def test_links_and_images_in_a_sources_sentence_are_taken_out():
    sentence = "Won [a deal](https://e.example/x) ![p](https://e.example/p.png), see https://www.e.example/more."
    assert plain(sentence) == "Won a deal, see e.example/more."
