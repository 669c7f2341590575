"""What a page implies about the employer of the people whom it names."""

import datetime as dt
import re
from functools import cached_property
from itertools import pairwise

from briefing.evidence.cards import kind_of
from briefing.evidence.naming import Name
from briefing.evidence.tokens import Span, Tokens
from briefing.text import fold
from briefing.text.articles import article_of, is_home
from briefing.text.companies import Company, company_key
from briefing.text.domains import domain_of, is_platform, label_of, path_of
from briefing.text.names import same_person
from briefing.text.titles import has_role_word
from briefing.text.vocabulary import phrases, word_set
from tools.web.page import Block, Page, shared_depth

_TITLE_PARTS = re.compile(r" [-–—·»:]+ |\s*[|｜]\s*")
_OUR_WORDS = re.compile(r"\b(?:I|[Ww]e|[Mm]y|[Oo]ur|us|[Ww]ir|uns|[Nn]ous)\b.{25}")
_QUOTED = re.compile(r'["“„«][^"“”„«»]{0,900}["”“»]')
_AT_NAME = re.compile(r"\b(?:at|from|bei|chez) (?!the |an? )(?:[a-z-]{3,20} ){0,3}([A-Z]\w*)")
_HANDLE = re.compile(r"(?<=\w )@(?=[A-Z])")
_PLACE_LINK = re.compile(r" (?:of|for|de|del|für) ")
_LONGEST_LABEL = 60
_LONGEST_READ = 5000
_LOOK_BACK = 7


def is_kind(text: str, *kinds: str) -> bool:
    """Whether an address, title or heading has a word of these lists in it."""
    return bool(phrases("careers", *kinds).search(re.sub(r"[\W_]+", " ", fold(text))))


def is_own(page: Page, company: Company) -> bool:
    """Without a known domain, a page is the company's if its address spells the name or it is signed with it."""
    if company.domains:
        return company.owns(page.url)
    key = company_key(company.name)
    signatures = [page.site_name] if page.site_name else _TITLE_PARTS.split(page.title)[1:][-1:]
    spelt = label_of(domain_of(page.url)).replace("-", "") == key.replace(" ", "")
    return not is_platform(page.url) and (spelt or key in map(company_key, signatures))


