"""What the model's calls cost, where that is known."""

from typing import NamedTuple

from .completions import Usage
from .proxies import is_loopback


class Bill(NamedTuple):
    model: str
    usage: Usage  # as the server gave it, with no estimates


def dollars(bills: list[Bill], endpoint: str) -> float | None:
    """None unless the price of every call is known."""
    total = 0.0
    for bill in bills:
        price = price_of(bill, endpoint)
        if price is None:
            return None
        total += price
    return total


def price_of(bill: Bill, endpoint: str) -> float | None:
    if isinstance(bill.usage.cost, int | float):
        return bill.usage.cost
    if not bill.usage.prompt_tokens or is_loopback(endpoint):
        return None
    import genai_prices  # here, as it takes half a second

    details = bill.usage.prompt_tokens_details
    usage = genai_prices.Usage(
        input_tokens=bill.usage.prompt_tokens,
        cache_read_tokens=details.cached_tokens if details else None,
        output_tokens=bill.usage.written(),
    )
    try:
        price = genai_prices.calc_price(usage, bill.model, provider_api_url=endpoint)
    except (LookupError, ValueError):
        return None
    return float(price.total_price)
