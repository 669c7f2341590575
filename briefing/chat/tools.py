"""The tools of a conversation, and the rule of which ones private text rules out."""

import asyncio
import hashlib
import inspect
import json
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from briefing.apis.service import Operation, send
from briefing.chat.lookups import Lookups
from briefing.chat.records import Approval
from briefing.chat.web import Topic
from briefing.documents import Passage
from briefing.llm.messages import ToolSpec
from briefing.meeting import MAX_NAME_CHARACTERS
from briefing.research.loop import Pause
from briefing.research.toolbox import Tool, as_tool
from briefing.research.tools import ResearchTools
from briefing.text import joined
from briefing.text.terms import terms
from tools.errors import ToolError

MOST_COMPANIES, MOST_OPERATIONS = 5, 40
DECLINED = "The rep declined this request, so it was not sent. Do not try it again."


class ChatTools:
    def __init__(self, lookups: Lookups, web: ResearchTools, operations: Sequence[Operation], has_crm: bool) -> None:
        self._lookups, self._web, self._turn = lookups, web, lookups.turn
        self._operations = _most_useful(operations, self._turn.question, web.model.room // 3)
        crm = lookups.crm
        reads = (crm.list_stages, crm.find_deals, crm.find_accounts, crm.find_contacts, crm.find_activities)
        self._always = [*map(self._crm_tool, reads if has_crm else ()), as_tool(self.research_companies)]

    def offered(self) -> list[Tool]:
        """For one round. Its calls are all written before any is answered, so what counts is what is private now."""
        private, web = self._turn.private, self._web
        browsing = [] if private else [*([web.search] if web.research.can_search else []), web.read_page]
        return [
            *(Tool(operation.spec, partial(self._call_api, operation, private)) for operation in self._operations),
            *self._always,
            *map(as_tool, browsing),
        ]

    async def research_companies(self, companies: list[str], topic: Topic) -> str:
        """Research companies on the web by name: their news, what they do, or the rep's question."""
        if not 0 < len(companies) <= MOST_COMPANIES or not all(
            0 < len(name) <= MAX_NAME_CHARACTERS for name in companies
        ):
            raise ToolError(f"Give 1 to {MOST_COMPANIES} company names.")

        async def one(name: str) -> str:
            try:
                return self._shown(await self._lookups.company(name, topic)) or f"Nothing was found on {name}."
            except ToolError as error:
                return f"Error: {error}"

        return "\n".join([*await asyncio.gather(*map(one, dict.fromkeys(companies))), *self._web.research.gaps])

    def outcome(self, name: str, arguments: str) -> str:
        """What came of a call that waited for the rep."""
        approval = next(one for one in self._turn.approvals if one.id == _call_id(name, arguments))
        if approval.is_open:
            raise Pause
        if approval.state != "sent":
            raise ToolError(approval.error or DECLINED)
        return self._shown(approval.reply)

    def _crm_tool(self, read: Callable[..., list[Passage]]) -> Tool:
        async def run(**filters: Any) -> str:
            return self._shown(await self._lookups.records(read, **filters))

        return _with_defaults(read, run)

    async def _call_api(self, operation: Operation, private: bool, arguments: str) -> str:
        request, name = operation.request(arguments), operation.spec.name
        self._turn.private |= operation.own  # even its errors are private
        if operation.is_read and (operation.own or not private):
            with self._web.trace.call("api", joined(" · ", request.title, request.about), by_model=True):
                return self._shown(await send(self._web.workspace, self._web.user, request))
        if (call_id := _call_id(name, arguments)) not in (one.id for one in self._turn.approvals):
            self._turn.approvals.append(Approval(id=call_id, is_read=operation.is_read, request=request))
        return self.outcome(name, arguments)

    def _shown(self, passages: Sequence[Passage]) -> str:
        self._turn.private |= any(passage.private for passage in passages)
        self._turn.context.results[:0] = passages
        return self._web.numbered.show(passages)


def _with_defaults(typed: Callable[..., object], run: Callable[..., Awaitable[str]]) -> Tool:
    """A tool with the signature and docstring of `typed`, whose every argument a model may leave out."""
    signature = inspect.signature(typed)
    vars(run).update(__signature__=signature)
    run.__name__, run.__doc__ = typed.__name__, typed.__doc__
    tool, defaults = as_tool(run), {name: parameter.default for name, parameter in signature.parameters.items()}

    async def filled(written: str) -> str:
        given = {name: value for name, value in _parsed(written).items() if value not in (None, "")}
        return await tool.run(json.dumps(defaults | given))

    properties = {name: _brief(schema) for name, schema in tool.spec.parameters["properties"].items()}
    return Tool(replace(tool.spec, parameters={"type": "object", "properties": properties}, strict=False), filled)


def _brief(schema: dict[str, Any]) -> dict[str, Any]:
    """A small model has little room, and the limits are checked anyway."""
    return {key: value for key, value in schema.get("anyOf", [schema])[0].items() if key in ("type", "enum", "format")}


def _parsed(arguments: str) -> dict[str, Any]:
    try:
        if isinstance(given := json.loads(arguments or "{}"), dict):
            return given
    except (ValueError, RecursionError):
        pass
    raise ToolError("The arguments are not a JSON object. Call again with JSON that fits the schema.")


def _call_id(name: str, arguments: str) -> str:
    return hashlib.sha256(json.dumps([name, _parsed(arguments)], sort_keys=True).encode()).hexdigest()[:16]


def _most_useful(operations: Sequence[Operation], question: str, room: int) -> list[Operation]:
    """As many as fit the model's window, those closest to the question first."""

    def closeness(spec: ToolSpec) -> int:
        return len(terms(question) & terms(f"{spec.name} {spec.description}"))

    chosen: list[Operation] = []
    for operation in sorted(operations, key=lambda operation: -closeness(operation.spec))[:MOST_OPERATIONS]:
        size = len(operation.spec.description) + len(json.dumps(operation.spec.parameters))
        if size <= room or not chosen:
            chosen.append(operation)
            room -= size
    return chosen
