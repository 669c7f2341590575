"""What a model server's answers mean, whatever the wire format."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from email.utils import mktime_tz, parsedate_tz
from time import time

from briefing.llm.messages import Json, ModelBusy, ModelError, ModelRefused, NoAnswer, Reply, TooLong, Unsupported
from briefing.settings import Settings
from briefing.text import shorten

_BILLING = re.compile("insufficient_quota|credit_balance|spend_limit|usage_limit|billing_not_active")
_TOO_LONG = re.compile(
    r"context.(length|size|window)|maximum model length|(prompt|input) is too long|too many input tokens"
)
_WINDOW = re.compile(
    r"(?:n_ctx=|maximum (?:context|model) length (?:is|of) |max length of )(\d{3,8})\b|> (\d{3,8}) maximum"
)
_CANNOT = re.compile(r"(?:not|n't|un) ?support|no endpoints|requires? --|not (?:permitted|allowed|enabled)|unrecogni")
_TOOLS = re.compile(r"\btools\b(?![.\[])|tool.(?:use|call|choice)|function.call")
_NO_RESPONSES = re.compile(r"operationnotsupported|operation is unsupported|not supported .{0,12}responses")
MAX_ERROR_CHARACTERS = 4_000


def explained(
    settings: Settings, status: int, body: object, headers: Mapping[str, str], optional: Collection[str]
) -> ModelError:
    """The error for a failed request. `optional` names what was sent that we could do without."""
    error = body if isinstance(body, dict) else {"message": body or ""}
    message = str(error.get("message") or error.get("detail") or "")
    codes = f"{error.get('type')} {error.get('code')}"
    said = f"{codes} n_ctx={error.get('n_ctx')} {message[:MAX_ERROR_CHARACTERS]}".lower()
    if status == 402 or _BILLING.search(codes):
        return ModelRefused("The model account has no credit left. An admin can add more.")
    if status == 401 or (status == 403 and re.search("authentication failed|api key|security token|signature", said)):
        return ModelRefused("The model server refused the key. An admin can enter a new one.")
    if status == 403:
        return ModelRefused(f"The key may not use the model {settings.model}, or not from this region.")
    if status == 429:
        return ModelBusy("The model's rate limit was reached.", _retry_after(headers))
    if status == 413 or _TOO_LONG.search(said):
        stated = _WINDOW.search(said)
        return TooLong(int(stated[1] or stated[2]) if stated else 0)
    if feature := _refused_feature(str(error.get("param")), said, optional):
        return Unsupported(feature)
    if status == 404 or "model identifier is invalid" in said:
        return ModelRefused(f"The server has no model {settings.model}. An admin can check name and address.")
    if status in (408, 409) or status >= 500:
        return ModelBusy(f"The model server is down or overloaded (error {status}).", _retry_after(headers))
    if error.get("code") == "content_filter":
        return ModelError("The model server's content filter refused the text.")
    message = message.replace(settings.model_key, "…") if settings.model_key else message
    return ModelError(f"The model server refused a request: {shorten(message, 200).rstrip('.') or status}.")


def _refused_feature(parameter: str, said: str, optional: Collection[str]) -> str | None:
    if (parameter := parameter.partition(".")[0]) in optional and parameter != "tools":
        return parameter
    if "responses" in optional and _NO_RESPONSES.search(said):
        return "responses"
    if not _CANNOT.search(said):
        return None
    if "tools" in optional and _TOOLS.search(said) and "schema" not in said:
        return "tools"
    if "reasoning_effort" in optional and "thinking" in said:  # Ollama's word for it
        return "reasoning_effort"
    return next((name for name in optional if name not in ("tools", "responses") and name in said), None)


def _retry_after(headers: Mapping[str, str]) -> float:
    value = headers.get("retry-after", "")
    if re.fullmatch(r"\d{1,9}(\.\d+)?", value):
        return float(value)
    moment = parsedate_tz(value)
    return mktime_tz(moment) - time() if moment and moment[0] <= 9_999 else 0


def unreachable(settings: Settings) -> ModelBusy:
    return ModelBusy(f"The model server at {settings.model_host} could not be reached.")


def read(content: bytes, as_reply: Callable[[Json], Reply]) -> Reply:
    try:
        reply = as_reply(json.loads(content))
        "".join([reply.text, *(call.id + call.name + call.arguments for call in reply.calls)]).encode()
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
        raise ModelError("The model server sent an answer that could not be read.") from None
    return reply


def usable(text: str, has_calls: bool, cut_off: bool, refused: bool) -> str:
    """The reply's whole lines. Half a sentence can say the opposite of the whole."""
    if refused:
        raise ModelError("The model declined to answer.")
    text = text.rpartition("</think>")[2].partition("<think>")[0]
    text = (text.rpartition("\n")[0] if cut_off else text).strip()
    if cut_off and not (text or has_calls):
        raise NoAnswer
    return text
