"""Visit URLs level by level, so that which pages are reached never depends on which server was quicker."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from replay_archive import urls
from replay_archive.capture.addresses import admit, fetchable
from replay_archive.capture.fetcher import Fetcher
from replay_archive.capture.options import CaptureOptions
from replay_archive.capture.outcomes import FetchError, Outcome, Result
from replay_archive.capture.pacing import CONNECTIONS_PER_HOST

OnProgress = Callable[[int, int], None]
"""Called with how many URLs are done, and how many are known so far."""
T = TypeVar("T")

_HOSTS_AT_ONCE = 256
# A page holds a frame, which has a style sheet, which imports another, which names a font.
_REQUISITE_NESTING = 4


class _Visit(NamedTuple):
    url: str
    site: str | None
    """Links are followed within this site. None for a given URL, whose site is where its redirects end."""


class Crawl:
    def __init__(self, fetcher: Fetcher, options: CaptureOptions, on_progress: OnProgress | None) -> None:
        self._fetcher, self._options, self._on_progress = fetcher, options, on_progress
        self._results: dict[str, Result] = {}
        self._done = self._known = 0
        self._links_left = options.max_links

    async def run(self, given: Iterable[str]) -> list[Result]:
        """One result for each given URL, in their order, and then those of the URLs found."""
        self._fetcher.start_round()
        asked = [admit(url) for url in given]
        seeds = dict.fromkeys(url for url in asked if isinstance(url, str))
        requisites = await self._visit_pages([_Visit(url, None) for url in seeds])
        await self._visit_requisites(requisites)
        found = [result for url, result in self._results.items() if url not in seeds]
        return [*(self._results[url] if isinstance(url, str) else url for url in asked), *found]

    async def _visit_pages(self, level: list[_Visit]) -> dict[str, None]:
        """Returns their requisites, in the order met."""
        requisites: dict[str, None] = {}
        for depth in range(self._options.depth + 1):
            await self._fetch_all([visit.url for visit in level])
            following: dict[str, _Visit] = {}
            for visit in level:
                result = self._results[visit.url]
                site = visit.site or _site(result.final_url)
                goes_on = depth < self._options.depth and site == _site(result.final_url)
                if not (result.ok and (goes_on or self._options.requisites)):
                    continue
                links = await self._fetcher.links(result.final_url)
                if goes_on:
                    within = [url for url in self._unseen(links.pages) if _site(url) == site]
                    following |= {url: _Visit(url, site) for url in within}
                if self._options.requisites:
                    requisites |= dict.fromkeys(links.requisites)
            level = [following[url] for url in self._within_limit(list(following))]
        return requisites

    async def _visit_requisites(self, wanted: dict[str, None]) -> None:
        for _ in range(_REQUISITE_NESTING):
            level = self._within_limit(self._unseen(wanted))
            await self._fetch_all(level)
            wanted = {}
            for url in level:
                if (result := self._results[url]).ok:
                    wanted |= dict.fromkeys((await self._fetcher.links(result.final_url)).requisites)

    def _unseen(self, links: Iterable[str]) -> list[str]:
        """A malformed link is the page's fault and leads nowhere, so it is no failure of the capture."""
        normal: dict[str, None] = {}
        for link in links:
            with suppress(FetchError):
                normal[link if link in self._results else fetchable(link)] = None
        return [url for url in normal if url not in self._results]

    def _within_limit(self, found: list[str]) -> list[str]:
        taken, left = found[: self._links_left], found[self._links_left :]
        self._links_left -= len(taken)
        reason = f"the limit of {self._options.max_links:,} links was reached; see --max-links"
        self._results |= {url: Result(url, Outcome.NOT_FOLLOWED, url, reason=reason) for url in left}
        return taken

    async def _fetch_all(self, level: list[str]) -> None:
        results: dict[str, Result] = {}
        self._known += len(level)

        async def fetch(url: str) -> None:
            results[url] = await self._fetcher.fetch(url)
            self._done += 1
            if self._on_progress:
                self._on_progress(self._done, self._known)

        by_host = defaultdict(list)
        for url in level:
            by_host[urls.host_of(url)].append(url)
        # The host with most URLs takes longest, so it starts first.
        queues = sorted(by_host.values(), key=len, reverse=True)
        await _each(queues, _HOSTS_AT_ONCE, lambda queue: _each(queue, CONNECTIONS_PER_HOST, fetch))
        self._results |= {url: results[url] for url in level}


def _site(url: str) -> str:
    return urls.split(url).host.removeprefix("www.")


async def _each(items: Sequence[T], at_once: int, work: Callable[[T], Awaitable[None]]) -> None:
    waiting = iter(items)

    async def drain() -> None:
        for item in waiting:
            await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(at_once, len(items))):
                group.create_task(drain())
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None  # such as a full disk, which the caller expects unwrapped
