"""Small pages written for the company tests."""

import datetime as dt

from briefing.text.companies import Company
from tools.web.parse import parse_page

TODAY = dt.date(2027, 1, 11)
HOME = "https://www.corvanevalves.example/"
CORVANE = Company("Corvane Valves", ("corvanevalves.example",))


def ago(days):
    return TODAY - dt.timedelta(days=days)


def page(url, *parts, title="", date=None, head=""):
    """Parts that are not markup become paragraphs."""
    body = "".join(part if part.startswith("<") else f"<p>{part}</p>" for part in parts)
    stamp = f'<meta property="article:published_time" content="{date}">' if date else ""
    html = f'<html><head><meta charset="utf-8"><title>{title}</title>{stamp}{head}</head><body>{body}</body></html>'
    return parse_page(url, html.encode(), "text/html")


def story(outlet, headline, *parts, days=10):
    url = f"https://{outlet}.example/{len(headline)}-{days}"
    return page(url, f"<h1>{headline}</h1>", *parts, title=headline, date=ago(days))
