import datetime as dt

import pytest

from briefing.text.articles import article_of
from tools.web.page import Block, Page

DAY = dt.date(2026, 3, 4)


@pytest.mark.parametrize(
    ("path", "title", "date"),
    [
        ("blog/index.html", "Blog - Kestrel", None),
        ("de/presse/", "Presse", None),
        ("blog/new-plant/index.html", "New plant - Kestrel", DAY),
        ("news", "Kestrel opens a second plant in Leeds", DAY),
    ],
)
def test_a_list_of_stories_does_not_lend_them_the_date_of_its_newest(path, title, date):
    page = Page(f"https://kestrel.example/{path}", title, published=DAY, blocks=(Block("Plant manager Ida Holm"),))
    assert article_of(page).date == date