class Surroundings:
    def __init__(self, page: Page, company: Company, name: Name) -> None:
        self.page, self.blocks, self.company, self.name = page, page.blocks, company, name
        self.own = is_own(page, company)
        self.path = path_of(page.url).rstrip("/")
        self._mentions: dict[str, list[Span]] = {}

    def mentions(self, text: str) -> list[Span]:
        if text not in self._mentions:
            spans = self.company.mentions(_HANDLE.sub(" ", text[:_LONGEST_READ]), self.page)
            self._mentions[text] = [span for span in spans if not self._is_sister(text, span)]
        return self._mentions[text]

    def _is_sister(self, text: str, span: Span) -> bool:
        """ "Grain Union of Ohio" is not short for "Grain Union of Iowa"."""
        link = _PLACE_LINK.match(text, span[1])
        return bool(link and fold(text[slice(*span)] + link[0]) in fold(self.company.name))

    def tokens(self, text: str, people: list[Span] | None = None) -> Tokens:
        return Tokens(text, people or (), self.mentions(text))

    @cached_property
    def is_story(self) -> bool:
        slug = self.path.rpartition("/")[2]
        filed = is_kind(self.path, "press_pages") or re.search(r"/\d{4}/", self.path)
        roster = is_kind(slug, "leader_pages") and slug.count("-") < 4 and not filed
        return not self.own or (not roster and not self.is_legal and article_of(self.page).is_story(True))

    @cached_property
    def is_legal(self) -> bool:
        return is_kind(f"{self.path} {self.page.title}", "legal_pages")

    @cached_property
    def is_standing(self) -> bool:
        """A page that the company keeps up to date."""
        about = is_home(self.page.url) or self.is_legal or is_kind(f"{self.path} {self.page.title}", "team_pages")
        is_bio = bool(self.name.spans(_TITLE_PARTS.split(self.page.title)[0])) and len(self.page.title) < 80
        return not self.is_story and (about or is_bio)

    @cached_property
    def is_personal_site(self) -> bool:
        """The home or about page of a site that bears the person's name."""
        parts = _TITLE_PARTS.split(self.page.title[:200])
        signed = any(same_person(part, self.name.written) for part in parts[-1:] + parts[:1])
        return (
            signed and not self.own and (is_home(self.page.url) or is_kind(self.path.rpartition("/")[2], "team_pages"))
        )

    @cached_property
    def date(self) -> dt.date | None:
        return None if self.is_standing else article_of(self.page).date

    @cached_property
    def _has_guests(self) -> bool:
        heading = "" if self.is_story else _TITLE_PARTS.split(self.page.title)[0]
        folders, _, slug = self.path.rpartition("/")
        labels = (folders, slug if slug.count("-") < 3 else "", heading if len(heading) < 30 else "")
        return any(is_kind(label, "guest_pages") for label in labels)

    def under(self, at: int, kind: str) -> bool:
        """Whether the heading over a block is of this kind."""
        heading = self._section(at)
        return len(heading) < _LONGEST_LABEL and is_kind(heading, kind)

    def among_board(self, at: int) -> bool:
        heading = self._section(at) or self.page.title
        return is_kind(heading, "board_sections") and not is_kind(heading, "leader_pages")

    def _section(self, at: int) -> str:
        ours = self.blocks[at]
        for block in reversed(self.blocks[max(at - 400, 0) : at]):
            if block.kind != "heading" or block.aside or (ours.kind == "heading" and block.level > ours.level):
                continue
            kind = kind_of(block.text)
            is_label = is_kind(block.text, "guest_pages", "board_sections", "alumni_sections", "leader_pages")
            in_other_card = block.level == ours.level and len(block.path) == len(ours.path)
            if kind not in ("title", "named title") and (is_label or (kind != "name" and not in_other_card)):
                return block.text
        return ""

    def implies_company(self, at: int, sentence: str = "") -> bool:
        """Whether a title with no employer, in this block, is one at the company."""
        block = self.blocks[at]
        if sentence and self.is_story and self._follows_other_firm(block.text.partition(sentence)[0][-600:]):
            return False
        if sentence and self.is_story and self._names_employer(sentence):
            return False
        if not self.own:
            return bool(sentence) and not block.aside and self._reports_on_company(at)
        if self._has_guests or self.under(at, "guest_pages"):
            return False
        if self.is_legal:
            return self._last_firm_is_ours(at)
        if self.is_story or is_kind(self.path, "leader_pages"):
            return True
        if is_home(self.page.url) and self._follows_praise(at):
            return False
        return not block.quoted and not any(_signs(block, other) for other in self.blocks[max(0, at - 2) : at + 1])

    def _follows_praise(self, at: int) -> bool:
        """A card that opens with words in the first person, and ends with a name, is a testimonial."""
        if at < 2 or not _OUR_WORDS.search(self.blocks[at - 1].text[:_LONGEST_READ]):
            return False
        before, praise, name = (block.path for block in self.blocks[at - 2 : at + 1])
        return shared_depth(praise, name) > shared_depth(before, praise)

    def _reports_on_company(self, at: int) -> bool:
        """The company is the headline's subject and was named lately, or is in both the headline and this paragraph."""
        headline = article_of(self.page).headline
        tokens = self.tokens(headline, self.name.spans(headline)).all
        first = next((at for at, token in enumerate(tokens) if token.kind == "company"), None)
        if first is None or any(token.among("former") for token in tokens[:first]):
            return False
        if any(token.kind == "name" for token in tokens[:first]):
            return bool(self.mentions(self.blocks[at].text))
        return any(self.mentions(block.text) for block in self.blocks[max(0, at - _LOOK_BACK) : at + 1])

    def _names_employer(self, sentence: str) -> bool:
        """Outside its quotations, the sentence has somebody "at" or "from" another name, and not the company."""
        frame = _QUOTED.sub("", sentence)
        return any(not has_role_word(found) for found in _AT_NAME.findall(frame)) and not self.mentions(frame)

    def _follows_other_firm(self, before: str) -> bool:
        """The paragraph so far names another firm, and not the company."""
        return not self.mentions(before) and self._names_firm(before)

    def _last_firm_is_ours(self, at: int) -> bool:
        """A legal notice also names its web agency and its host, each with their own directors."""
        for block in reversed(self.blocks[max(0, at - _LOOK_BACK) : at + 1]):
            if self.mentions(block.text):
                return True
            if len(block.text) < 100 and self._names_firm(block.text):
                return False
        return True

    def _names_firm(self, text: str) -> bool:
        tokens = self.tokens(text).all
        return any(
            form.capital
            and (
                (word.kind in ("name", "modifier") and form.is_legal_form)
                or (word.kind == form.kind == "name" and form.key in word_set("companies", "trades"))
            )
            for word, form in pairwise(tokens)
        )


def _signs(signature: Block, praise: Block) -> bool:
    together = shared_depth(praise.path, signature.path) >= len(signature.path) - 3
    return together and (praise.quoted or praise.text[0] in '"“„«「') and len(praise.text) > 25
