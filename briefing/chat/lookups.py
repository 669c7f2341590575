"""Looking in the CRM and researching a company, for a model or for code. Each step is traced."""

import asyncio
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from briefing.chat.crm import Crm
from briefing.chat.records import Turn
from briefing.chat.web import CompanyResearch, Topic
from briefing.documents import Passage
from briefing.events import Trace
from briefing.meeting import Meeting
from briefing.research.session import NO_SEARCH, Research
from briefing.research.target import Target, resolve
from briefing.result import Briefing
from briefing.text import joined, shorten
from briefing.text.companies import company_key
from tools.errors import ToolError

NAME_WORDS = 6
_AMOUNT = re.compile(r"\d[\d,.]{3}|\d%|[$€£¥]")


@dataclass
class Lookups:
    turn: Turn
    crm: Crm
    research: Research
    trace: Trace
    briefing: Briefing | None
    typed: str
    """All that the rep has asked in this conversation."""
    private: list[Passage]
    """The private text that it holds."""
    not_found: list[str] = field(default_factory=list)

    async def records(self, read: Callable[..., list[Passage]], **filters: Any) -> list[Passage]:
        self.turn.private = True  # even an error names stages, owners or accounts
        self.turn.with_notes |= self.crm.notes
        chosen = (f"{name} {value}" for name, value in filters.items() if value and name not in ("limit", "order"))
        detail = joined(" · ", read.__name__.partition("_")[2], ", ".join(chosen)).replace("_", " ")
        with self.trace.call("crm", shorten(detail, 160)) as call:
            passages = await asyncio.to_thread(read, **filters)
            call.outcome = shorten(passages[0].text, 160) if filters else ""
        self.private += passages
        return passages

    async def company(self, name: str, topic: Topic) -> list[Passage]:
        target = await asyncio.to_thread(self._target, name)
        web = CompanyResearch(self.research, self.crm.workspace.today(), self.turn.question)
        passages = await web.about(target, topic, self.private)
        if not passages and not self.research.gaps.keys() - {NO_SEARCH}:  # a failure has its own, truer, words
            wanted = "news of the last twelve months" if topic == "news" else "answer on the web"
            self.not_found.append(f"No {wanted} was found for {target.name}.")
        return passages

    def _target(self, name: str) -> Target:
        """A model's text could carry anything, so the name that is searched for is the CRM's or the rep's."""
        crm, briefing = self.crm, self.briefing
        meeting = Meeting(company=" ".join(name.split()), sample=crm.sample)
        if briefing and company_key(name) in map(company_key, (briefing.company, briefing.meeting.company)):
            known = {"company": briefing.company, "domain": briefing.domain, "account_id": briefing.account_id}
            return resolve(crm.workspace, crm.user, meeting.model_copy(update=known))
        target = resolve(crm.workspace, crm.user, meeting)
        if target.match.account:
            return target
        if target.match.candidates:
            crm.account(name)  # says which to choose from
        typed = re.search(rf"(?<!\w){re.escape(meeting.company)}(?!\w)", self.typed, re.IGNORECASE)
        if not typed or not 0 < len(meeting.company.split()) <= NAME_WORDS or _AMOUNT.search(typed[0]):
            raise ToolError("Only an account in the CRM, or a company as the rep wrote it, can be researched.")
        return resolve(crm.workspace, crm.user, meeting.model_copy(update={"company": typed[0]}))
