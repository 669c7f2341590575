"""From a meeting to its briefing."""

import asyncio
import datetime as dt
import re
from collections.abc import Coroutine
from contextlib import aclosing
from dataclasses import replace
from typing import Any

from briefing.agent.assembly import Prepared, account_choices, laid_out, public_version, unresearched
from briefing.agent.changes import changes_between
from briefing.agent.findings import Evidence, Ours, Pointed, seen_in_public, weigh
from briefing.agent.inquiry import point_at_titles, research_request
from briefing.agent.layout import people_of
from briefing.agent.memory import Memory
from briefing.agent.subjects import Order
from briefing.agent.writers import Writers
from briefing.crm.history import account_history
from briefing.crm.sync import refresh_account
from briefing.events import Drafted, Stage, Trace
from briefing.llm.messages import ModelError
from briefing.llm.model import Model
from briefing.meeting import Meeting
from briefing.policy import Policy
from briefing.research import gaps
from briefing.research.loop import Budget, run_loop
from briefing.research.opening import Opening
from briefing.research.session import Research, home_page
from briefing.research.target import Settled, Target, resolve, settle
from briefing.research.tools import ResearchTools
from briefing.research.web import LiveWeb
from briefing.result import Briefing, Choice
from briefing.sample import SampleWeb, load_sample
from briefing.saved.documents import document_pages
from briefing.saved.prompts import current_prompt
from briefing.settings import Settings
from briefing.store.cache import Cache
from briefing.store.workspace import Workspace
from briefing.text.companies import Company
from briefing.users import User

PATIENCE_SECONDS = 4
"""Writers start without a slow page. If it then brings evidence, their subject is written again."""
WARM_UP_AFTER_SECONDS = 0.15
"""By then the first requests are on their way, or the cache has answered and no SDK may be needed."""
LINK_ROUNDS = 2
_ADDRESS = re.compile(r"https?://[^\s<>\"]*[\w/]")


async def prepare(workspace: Workspace, user: User, meeting: Meeting, trace: Trace, briefing_id: str) -> Prepared:
    trace.emit(Stage("Looking in the CRM", 0.05))
    if meeting.sample:
        await asyncio.to_thread(load_sample, workspace, user)
    with trace.call("crm", meeting.company) as call:
        target = await asyncio.to_thread(resolve, workspace, user, meeting)
        call.outcome = target.match.account.label if target.match.account else target.match.reason
    async with aclosing(await asyncio.to_thread(_Run, workspace, user, meeting, target, trace, briefing_id)) as run:
        return await run.prepare()


