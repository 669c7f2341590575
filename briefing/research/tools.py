"""The three tools that the model has. They give it public text only."""

import asyncio
import textwrap
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from briefing.agent.bullets import Ledger, check_bullets
from briefing.apis.service import Operation, operations_for, send
from briefing.crm.lookup import StoredAccount, match_account
from briefing.documents import Passage
from briefing.events import Trace
from briefing.llm.messages import ModelError
from briefing.llm.model import Model
from briefing.meeting import MAX_NAME_CHARACTERS
from briefing.prompt import fill
from briefing.research.session import Research, home_page
from briefing.research.toolbox import Tool, as_tool
from briefing.store.workspace import Workspace
from briefing.text import joined, overlap, shorten, spell_date
from briefing.text.domains import domain_of
from briefing.text.names import EMAIL
from briefing.text.sensitive import is_instruction
from briefing.text.titles import has_role_word
from briefing.users import User
from tools.errors import ToolError
from tools.web.markdown import to_markdown
from tools.web.page import Page

MAX_COMPANIES = 10
MAX_QUERY_CHARACTERS = 200
SHOWN_HITS, SHOWN_LINKS = 6, 12
PASSAGE_CHARACTERS, SHORT_PAGE_CHARACTERS, SUMMARY_INPUT_CHARACTERS = 450, 2_500, 8_000


