"""What went wrong, and what to do about it: wait, try again, or stop asking that service."""

import re

LONGEST_WAIT = 300  # seconds; a service that asks for more is done for today
SHUT_OUT = r"^HTTP 40[124]|insufficient_quota|credit.balance|API key not valid|keyless free tier"
WAIT = r"(?i)(?:retry.after(?:_seconds)?|(?:retry|again) in)\W+(\d+\.?\d*) ?(ms|m|h)?"
CHECK_MODEL = "Check OPENAI_API_KEY (or FIREWORKS_API_KEY), OPENAI_MODEL and OPENAI_BASE_URL."
ADVICE = {"model": CHECK_MODEL, "web": "Check FIRECRAWL_API_KEY and FIRECRAWL_BASE_URL."}


class Failure(Exception):
    """A step failed. `wait` is how long to pause before trying again, where that is known."""

    def __init__(self, cause: str, wait: float | None = None):
        super().__init__(cause)
        self.wait = wait
        self.hopeless = re.search(SHUT_OUT, cause) if wait is None else wait > LONGEST_WAIT


def diagnose(error: Exception) -> Failure:
    """Both SDKs attach the HTTP response to their errors, so one reading serves for both."""
    if (response := getattr(error, "response", None)) is None:
        cause = "no reply within REQUEST_TIMEOUT" if type(error) is TimeoutError else repr(error)
        return error if isinstance(error, Failure) else Failure(cause)
    stated = re.search(WAIT, f"retry after {response.headers.get('retry-after')}, {response.text}")
    wait = stated and float(stated[1]) * {"ms": 0.001, "m": 60, "h": 3600}.get(stated[2], 1)
    return Failure(f"HTTP {response.status_code} {response.text}", wait)
