"""The agent loop: the model calls tools, several at once, until it is content or a budget ends."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from briefing.llm.messages import Message, ToolCall, ToolOutput
from briefing.llm.model import Model
from briefing.research.toolbox import Tool, run_call

MAX_ROUNDS = 10
MAX_CALLS_PER_ROUND = 12
MAX_FAILED_ROUNDS = 3
"""In a row. A model that has not repaired its calls by then will not."""
Tools = Sequence[Tool] | Callable[[], Sequence[Tool]]
"""A function is asked again before each round."""


@dataclass(frozen=True)
class Budget:
    seconds: float
    tokens: int


class Pause(Exception):
    """Raised by a tool whose call has to wait for the rep. The loop ends after the round, with that call unanswered."""


async def run_loop(model: Model, system: str, messages: list[Message], tools: Tools, budget: Budget) -> str:
    """Extend `messages` with each reply and tool output. Gives the limit that stopped it, or "" if none did."""
    spent = failed = 0
    try:
        async with asyncio.timeout(budget.seconds):
            for number in range(1, MAX_ROUNDS + 1):
                if spent >= budget.tokens:
                    return f"its limit of {budget.tokens:,} tokens"
                offered = tools() if callable(tools) else tools
                purpose = f"Decide what to look up, round {number}"
                reply = await model.ask(purpose, system, messages, [tool.spec for tool in offered])
                spent += reply.tokens_in + reply.tokens_out
                outputs = await asyncio.gather(*(_answer(offered, call, n) for n, call in enumerate(reply.calls)))
                messages += [reply, *filter(None, outputs)]
                if not outputs or None in outputs:
                    return ""
                failed = failed + 1 if all(output and output.text.startswith("Error:") for output in outputs) else 0
                if failed == MAX_FAILED_ROUNDS:
                    return f"its limit of {MAX_FAILED_ROUNDS} rounds of failed calls"
    except TimeoutError:
        return f"its limit of {budget.seconds:g} seconds"
    return f"its limit of {MAX_ROUNDS} rounds"


async def _answer(tools: Sequence[Tool], call: ToolCall, position: int) -> ToolOutput | None:
    if position >= MAX_CALLS_PER_ROUND:
        return ToolOutput(call, "Error: too many calls at once.")
    try:
        return await run_call(tools, call)
    except Pause:
        return None
