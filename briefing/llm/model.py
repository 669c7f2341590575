"""A model as the agent uses it: cached, traced, fitted to its window, limited in time and concurrency, and retried."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from pydantic import TypeAdapter

from briefing.events import Trace
from briefing.llm.abilities import Abilities, recall, remember
from briefing.llm.messages import (
    Message,
    ModelBusy,
    ModelError,
    ModelRefused,
    NoAnswer,
    Reply,
    Request,
    TooLong,
    ToolSpec,
    Unsupported,
    Wire,
)
from briefing.llm.prompted import before_imitation, in_words, is_stuck, with_written_calls
from briefing.llm.window import CHARACTERS_PER_TOKEN, REASONING_TOKENS, fitted, prompt_tokens, size
from briefing.settings import Settings
from briefing.store.cache import Cache
from briefing.store.pace import wait_turn
from tools.web.guard import looks_public

HOSTED_SECONDS, LOCAL_SECONDS = 60, 600
RETRY_WAITS = (0.5, 2.0)
MAX_RETRY_AFTER_SECONDS = 20
MAX_SHRINKS = 3
_REPLY = TypeAdapter(Reply)


def _open_wire(settings: Settings) -> Wire:
    if not settings.model_url and settings.preset.key != "openai":
        raise ModelRefused(f"The model server ({settings.preset.title}) has no address. An admin can enter it.")
    if settings.preset.wire == "converse":
        from briefing.llm.converse import ConverseWire

        return ConverseWire(settings)
    from briefing.llm.openai_wires import OpenAIWire  # the SDK takes half a second to import

    return OpenAIWire(settings)


class Model:
    def __init__(self, settings: Settings, cache: Cache, trace: Trace, background: bool = False) -> None:
        by_address = HOSTED_SECONDS if looks_public(settings.model_host) else LOCAL_SECONDS
        self.seconds = settings.model_seconds or settings.preset.seconds or by_address
        self.abilities = recall(cache.workspace, settings)
        self._guessed_window = 0
        self._reasons = False
        """It has spent a whole reply on reasoning, so from then on it is given room for both."""
        self._settings, self._cache, self._trace = settings, cache, trace
        self._slots = asyncio.Semaphore(settings.model_concurrency or settings.preset.concurrency)
        self._background = background
        self._wire: asyncio.Task[Wire] | None = None
        self._dead: ModelError | None = None

    @property
    def window(self) -> int:
        """In tokens."""
        limits = (self._settings.model_window, self.abilities.window, self._guessed_window)
        return min(filter(None, limits), default=self._settings.preset.window)

    @property
    def prompt_tokens(self) -> int:
        """What fits the window beside the reply. Instructions and tools count too."""
        return prompt_tokens(self.window, self._reply_tokens)

    @property
    def room(self) -> int:
        """The same in characters of prose."""
        return self.prompt_tokens * CHARACTERS_PER_TOKEN

    @property
    def _reply_tokens(self) -> int:
        return min(self._settings.reply_tokens, self.window // 4)

    def warm_up(self) -> "asyncio.Task[Wire]":
        """Load the SDK in the background, for a caller that is waiting on something else anyway."""
        self._wire = self._wire or asyncio.create_task(asyncio.to_thread(_open_wire, self._settings))
        return self._wire

    async def ask(
        self, purpose: str, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec] = ()
    ) -> Reply:
        settings = self._settings
        key = ["model", settings.base_url, settings.model, settings.model_effort, self.window, self._reply_tokens]
        with self._trace.call("model", purpose) as call:
            reply, call.cached_at = await self._cache.through(
                [*key, system, repr((messages, tools))], _REPLY, lambda: self._answer(system, messages, tools)
            )
            call.tokens_in, call.tokens_out = reply.tokens_in, reply.tokens_out
            call.outcome = ", ".join(tool_call.name for tool_call in reply.calls)
            if reply.shortened:
                call.outcome += f"{'; ' if reply.calls else ''}results were shortened to fit the model's window"
        return reply

    async def learn(self, abilities: Abilities) -> None:
        self.abilities = abilities
        await asyncio.to_thread(remember, self._cache.workspace, self._settings, abilities)

    async def aclose(self) -> None:
        if self._wire:
            with suppress(ModelRefused):  # it never opened
                await (await self._wire).aclose()

    async def _answer(self, system: str, messages: Sequence[Message], tools: Sequence[ToolSpec]) -> Reply:
        wire = await asyncio.shield(self.warm_up())
        waits, shrinks = iter(RETRY_WAITS), iter(range(MAX_SHRINKS))
        async with self._slots:
            while not self._dead:
                request = fitted(
                    Request(system, messages, tools, self._reply_tokens, self.abilities.refused), self.window
                )
                if had_room := self._reasons:
                    spare = prompt_tokens(self.window, request.reply_tokens) - size(request)
                    request = replace(request, reply_tokens=request.reply_tokens + min(spare, REASONING_TOKENS))
                try:
                    return replace(await self._send(wire, request), shortened=request.messages != list(messages))
                except TimeoutError:
                    self._dead = ModelError(f"The model gave no answer in {self.seconds:g} seconds.")
                except NoAnswer:
                    if had_room:
                        raise
                    self._reasons = True
                except ModelRefused as error:
                    self._dead = error
                except Unsupported as error:
                    await self.learn(replace(self.abilities, refused=self.abilities.refused | {error.feature}))
                except TooLong as error:
                    if next(shrinks, None) is None:
                        raise
                    await self._shrink(request, error.window)
                except ModelBusy as error:
                    if (wait := next(waits, None)) is None or error.retry_after > MAX_RETRY_AFTER_SECONDS:
                        raise
                    await asyncio.sleep(max(wait, error.retry_after))
        raise self._dead

    async def _send(self, wire: Wire, request: Request) -> Reply:
        await wait_turn(self._cache.workspace, "model", self._settings.model_calls_per_minute / 60, self._background)
        prompted = "tools" in request.without
        async with asyncio.timeout(self.seconds):
            reply = await wire.send(in_words(request) if prompted else request)
        if not (reply.text or reply.calls or request.tools):
            raise NoAnswer
        # Where a server reports no usage, an estimate keeps the token budget working.
        reply = replace(reply, tokens_in=reply.tokens_in or size(request))
        # A server that takes tools may still fail to spot a call in what its model writes.
        if reply.calls or not request.tools or not (prompted or self._settings.preset.wire == "chat"):
            return reply
        if not is_stuck(reply := with_written_calls(reply, request), request):
            return reply
        last = await self._send(wire, replace(request, tools=()))  # with no tools in sight, it answers
        spent_in, spent_out = reply.tokens_in + last.tokens_in, reply.tokens_out + last.tokens_out
        return Reply(before_imitation(last.text), (), spent_in, spent_out)

    async def _shrink(self, request: Request, stated: int) -> None:
        """Take the server's word for its window. Failing that, or if our estimate was low, guess for this run only."""
        needed = size(request) + request.reply_tokens
        self._guessed_window = min(self.window, stated if 0 < stated < needed else needed * 2 // 3)
        if stated:
            await self.learn(replace(self.abilities, window=stated))