class _Run:
    def __init__(
        self, workspace: Workspace, user: User, meeting: Meeting, target: Target, trace: Trace, briefing_id: str
    ) -> None:
        self.workspace, self.user, self.meeting, self.target, self.trace = workspace, user, meeting, target, trace
        self.today, self.prompt = workspace.today(), current_prompt(workspace)
        self.settings = settings = Settings.load(workspace)
        cache = Cache(workspace, dt.timedelta(hours=settings.cache_hours), briefing_id, meeting.refresh)
        web = SampleWeb(self.today) if meeting.sample else LiveWeb(settings, cache, self.today, meeting.background)
        self.research = Research(web, trace)
        self.opening = Opening(self.research, target)
        self.model = Model(settings, cache, trace, meeting.background) if settings.has_model else None
        self.writers = Writers(self.model, self.prompt.system, self.today, trace, self._show_draft)
        self.template = self.prompt.template(meeting.template)
        self.order = Order(meeting, self.template.sections, self.prompt.offer, Policy.load(workspace).notes_to_model)
        if self.model:
            self.order = replace(self.order, room=(self.model.room - len(self.prompt.system)) // 2)
        self.memory = Memory(workspace, user, briefing_id, meeting.sample)

        self.evidence = Evidence(Company(target.name, target.domains), self.today)
        self.earlier: Evidence | None = None
        self.ours = Ours()
        self.pointed: Pointed = {}
        self.found = Settled(self.evidence.company)
        self.gaps: list[str] = []
        self._weighed: object = None
        self._settled = False
        self._tasks: list[asyncio.Task[None]] = []

    async def prepare(self) -> Prepared:
        match = self.target.match
        if match.candidates and not match.account:
            return self._ambiguous(match.reason, account_choices(self.target))

        self.trace.emit(Stage("Searching and reading", 0.15))
        self._start(self.opening.run(), self._read_crm())
        _, waiting = await asyncio.wait(self._tasks, timeout=WARM_UP_AFTER_SECONDS)
        if waiting and self.model:
            self.model.warm_up()
        _, late = await asyncio.wait(self._tasks, timeout=PATIENCE_SECONDS)
        await self._weigh()
        if self.found.choices:
            await asyncio.gather(*self._tasks)
            await self._weigh()
        if self.found.choices:
            return self._ambiguous(self.found.question, self.found.choices)

        self.trace.emit(Stage("Writing, and looking for what is missing", 0.6))
        self._settled = True
        self._write()
        self._start(self._keep_reading(late), self._let_model_look())
        await asyncio.gather(*self._tasks)
        await self._weigh()
        if self.model:
            self.pointed = await point_at_titles(self.model, self.prompt.system, self.target.attendees, self.evidence)
            await self._weigh()
        self._write()
        self.trace.emit(Stage("Checking", 0.8))
        for reason in dict.fromkeys(await self.writers.finish()):
            self.gaps = [gap for gap in self.gaps if not gap.startswith(reason)]
            self.gaps.append(f"{reason} The sources' own sentences stand in for the model's.")
        return self._finished()

    async def aclose(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self.writers.aclose()
        await self.research.aclose()
        if self.model:
            await self.model.aclose()

    def _start(self, *work: Coroutine[Any, Any, None]) -> None:
        self._tasks += map(asyncio.create_task, work)

    async def _read_crm(self) -> None:
        """Show what is stored at once, then what the CRM service says now."""
        if not (account := self.target.match.account):
            return
        arguments = (self.workspace, self.user, account, self.target.attendees, self.today)
        history = await asyncio.to_thread(account_history, *arguments)
        self.evidence = replace(self.evidence, history=history)
        self._show_draft()
        documents = await asyncio.to_thread(document_pages, self.workspace, self.user, account.id)
        self.ours = replace(self.ours, history=history, documents=documents)
        if problem := await asyncio.to_thread(refresh_account, self.workspace, self.user, account):
            self.gaps.append(problem)
        elif account.external_ids:
            history = await asyncio.to_thread(account_history, *arguments)
            self.ours = replace(self.ours, history=history)

    async def _weigh(self) -> None:
        """Pick the evidence anew, if anything has come in."""
        hits, pages = self.research.hits, self.research.pages
        if self._weighed == (inputs := (hits, pages, self.ours, self.pointed)):
            return
        self._weighed = inputs
        found = await asyncio.to_thread(settle, self.target, hits, pages, self.research.moved)
        if found.choices and self._settled:  # a namesake turned up late: stay with the company that we began on
            chosen = replace(self.target, domains=self.evidence.company.domains or (found.choices[0].domain,))
            found = await asyncio.to_thread(settle, chosen, hits, pages, self.research.moved)
        self.found = found
        if not found.choices:
            self.earlier, notes = await asyncio.to_thread(self.memory.recall, self.target.match.account, found.company)
            topics = [spec.topic for spec in self.order.sections if spec.is_custom]
            ours = replace(self.ours, notes=notes)
            self.evidence = await asyncio.to_thread(weigh, self.target, found, ours, self.pointed, topics, self.today)

    def _write(self) -> None:
        self.writers.start(self.order.subjects(self.evidence))
        self._show_draft()

    async def _keep_reading(self, late: set[asyncio.Task[None]]) -> None:
        await self._follow_links()
        if late:
            await asyncio.gather(*late)
            await self._weigh()
            self._write()
            await self._follow_links()

    async def _follow_links(self) -> None:
        for _ in range(LINK_ROUNDS):
            people = zip(self.target.attendees, self.evidence.public_people, strict=True)
            unseen = [attendee for attendee, person in people if not seen_in_public(person)]
            wanted = unseen or len(self.evidence.profile) < 2
            if not wanted or not await self.opening.read_linked(self.evidence.company, unseen):
                return
            await self._weigh()
            self._show_draft()

    async def _let_model_look(self) -> None:
        if not (model := self.model) or not self.settings.research_tokens:
            return
        system, goal = self.prompt.system, "" if self.meeting.private_goal else self.meeting.goal
        self.research.offer([*map(home_page, self.evidence.company.domains), *_ADDRESS.findall(goal)])
        tools = ResearchTools(self.workspace, self.user, self.research, model, self.trace, system, self.meeting.sample)
        budget = Budget(self.settings.research_seconds or 0.75 * model.seconds, self.settings.research_tokens)
        try:
            request = research_request(self.evidence.public(), goal, self.today)
            if limit := await run_loop(model, system, [request], [*tools.all(), *await tools.connected()], budget):
                self.gaps.append(f"The model's research stopped at {limit}.")
        except ModelError as error:
            self.gaps.append(f"{error} The model did no research of its own.")
        self.gaps += tools.failures
        self.ours = replace(self.ours, systems=tuple(tools.received))

    def _show_draft(self) -> None:
        self.trace.emit(Drafted(self._ready({}, [])))

    def _ambiguous(self, reason: str, choices: list[Choice]) -> Prepared:
        message, people = f"{reason} Which do you mean?", unresearched(self.target)
        return Prepared(self._headed(status="ambiguous", message=message, choices=choices, attendees=people))

    def _finished(self) -> Prepared:
        target, research = self.target, self.research
        evidence = self.evidence = gaps.with_doubts(self.evidence, research)
        unread = list(gaps.research_gaps(research, target, evidence.company))
        unread += [gaps.CONTESTED] if self.found.contested else []
        if evidence.is_empty:
            message = gaps.what_would_help(target, evidence.company, research)
            missing = [target.match.reason, *unread, *self.gaps]
            return Prepared(
                self._headed(status="insufficient", message=message, attendees=people_of(evidence), gaps=missing)
            )
        notes = gaps.empty_section_notes(research, target)
        briefing = self._ready(notes, [*unread, *self.gaps, *([] if self.model else [gaps.NO_MODEL])])
        return Prepared(
            briefing, public_version(briefing, self.order, evidence, self.writers.written, notes, unread), evidence
        )

    def _ready(self, notes: dict[str, str], missing: list[str]) -> Briefing:
        changes = changes_between(self.earlier, self.evidence) if self.earlier else None
        content = laid_out(self.order, self.evidence, self.writers.written, notes, changes)
        return self._headed(status="ready", gaps=missing, choices=account_choices(self.target), **content)

    def _headed(self, **fields: Any) -> Briefing:
        company, match = self.evidence.company, self.target.match
        return Briefing(
            meeting=self.meeting,
            company=company.name,
            domain=company.domains[0] if company.domains else "",
            account_id=match.account.id if match.account else "",
            account_reason=match.reason if match.account and match.candidates else "",
            prepared_at=self.workspace.now(),
            prompt_version=self.prompt.version,
            template=self.template.name,
            usage=self.trace.usage(),
            **fields,
        )
