"""What each reply of a service means. It is decided here, once, by the status first."""

import json
import re
import time
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from ..failures import Failure, GiveUp, ShutOut, TryAgain
from .text import one_line

LONGEST_WAIT = 300  # seconds; a service that asks for more is done for today
HTTP_LIBRARIES = {"httpx", "httpx2", "openai", "aiohttp", "requests", "urllib", "ssl"}
HTTP_LIBRARIES |= {"httpcore", "httpcore2", "socket", "socksio"}
ASKED_WAIT = re.compile(r"(?:retry.after\w*|(?:retry|again) in)\W+(\d[\w.]* ?[a-z]*)")
DURATION = re.compile(r"(\d+(?:\.\d+)?) ?(ms|milli|m|h)?")  # twice in "1m30s"
SECONDS_IN = {"ms": 0.001, "milli": 0.001, "m": 60, "h": 3600, "": 1}


class Fault(Failure):
    """A failure in a service's own words, with the setting that is behind it."""

    def __init__(self, words: str, blame: str = "", wait: float | None = None):
        super().__init__(words)
        self.words = words
        self.blame = blame  # "key", "address" and so on
        self.wait = wait
        self.status = 0
        self.service = ""  # these two are filled in by what made the call
        self.setting = ""

    def __str__(self) -> str:
        service = f"{self.service}: " if self.service else ""
        advice = f" Check {self.setting}." if self.setting else ""
        return f"{service}{self.words.rstrip('.')}.{advice}"


class Busy(Fault, TryAgain):
    """A rate limit, or an overloaded server."""


class Crowded(Busy):
    """The calls under way share one window, and together they overflow it."""


class Barred(Fault, ShutOut):
    """A wrong key, address or model; no credit; a daily limit."""


class Refused(Fault, GiveUp):
    """The service will not deal with this request's content."""


class Rejected(Refused):
    """A bad request, with no word that we know of on what is bad in it."""


class NoSchema(Refused):
    """The server takes no JSON schema."""


class TooLong(Refused):
    """The prompt does not fit the model's window."""


class Unaffordable(Refused):
    """The credit covers a reply, but not the longest that the model could give."""


class Meaning(NamedTuple):
    statuses: tuple[int, ...]
    phrases: tuple[str, ...]  # the body has one of these; if none is given, any body
    failure: type[Fault]
    blame: str = ""


BAD_REQUEST = (400, 422)
# Local servers report a prompt that does not fit with any of these.
OVERFLOW = (200, 400, 422, 500)
# The first row that fits decides. A reply that fits none is tried three times.
MEANINGS = [
    Meaning((401,), (), Barred, "key"),
    Meaning((400,), ("valid api key", "key not valid"), Barred, "key"),
    Meaning((402,), ("in_flight_budget",), Busy),
    Meaning((402,), ("can only afford",), Unaffordable, "account"),
    Meaning((403,), ("flagged", "support this site", "longer supported"), Refused),
    Meaning((402, 403, 412), (), Barred, "account"),
    Meaning((404, 405), (), Barred, "name"),
    Meaning((400,), ("model_not_found", "valid model", "model not"), Barred, "name"),
    Meaning((400, 429), ("credit balance", "credit_balance"), Barred, "account"),
    Meaning((429,), ("insufficient_quota", "limit: 0", "perday"), Barred, "account"),
    Meaning((429,), ("keyless free",), Barred, "key"),
    Meaning((429,), ("request too large",), TooLong, "context"),
    Meaning((429, 503, 529), (), Busy),
    Meaning((413,), (), TooLong, "context"),
    Meaning(OVERFLOW, ("context size has been exceeded",), Crowded),
    Meaning(OVERFLOW, ("context length", "context_length"), TooLong, "context"),
    Meaning(OVERFLOW, ("context size", "context_size"), TooLong, "context"),
    Meaning(OVERFLOW, ("context window", "context limit"), TooLong, "context"),
    Meaning(BAD_REQUEST, ("is too long", "number of tokens"), TooLong, "context"),
    Meaning(BAD_REQUEST, ("content_filter", "content exists risk"), Refused),
    Meaning(BAD_REQUEST, ("reasoning_effort", "support thinking"), Barred, "effort"),
    Meaning(BAD_REQUEST, ("response_format", "json_schema"), NoSchema),
    Meaning(BAD_REQUEST, (), Rejected),
]


def classify(status: int, body: str, retry_after: str = "") -> Fault:
    fault = look_up(status, body, retry_after)
    fault.status = status
    return fault


def look_up(status: int, body: str, retry_after: str) -> Fault:
    words = f"HTTP {status} {own_words(body)}".strip()
    lower = body.lower()
    for meaning in MEANINGS:
        says_so = not meaning.phrases or any(it in lower for it in meaning.phrases)
        if status in meaning.statuses and says_so:
            if meaning.failure is not Busy:
                return meaning.failure(words, meaning.blame)
            wait = header_wait(retry_after) or body_wait(lower)
            if wait and wait > LONGEST_WAIT:
                return Barred(words, "account")
            return Busy(words, wait=wait)
    return Fault(words)


def error_inside(error: object) -> Fault:
    """Some servers send their error with a 200, and the real status as its code."""
    code = error.get("code") if isinstance(error, dict) else None
    return classify(code if isinstance(code, int) else 200, json.dumps(error))


def json_object(response: Any) -> dict[str, Any]:
    """The body of a successful response from either SDK."""
    try:
        body = response.json()
    except ValueError:
        body = None
    if not isinstance(body, dict):
        raise Fault(f"the reply was not JSON: {own_words(response.text)}", "address")
    return body


def diagnose(error: Exception) -> Failure | None:
    """The failure that an exception stands for, or None if it is a bug."""
    if isinstance(error, Failure):
        return error
    response = getattr(error, "response", None)
    if response is not None and hasattr(response, "status_code"):
        retry_after = response.headers.get("retry-after", "")
        return classify(response.status_code, response.text, retry_after)
    if isinstance(error, TimeoutError):
        return Fault("no reply in time", "timeout")
    library = type(error).__module__.partition(".")[0]
    if isinstance(error, ConnectionError) or library in HTTP_LIBRARIES:
        cause = error.__cause__ or error
        reason = str(cause) or type(cause).__name__
        return Fault(f"the connection failed: {reason}", "address")
    return None


def own_words(body: str) -> str:
    """The message in an error's body, without the JSON or HTML around it."""
    try:
        value = json.loads(body)
    except ValueError:
        value = re.sub(r"<[^<>]*>", " ", body)
    if isinstance(value, list) and value:
        value = value[0]
    for field in ("error", "message", "detail"):
        if isinstance(value, dict) and value.get(field):
            value = value[field]
    message = one_line(str(value))
    if len(message) > 400:  # cut between words, as half of a key would not be hidden
        message = message[:400].rpartition(" ")[0] + "…"
    return message


def header_wait(retry_after: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", retry_after):
        return float(retry_after)
    try:
        return max(parsedate_to_datetime(retry_after).timestamp() - time.time(), 1)
    except ValueError:
        return None


def body_wait(body: str) -> float | None:
    """From "retry after 57s", "try again in 1m30s" or "retry_after_seconds": 12."""
    asked = ASKED_WAIT.search(body)
    if not asked:
        return None
    durations = DURATION.findall(asked[1])
    return sum(float(amount) * SECONDS_IN[unit] for amount, unit in durations) or None
