"""Send one prompt to the model. If a fault has a cure, arm it for the next try."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from ..failures import Failure, GiveUp
from .completions import CutOff, Empty, Usage, parse_completion, raw_text, whole_text
from .habits import Habits
from .prices import Bill
from .replies import Busy, Fault, NoSchema, Rejected, TooLong, Unaffordable
from .run import LEAST_ROOM, MATERIAL_SHARE, TOKEN_CAP, Attempt, Run, current_attempt
from .settings import SMALLEST_CONTEXT
from .tokens import count_tokens

USUAL_REPLY = 1000  # tokens, set aside under --max-tokens
LARGE_CAP = 8192  # tokens; enough for a report


class Truncated(TooLong):
    """The server seems to have read only as much of the prompt as its window holds."""

    def __init__(self, window: int):
        super().__init__(f"only {window} tokens of the prompt were read", "context")
        self.window = window


async def converse(
    run: Run, system: str, user: str, schema: dict[str, Any] | None = None
) -> str:
    """One try. A retry builds the prompt again, to fit what is known by then."""
    attempt = current_attempt.get(Attempt())
    model = run.model()
    habits = attempt.trial.on(model.habits)
    messages = [
        {"role": "system", "content": run.mask(system)},
        {"role": "user", "content": run.mask(user)},
    ]
    size = sum(count_tokens(message["content"]) for message in messages)
    request = {"messages": messages} | options(run, attempt, habits, schema, size)
    written = 0

    async def send() -> str:
        nonlocal written
        with tokens_set_aside(run, attempt, size + USUAL_REPLY):
            choice, usage = parse_completion(await run.chat(request))
        written = usage.written() or count_tokens(raw_text(choice))
        charge(run, attempt, request, usage, usage.prompt_tokens or size, written)
        if usage.prompt_tokens and looks_truncated(usage.prompt_tokens, size):
            raise Truncated(usage.prompt_tokens)
        return whole_text(choice)

    try:
        text = await model.call(send)
    except Fault as fault:
        if arm_cure(run, attempt, fault, habits, bool(schema), size, written):
            raise Busy(str(fault), wait=0) from None
        raise
    attempt.trial.succeeded(model.habits)
    return run.mask(text)


def options(
    run: Run, attempt: Attempt, habits: Habits, schema: dict[str, Any] | None, size: int
) -> dict[str, Any]:
    """Servers reject what they do not know, so nothing is sent without a reason."""
    settings = run.settings
    is_openai = settings.model_host() == "api.openai.com"
    model = settings.writer() if attempt.writing else settings.model
    request: dict[str, Any] = {"model": model}
    if schema and habits.takes_schema:
        strict = {"name": schema["title"], "schema": schema, "strict": True}
        request["response_format"] = {"type": "json_schema", "json_schema": strict}
    if settings.effort and not attempt.writing:
        request["reasoning_effort"] = settings.effort
    if habits.output_cap:
        name = "max_completion_tokens" if is_openai else "max_tokens"
        request[name] = min(habits.output_cap, max(run.window() - size, USUAL_REPLY))
    if is_openai and charges_for_caching(model):
        request["prompt_cache_options"] = {"mode": "explicit"}  # ours are never reread
    return request


def charges_for_caching(model: str) -> bool:
    version = re.match(r"gpt-(\d+)(?:\.(\d+))?", model)
    return version is not None and (int(version[1]), int(version[2] or 0)) >= (5, 6)


@contextmanager
def tokens_set_aside(run: Run, attempt: Attempt, tokens: int) -> Iterator[None]:
    """Count a call before it is sent, or calls side by side would all pass the cap."""
    cap = run.brief.max_tokens
    committed = run.usage["tokens"] + run.tokens_under_way
    if cap and not attempt.writing and committed + tokens > cap:
        run.out_of_tokens = True
        raise GiveUp(TOKEN_CAP)
    run.tokens_under_way += tokens
    try:
        yield
    finally:
        run.tokens_under_way -= tokens


def charge(
    run: Run,
    attempt: Attempt,
    request: dict[str, Any],
    usage: Usage,
    read: int,
    written: int,
) -> None:
    attempt.tokens += read + written
    run.usage.update(tokens=read + written, tokens_in=read, tokens_out=written)
    run.bills.append(Bill(request["model"], usage))


def looks_truncated(read: int, sent: int) -> bool:
    """Ollama cuts a long prompt without a word, to its window or to half of it.

    Tokenizers differ and cached tokens may go uncounted, so a low count alone is no
    evidence: it must also be the size of a window, give or take a few tokens.
    """

    def near(size: int) -> bool:
        return size >= 1000 and abs(read - size) <= 4

    power_of_two = any(near(2**power) for power in range(10, 21))
    round_number = near(round(read / 500) * 500) or near(round(read / 512) * 512)
    if power_of_two:
        return read < 0.98 * sent
    return round_number and read < 0.65 * sent


def arm_cure(
    run: Run,
    attempt: Attempt,
    fault: Failure,
    habits: Habits,
    has_schema: bool,
    size: int,
    written: int,
) -> bool:
    """Change one thing about the next try. False if nothing is left to change."""
    trial = attempt.trial
    if isinstance(fault, CutOff):
        if written > trial.longest_cut_reply:
            trial.longest_cut_reply = written
            if run.window() - size > 1.2 * written:
                trial.change("output_cap", max(LARGE_CAP, 2 * written), certain=False)
                return True
        # A higher cap gave no more, or could not: the window is what is full.
        window = min(size + written, run.window() * 3 // 4)
        first_shrink = "window" not in trial.changes
        return first_shrink and shrink(run, attempt, window, certain=False)
    if isinstance(fault, Truncated):
        return shrink(run, attempt, min(fault.window, size * 3 // 4), certain=False)
    if isinstance(fault, TooLong):
        return shrink(run, attempt, size * 3 // 4, certain=True)
    if isinstance(fault, Unaffordable):
        amount = re.search(r"afford (\d+)", fault.words)
        cap = min(int(amount[1]), LARGE_CAP) if amount else 0
        if cap < USUAL_REPLY or cap == habits.output_cap:
            return False
        trial.change("output_cap", cap, certain=True)
        return True
    if isinstance(fault, Rejected) and trial.longest_cut_reply:
        lower_cap = (habits.output_cap or 0) // 2
        if lower_cap > trial.longest_cut_reply:
            trial.change("output_cap", lower_cap, certain=False)
            return True
        fault.words = f"the reply was cut off, and a higher cap refused: {fault.words}"
        return False
    sent_schema = has_schema and habits.takes_schema
    if sent_schema and isinstance(fault, NoSchema | Rejected | Empty):
        trial.change("takes_schema", False, certain=isinstance(fault, NoSchema))
        return True
    return False


def shrink(run: Run, attempt: Attempt, window: int, certain: bool) -> bool:
    window = max(window, SMALLEST_CONTEXT)
    room_lost = MATERIAL_SHARE * (run.window() - window)
    tried = attempt.trial.changes.get("window", run.settings.context)
    if window >= tried or run.room() - room_lost < LEAST_ROOM:
        return False
    attempt.trial.change("window", window, certain)
    return True
