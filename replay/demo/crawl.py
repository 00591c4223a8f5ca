"""Decide what the demo's two crawls captured, and when."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from replay.demo.render import Response, render_site
from replay.demo.sites import Site

EARLIER_CRAWL = datetime(2024, 3, 12, 9, tzinfo=UTC)
LATEST_CRAWL = datetime(2025, 6, 2, 9, tzinfo=UTC)


@dataclass(frozen=True)
class Capture:
    response: Response
    time: datetime
    repeats: "Capture | None" = None


def crawl(sites: list[Site]) -> list[Capture]:
    """The latest crawl holds everything; the earlier one, pages that have since changed or been revisited."""
    earlier: list[Capture] = []
    latest: list[Capture] = []
    for site in sites:
        for old, new in zip(render_site(site.as_it_was()), render_site(site), strict=True):
            delay = timedelta(seconds=len(latest))
            first = Capture(old, EARLIER_CRAWL + delay)
            revisited = new.page.revisited and old == new
            if revisited or old != new:
                earlier.append(first)
            latest.append(Capture(new, LATEST_CRAWL + delay, repeats=first if revisited else None))
    return earlier + latest
