"""The two wire formats of the `openai` SDK: Responses for OpenAI and Azure, Chat Completions for other servers."""

import json
from collections.abc import Callable, Sequence
from dataclasses import asdict

import openai

from briefing.llm.answers import explained, read, unreachable, usable
from briefing.llm.messages import Json, Message, ModelBusy, Reply, Request, ToolCall, ToolOutput
from briefing.llm.prompted import arguments_text
from briefing.llm.window import REASONING_TOKENS
from briefing.settings import DEFAULT_MODEL, Settings
from tools.web.guard import trusted


class OpenAIWire:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        # Time-outs and retries belong to `Model`. The SDK would repeat a call that failed for lack of credit.
        self._client = openai.AsyncOpenAI(
            api_key=settings.model_key or "none",
            base_url=settings.base_url,
            max_retries=0,
            timeout=None,
            http_client=openai.DefaultAsyncHttpxClient(verify=trusted()),
        )

    async def send(self, request: Request) -> Reply:
        # Foundry serves other makers' models through Chat Completions only.
        if self._settings.preset.wire == "responses" and "responses" not in request.without:
            return await self._responses(request)
        return await self._chat(request)

    async def aclose(self) -> None:
        await self._client.close()

    async def _chat(self, request: Request) -> Reply:
        messages = [{"role": "system", "content": request.system}, *map(_chat_message, request.messages)]
        # Ollama reads only max_tokens. Reasoning models refuse it, and count their reasoning under the other name.
        optional: Json = {"max_tokens": request.reply_tokens}
        if "max_tokens" in request.without:
            optional = {"max_completion_tokens": request.reply_tokens + REASONING_TOKENS}
        optional["reasoning_effort"] = self._settings.model_effort
        optional["tools"] = [{"type": "function", "function": asdict(tool)} for tool in request.tools]
        return await self._post("chat/completions", request, {"messages": messages}, optional, _chat_reply)

    async def _responses(self, request: Request) -> Reply:
        items = [item for message in request.messages for item in _response_items(message)]
        # Wording a few passages needs no reasoning, but only of the default model do we know that it can go without.
        effort = self._settings.model_effort or ("none" if self._settings.model == DEFAULT_MODEL else "")
        reasons = effort != "none" or "reasoning" in request.without
        optional = {
            "max_output_tokens": request.reply_tokens + (REASONING_TOKENS if reasons else 0),
            "reasoning": effort and {"effort": effort},
            "tools": [{"type": "function", **asdict(tool)} for tool in request.tools],
        }
        body = {"instructions": request.system, "input": items, "store": False}
        return await self._post("responses", request, body, optional, _responses_reply)

    async def _post(
        self, path: str, request: Request, body: Json, optional: Json, as_reply: Callable[[Json], Reply]
    ) -> Reply:
        """The SDK's typed methods would spend more time on checking our request than all else here takes."""
        optional = {name: value for name, value in optional.items() if value and name not in request.without}
        try:
            content = await self._client.post(
                path, cast_to=bytes, body={"model": self._settings.model} | body | optional
            )
        except openai.APIStatusError as error:
            features = [*optional, "responses"] if path == "responses" else optional
            raise explained(self._settings, error.status_code, error.body, error.response.headers, features) from None
        except openai.APIConnectionError:
            raise unreachable(self._settings) from None
        return read(content, as_reply)


def _chat_message(message: Message) -> Json:
    if isinstance(message, str):
        return {"role": "user", "content": message}
    if isinstance(message, ToolOutput):
        return {"role": "tool", "tool_call_id": message.call.id, "content": message.text}
    calls = [
        {
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": json.dumps(call.replayable, ensure_ascii=False)},
        }
        for call in message.calls
    ]
    return {"role": "assistant", "content": message.text} | ({"tool_calls": calls} if calls else {})


def _chat_reply(answer: Json) -> Reply:
    choice, usage = answer["choices"][0], answer.get("usage") or {}
    message = choice["message"]
    calls = tuple(
        ToolCall(
            call.get("id") or f"call_{n}", call["function"]["name"], arguments_text(call["function"].get("arguments"))
        )
        for n, call in enumerate(message.get("tool_calls") or [])
    )
    cut_off = choice.get("finish_reason") in ("length", "content_filter")
    text = usable(message.get("content") or "", bool(calls), cut_off, refused=bool(message.get("refusal")))
    return Reply(text, calls, int(usage.get("prompt_tokens") or 0), int(usage.get("completion_tokens") or 0))


def _response_items(message: Message) -> Sequence[Json]:
    if isinstance(message, str):
        return [{"role": "user", "content": message}]
    if isinstance(message, ToolOutput):
        return [{"type": "function_call_output", "call_id": message.call.id, "output": message.text}]
    if message.items and "type" in message.items[0]:  # a conversation may have begun on another kind of server
        return message.items
    calls = (
        {"type": "function_call", "call_id": c.id, "name": c.name, "arguments": c.arguments} for c in message.calls
    )
    return [*([{"role": "assistant", "content": message.text}] if message.text else []), *calls]


def _responses_reply(answer: Json) -> Reply:
    if answer.get("status") == "failed":
        raise ModelBusy("The model server failed while answering.")
    items, usage = tuple(answer["output"]), answer.get("usage") or {}
    said = [item for item in items if item["type"] == "message" and item.get("phase") != "commentary"]
    parts = [part for item in said for part in item["content"]]
    calls = tuple(ToolCall(i["call_id"], i["name"], i["arguments"]) for i in items if i["type"] == "function_call")
    text = "\n".join(part["text"] for part in parts if part["type"] == "output_text")
    refused = any(part["type"] == "refusal" for part in parts)
    text = usable(text, bool(calls), answer.get("status") == "incomplete", refused)
    return Reply(text, calls, int(usage.get("input_tokens") or 0), int(usage.get("output_tokens") or 0), items)
