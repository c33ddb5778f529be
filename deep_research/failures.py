"""What went wrong, and what to do about it: wait, try again, or stop asking that service."""

import re

# A wrong key or address, no credit, or the keyless tier's daily limit.
SHUT_OUT = r'(^HTTP|"code":) 40[124]\b|insufficient_quota|credit.balance|key not valid|keyless free'
WAIT = r"(?i)(?:retry.after(?:_s\w+)?|(?:retry|again) in)\W+(\d+\.?\d*)(?![\d.]* ?mil) ?(ms|m|h)?"
CHECK_MODEL = "Check OPENAI_API_KEY (or FIREWORKS_API_KEY), OPENAI_MODEL and OPENAI_BASE_URL."
ADVICE = {"model": CHECK_MODEL, "web": "Check FIRECRAWL_API_KEY and FIRECRAWL_BASE_URL."}


class Failure(Exception):
    """A step failed. The services put so much in their messages that we go by the wording."""

    def __init__(self, cause: str, retry_after: str = ""):
        super().__init__(cause)
        said = re.search(WAIT, f"retry after {retry_after or 'unknown'}, {cause}")
        self.wait = said and float(said[1]) * {"ms": 0.001, "m": 60, "h": 3600}.get(said[2], 1)
        # A service that asks for more than five minutes is done for today.
        self.hopeless = bool(re.search(SHUT_OUT, cause)) or (self.wait or 0) > 300


def diagnose(error: Exception) -> Failure:
    """Both SDKs attach the HTTP response to their errors, so one reading serves for both."""
    if (reply := getattr(error, "response", None)) is not None:
        return Failure(f"HTTP {reply.status_code} {reply.text}", reply.headers.get("retry-after"))
    cause = "no reply within REQUEST_TIMEOUT" if type(error) is TimeoutError else repr(error)
    return error if isinstance(error, Failure) else Failure(cause)
