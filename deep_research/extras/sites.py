"""--use sites=a.gov,b.org searches only those sites; sites=-c.com leaves one out."""

import re

from ..shapes import Page
from ..support.links import host, on_sites
from ..support.run import Run
from ..web import NEVER

DOMAIN = re.compile(r"(?:https?://)?(?:\*?\.|www\.)?([\w-]+(?:\.[\w-]+)*)/?")


def setup(run: Run, argument: str) -> None:
    wanted = run.search_options.pop("includeDomains", [])  # from an earlier sites=
    unwanted = run.search_options.pop("excludeDomains", [])
    for entry in argument.lower().split(","):
        entry = entry.strip()
        if entry.startswith("-"):
            unwanted.append(domain(entry[1:]))
        else:
            wanted.append(domain(entry))
    if any(on_sites(f"https://{site}", NEVER) for site in wanted):
        raise ValueError(
            f"Firecrawl does not give the real text of {' or '.join(NEVER)}"
        )
    if wanted:
        run.search_options["includeDomains"] = wanted
    if unwanted:
        run.search_options["excludeDomains"] = unwanted
    if "web" not in run.sources:
        return  # the loader says why
    web = run.sources["web"]

    async def search(query: str) -> list[Page]:
        """To a search engine the sites are only a hint, so its results are checked."""
        pages = await web(query)
        pages = [page for page in pages if not on_sites(page.url, unwanted)]
        return [page for page in pages if not wanted or on_sites(page.url, wanted)]

    run.sources["web"] = search


def domain(entry: str) -> str:
    found = DOMAIN.fullmatch(entry)
    if not found:
        raise ValueError(f"{entry!r} is not a domain, such as noaa.gov")
    return host(f"https://{found[1]}")
