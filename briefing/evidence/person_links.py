"""The pages of a company's own site that are likeliest to name an attendee."""

from collections.abc import Sequence

from briefing.evidence.naming import Name
from briefing.evidence.surroundings import is_kind
from briefing.text import words
from briefing.text.companies import Company
from briefing.text.domains import page_key, path_of
from briefing.text.names import UNSPACED, Attendee
from tools.web.page import Link, Page

_KINDS = (("leader_pages", 50), ("legal_pages", 30), ("team_pages", 25), ("press_pages", 10))
_NOT_PAGES = (".jpg", ".jpeg", ".png", ".gif", ".svg", ".webp", ".zip", ".mp4", ".vcf", ".ics", ".xml")
_MOST_LINKS_READ = 2000


def links_to_follow(company: Company, pages: Sequence[Page], attendees: Sequence[Attendee]) -> list[str]:
    """The company's own bio, team, legal, about and press pages that are not yet read, best first."""
    names = [Name(attendee.name) for attendee in attendees]
    read = {page_key(page.url) for page in pages}
    best: dict[str, tuple[int, str]] = {}
    for link in (link for page in pages for link in page.links[:_MOST_LINKS_READ]):
        url = link.url.partition("#")[0]
        if not url.startswith("http") or not company.owns(url) or url.lower().endswith(_NOT_PAGES):
            continue
        if (address := page_key(url)) not in read and (score := _promise(link, names)):
            best[address] = min(best.get(address, (0, "")), (-score, url))
    return [url for _, url in sorted(best.values())]


def _promise(link: Link, names: list[Name]) -> int:
    path = path_of(link.url).strip("/")
    slug = path.rpartition("/")[2].partition(".")[0]
    about = set(words(f"{link.text} {slug}"))
    if any(
        about.intersection(name.keys) and (name.spans(link.text) or name.spans(" ".join(words(slug)))) for name in names
    ):
        return 100
    # A label is a word or two; "Asset management software" is a product.
    labels = [label for label in (link.text, slug) if _is_label(label)]
    for kind, score in _KINDS:
        if any(is_kind(label, kind) for label in labels):
            return score + sum(is_kind(label, kind) for label in labels) * 2 - min(path.count("/"), 4)
    return 0


def _is_label(text: str) -> bool:
    if UNSPACED.search(text):
        return len(text) < 9
    parts = words(text)
    return len(parts) < 5 and all(
        is_kind(part, "label_words", "team_pages", "legal_pages", "press_pages") for part in parts
    )
