"""The default source. Like any other, it is a function from a query to pages."""

from .shapes import Page
from .support.firecrawl import firecrawl_search
from .support.run import Run

RESULTS = 5
# Firecrawl's text for these is a model's retelling, not the page's, at 30 credits each.
NEVER = ["x.com", "twitter.com"]


async def search_web(run: Run, query: str) -> list[Page]:
    return await firecrawl_search(run, query, limit=RESULTS, excluded=NEVER)
