"""Firecrawl searches the web, and scrapes each result."""

import re
from functools import cache
from typing import Any

from ..shapes import Page
from .links import on_sites
from .proxies import is_loopback
from .replies import (
    Barred,
    Fault,
    Refused,
    Rejected,
    diagnose,
    error_inside,
    json_object,
)
from .run import Run
from .text import unique

LONGEST_QUERY = 500  # characters
PDF_PAGES = 20  # a PDF is billed by the page, and Firecrawl has no cap of its own
SCRAPE = {
    "formats": ["markdown"],
    "parsers": [{"type": "pdf", "maxPages": PDF_PAGES}],
    "timeout": 25_000,  # ms; a search waits for its slowest page, else five minutes
}
SETTINGS = {
    "key": "FIRECRAWL_API_KEY",
    "account": "the account behind FIRECRAWL_API_KEY",
    "address": "FIRECRAWL_BASE_URL",
    "name": "FIRECRAWL_BASE_URL",
}
ISO_TIME = re.compile(r"(?<=\d)[T ]\d\d:.*")  # the rest of 2014-03-02T09:00:00Z


async def firecrawl_search(
    run: Run, query: str, limit: int, excluded: list[str]
) -> list[Page]:
    query = run.mask(query)[:LONGEST_QUERY]
    body: dict[str, Any] = {"query": query, "limit": limit, "scrapeOptions": SCRAPE}
    body.update(run.search_options)
    unwanted = excluded + body.pop("excludeDomains", [])
    if "includeDomains" not in body:  # a search cannot have both
        body["excludeDomains"] = unwanted
    try:
        data = await post(run, "/v2/search", body)
    except Rejected:  # unpaid; an older server knows domains only as operators
        data = await post(run, "/v2/search", domains_as_operators(body))

    results = []
    for result in data.get("web") or []:
        if isinstance(result, dict) and not comes_from(result, unwanted):
            results.append(flatten(result))
    return readable(results)


def comes_from(result: dict[str, Any], sites: list[str]) -> bool:
    """By the address that was found, or by the one that it redirected to."""
    addresses = [result.get("url"), metadata_of(result).get("url")]
    return any(on_sites(str(address), sites) for address in addresses)


async def scrape(run: Run, url: str) -> list[Page]:
    data = await post(run, "/v2/scrape", {"url": run.mask(url), **SCRAPE})
    return readable([flatten(data) | {"url": url}])


def domains_as_operators(body: dict[str, Any]) -> dict[str, Any]:
    body = dict(body)
    wanted = " OR ".join(f"site:{site}" for site in body.pop("includeDomains", []))
    unwanted = " ".join(f"-site:{site}" for site in body.pop("excludeDomains", []))
    body["query"] = f"{body['query']} {wanted or unwanted}"
    return body


async def post(run: Run, path: str, body: dict[str, Any]) -> dict[str, Any]:
    """The settings are named here, since a source called "web" need not be ours."""
    try:
        return await request(run, path, body)
    except Exception as error:
        fault = diagnose(error)
        if not isinstance(fault, Fault):
            raise
        fault.setting = SETTINGS.get(fault.blame, "")
        raise fault from None


async def request(run: Run, path: str, body: dict[str, Any]) -> dict[str, Any]:
    """Plain JSON, since the SDK's `search()` loses five paid results if one is odd."""
    client = client_for(run.settings.web_url, run.settings.web_key)
    response = await client.post(path, body, retries=1)
    reply = json_object(response.raise_for_status())
    data = reply.get("data")
    if not isinstance(data, dict):
        raise error_inside(reply.get("error") or "the reply held no results")
    credits = reply.get("creditsUsed") or flatten(data).get("creditsUsed")
    if isinstance(credits, int):
        run.usage["credits"] += credits
    return data


@cache
def client_for(url: str, key: str) -> Any:
    # Imported here, so that --help and the first question need not wait.
    import httpx
    from firecrawl.v2 import AsyncFirecrawlClient

    try:
        client = AsyncFirecrawlClient(api_key=key, api_url=url).async_http_client
    except ValueError as error:
        raise Barred(f"the proxy setting cannot be used: {error}") from None
    if is_loopback(url):  # the SDK has no option for this
        direct = httpx.AsyncHTTPTransport(
            limits=httpx.Limits(max_keepalive_connections=0)
        )
        client._client = httpx.AsyncClient(
            base_url=url, headers=client._client.headers, transport=direct
        )
    return client


def metadata_of(result: dict[str, Any]) -> dict[str, Any]:
    metadata = result.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def flatten(result: dict[str, Any]) -> dict[str, Any]:
    given = {name: value for name, value in result.items() if value is not None}
    return metadata_of(result) | given


def readable(results: list[dict[str, Any]]) -> list[Page]:
    """Unscraped results and error pages are no evidence. If all are, it is a fault."""
    pages = [as_page(result) for result in results if not problem_with(result)]
    if results and not pages:
        problems = unique(problem_with(result) for result in results)
        raise Refused(f"no page could be fetched: {'; '.join(problems)}")
    return pages


def problem_with(result: dict[str, Any]) -> str:
    status = result.get("statusCode")
    if str(status).startswith(("4", "5")):
        return str(result.get("error") or f"HTTP {status}")
    has_text = isinstance(result.get("markdown"), str) and result["markdown"].strip()
    if not (has_text and result.get("url")):
        return str(result.get("error") or "it gave no text")
    return ""


def as_page(result: dict[str, Any]) -> Page:
    page = Page(
        url=result["url"], title=result.get("title", ""), text=result["markdown"]
    )
    for field in ("publishedTime", "dcDate", "modifiedTime"):
        if isinstance(result.get(field), str) and not page.date:
            page.date = ISO_TIME.sub("", result[field])[:40]
    total = result.get("totalPages")
    if isinstance(total, int) and total > PDF_PAGES:
        page.title = f"{page.title} (only pages 1–{PDF_PAGES} of {total})"
    return page
