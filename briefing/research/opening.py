"""The calls that any researcher would start with. Code makes them, all at once, without waiting for a model."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from briefing.evidence.people import links_to_follow
from briefing.research.asks import MAX_ASKS, Ask
from briefing.research.session import Research, home_page
from briefing.research.sites import own_sites
from briefing.research.target import Target, sites_of, trading_name
from briefing.text import words
from briefing.text.companies import Company, company_key, squash
from briefing.text.domains import domain_of, host_of, label_of, page_key
from briefing.text.names import Attendee
from tools.errors import ToolError
from tools.search.hits import Hit

COMPANY_PAGES, NEWS_PAGES, PERSON_PAGES, ASK_PAGES, LINKED_PAGES = 4, 4, 4, 2, 5
MAX_HOME_PAGES = 3
_BEHIND_SIGN_IN = ("linkedin.com", "facebook.com", "instagram.com", "x.com", "twitter.com", "tiktok.com", "youtube.com")


class Opening:
    def __init__(self, research: Research, target: Target) -> None:
        self._research, self._target = research, target
        self._company = Company(target.name, target.domains or target.mail_domains, target.aliases)

    async def run(self) -> None:
        target = self._target
        await asyncio.gather(
            self.about_company(),
            self.news(),
            *map(self._about_person, target.attendees),
            *(self.about_ask(ask) for ask in target.asks[:MAX_ASKS] if ask.keywords),
            self._read_homes(self._company.domains),
        )
        if self._research.gaps and not self._research.hits:
            await self._without_search()
        elif spelled := await asyncio.to_thread(self._as_written):
            await Opening(self._research, replace(target, name=spelled)).run()

    def _as_written(self) -> str:
        """A name typed as in a domain ("Acmepumps", "Mueller Bau") finds little. Its site tells how it is written."""
        typed, hits = company_key(self._target.name), self._research.hits
        if " " in typed and any(typed in company_key(hit.title) for hit in hits):
            return ""
        names = [trading_name(site.name) for site in sites_of(self._target, hits, self._research.pages)]
        alike = {squash(typed), squash(company_key(label_of(domain_of(self._target.name))))}
        spellings = {company_key(name): name for name in names if squash(company_key(name)) in alike}
        return "" if typed in spellings else next(iter(spellings.values()), "")

    async def read_linked(self, company: Company, people: Sequence[Attendee]) -> bool:
        """Read the team, about and press pages that the company's own pages link to. True if any was read."""
        links = await asyncio.to_thread(links_to_follow, company, self._research.pages, people)
        new = [link for link in links if not self._research.has_tried(link)][:LINKED_PAGES]
        return any(await asyncio.gather(*map(self._read, new)))

    async def about_company(self) -> None:
        target = self._target
        hits = await self._search(" ".join([target.name, *target.domains[:1]]))
        sites = [] if target.domains else await asyncio.to_thread(own_sites, target.name, hits, [])
        domains = [site.domain for site in sites if site.domain not in target.wrong_domains]

        def rank(hit: Hit) -> int:
            return 3 * (domain_of(hit.url) in domains) or self._about_us(hit)

        await asyncio.gather(self._read_best(hits, rank, COMPANY_PAGES), self._read_homes(domains, hits))

    async def news(self) -> None:
        await self._read_best(await self._search(self._target.name, news=True), self._about_us, NEWS_PAGES)

    async def _about_person(self, attendee: Attendee) -> None:
        if "@" in attendee.name:  # a shared mailbox names nobody
            return
        name = words(attendee.name)

        def rank(hit: Hit) -> int:
            shown = set(words(f"{hit.title} {hit.snippet} {hit.url}"))
            named = bool(name) and name[-1] in shown
            return 4 * named + (named and name[0] in shown) + self._about_us(hit)

        await self._read_best(await self._search(f"{attendee.name} {self._target.name}"), rank, PERSON_PAGES)

    async def about_ask(self, ask: Ask) -> None:
        await self._read_best(await self._search(f"{self._target.name} {ask.keywords}"), self._about_us, ASK_PAGES)

    async def _without_search(self) -> None:
        domains = self._company.domains
        websites = await self._research.look_up(self._target.name, domains[0] if domains else "")
        if not domains and len(websites) == 1:
            domains = (domain_of(websites[0]),)
            await self._read_homes(domains)
        await self.read_linked(Company(self._target.name, domains), self._target.attendees)

    def _about_us(self, hit: Hit) -> int:
        """3 on the company's own site, 2 where a result names it, 1 where it may, else 0."""
        if self._company.owns(hit.url):
            return 3
        if any(self._company.mentions(text) for text in (hit.title, hit.snippet, host_of(hit.url))):
            return 2
        return int(not hit.snippet or self._company.may_be_in(hit.title))

    async def _search(self, query: str, news: bool = False) -> Sequence[Hit]:
        with suppress(ToolError):  # `Research` has noted the gap
            return await self._research.search(query, news)
        return []

    async def _read(self, url: str) -> bool:
        with suppress(ToolError):
            await self._research.read(url)
            return True
        return False

    async def _read_homes(self, domains: Iterable[str], hits: Sequence[Hit] = ()) -> None:
        async def read_home(domain: str) -> None:
            listed = [hit.url for hit in hits if page_key(hit.url) == domain]
            await self._read(listed[0] if listed else home_page(domain))

        await asyncio.gather(*map(read_home, list(domains)[:MAX_HOME_PAGES]))

    async def _read_best(self, hits: Sequence[Hit], rank: Callable[[Hit], int], wanted: int) -> None:
        """Read `wanted` results at once. Each that fails makes way for the next."""
        skipped = (*_BEHIND_SIGN_IN, *self._target.wrong_domains)
        ranks = {hit.url: rank(hit) for hit in hits if domain_of(hit.url) not in skipped}
        queue = iter(sorted((url for url in ranks if ranks[url]), key=lambda url: -ranks[url]))

        async def read_one() -> None:
            for url in queue:
                if await self._read(url):
                    return

        await asyncio.gather(*(read_one() for _ in range(wanted)))