@dataclass
class ResearchTools:
    workspace: Workspace
    user: User
    research: Research
    model: Model
    trace: Trace
    system: str
    sample: bool = False
    ledger: Ledger = field(default_factory=Ledger)
    received: list[Passage] = field(default_factory=list)
    """What connected APIs have answered."""
    failures: list[str] = field(default_factory=list)

    def all(self) -> list[Tool]:
        """Search is not offered when it cannot work."""
        search = [as_tool(self.search)] if self.research.can_search else []
        return [as_tool(self.crm_lookup), *search, as_tool(self.read_page)]

    async def connected(self) -> list[Tool]:
        """The reads of the APIs that an admin lets briefings use."""
        operations = (
            [] if self.sample else await asyncio.to_thread(operations_for, self.workspace, self.user, briefings=True)
        )
        return [Tool(operation.spec, partial(self._call_api, operation)) for operation in operations]

    async def _call_api(self, operation: Operation, arguments: str) -> str:
        request = operation.request(arguments)
        try:
            with self.trace.call("api", f"{operation.api_name}: {operation.spec.name}", by_model=True):
                passages = await send(self.workspace, self.user, request)
        except ToolError as error:
            self.failures.append(str(error))
            raise ToolError("The call failed." if operation.own else str(error)) from None
        self.received += passages
        # This model can still search and read, so it must not see what the team's own system said.
        return "Received. The writers will use the answer." if operation.own else self.ledger.show(passages)

    async def crm_lookup(self, companies: list[str]) -> str:
        """Check whether companies are in our CRM, and get their websites."""
        if not 0 < len(companies) <= MAX_COMPANIES or max(map(len, companies)) > MAX_NAME_CHARACTERS:
            raise ToolError(f"Give 1 to {MAX_COMPANIES} company names.")
        with self.trace.call("crm", ", ".join(companies), by_model=True) as call:
            call.outcome = "\n".join([await self._look_up(company) for company in companies])
        return call.outcome

    async def search(self, query: str, kind: Literal["web", "news"]) -> str:
        """Search with a few keywords. A result proves nothing until you read its page."""
        if not query.strip() or len(query) > MAX_QUERY_CHARACTERS:
            raise ToolError(f"A query is a few keywords, {MAX_QUERY_CHARACTERS} characters at most.")
        hits = await self.research.search(" ".join(query.split()), kind == "news", by_model=True)
        lines = [
            f"{hit.url}\n  {shorten(f'{hit.title}: {hit.snippet}', 260)}"
            + (f" ({spell_date(hit.date)})" if hit.date else "")
            for hit in hits[:SHOWN_HITS]
        ]
        return "\n".join(lines) or "No results."

    async def read_page(self, url: str, looking_for: str) -> str:
        """Read a page whose address a search result, the CRM or another page gave."""
        if not (known := self.research.offered(url.strip())):
            raise ToolError("Only an address from a search result, the CRM or a page's links can be read.")
        try:
            page = await self.research.read(known, by_model=True)
        except ToolError as reason:
            raise ToolError(f"The page could not be read: {reason}.") from None
        passages = await asyncio.to_thread(_passages, page)
        if sum(len(passage.text) for passage in passages) > SHORT_PAGE_CHARACTERS:
            room = min(SUMMARY_INPUT_CHARACTERS, (self.model.room - len(self.system)) // 2)
            passages = await asyncio.to_thread(_most_useful, passages, looking_for, room)
            content = await self._summary(page, passages, looking_for)
        else:
            content = self.ledger.show(passages)
        return "\n".join([shorten(page.title, 200), content, *_links(page, looking_for)])

    async def _look_up(self, company: str) -> str:
        match = await asyncio.to_thread(match_account, self.workspace, self.user, company, sample=self.sample)
        accounts = [match.account] if match.account else match.candidates
        self.research.offer(home_page(account.domain) for account in accounts if account.domain)
        if not accounts:
            return f"{company} is not in the CRM."
        return f"{company} {'is in the CRM as' if match.account else 'could be'}: {'; '.join(map(_public, accounts))}."

    async def _summary(self, page: Page, passages: list[Passage], looking_for: str) -> str:
        """Checked bullets that cite the page's passages; failing that, the best of the passages themselves."""
        ledger = Ledger()
        prompt = fill(
            "write",
            today=spell_date(self.workspace.today()),
            subject=shorten(looking_for, 200),
            instruction=fill("summary"),
            passages=ledger.show(passages),
        )
        try:
            reply = (await self.model.ask(f"Summarise {page.url}", self.system, [prompt])).text
        except ModelError:
            reply = ""
        checked = await asyncio.to_thread(check_bullets, reply, ledger, page.title)
        for dropped in checked.dropped:
            self.trace.emit(dropped)
        lines = [f"- {fact.text} {self.ledger.cite(fact.passages)}" for fact in checked.kept]
        return "\n".join(lines) or self.ledger.show(_most_useful(passages, looking_for, SHORT_PAGE_CHARACTERS))


def _public(account: StoredAccount) -> str:
    return joined(", ", account.name, account.domain, account.industry)


def _passages(page: Page) -> list[Passage]:
    """The page's Markdown in pieces. A short line joins the next, so that a name stays with its title."""
    pieces: list[str] = []
    for line in filter(None, map(str.strip, to_markdown(page).splitlines())):
        if pieces and len(pieces[-1]) < 80 and not line.startswith("#"):
            pieces[-1] += f" · {line}"
        else:
            pieces.append(line)
    parts = (part for piece in pieces for part in textwrap.wrap(piece, PASSAGE_CHARACTERS, break_on_hyphens=False))
    return [Passage(part, page.url, page.title, page.published) for part in parts if not is_instruction(part)]


def _most_useful(passages: list[Passage], looking_for: str, characters: int) -> list[Passage]:
    """In the page's order: what matches the question, then people and contact details, then the top of the page."""

    def worth(passage: Passage) -> float:
        return 3 * overlap(looking_for, passage.text) + has_role_word(passage.text) + bool(EMAIL.search(passage.text))

    chosen = set()
    for passage in sorted(passages, key=worth, reverse=True):
        if (characters := characters - len(passage.text)) < 0:
            break
        chosen.add(passage)
    return [passage for passage in dict.fromkeys(passages) if passage in chosen]


def _links(page: Page, looking_for: str) -> list[str]:
    own = {
        link.url: shorten(link.text, 60)
        for link in page.links
        if link.text and link.url.startswith("http") and domain_of(link.url) == domain_of(page.url)
    }
    best = sorted(own, key=lambda url: -overlap(looking_for, f"{own[url]} {url}"))[:SHOWN_LINKS]
    return [f"Link: [{own[url]}]({url})" for url in best]
