"""A snapshot's URLs, dates and digests, to share when its pages cannot be, and how far a snapshot matches them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import groupby
from typing import Literal, NamedTuple

from replay_index.catalog import Catalog, StoredCapture
from replay_index.lookup import best_capture, is_success, locate

Match = Literal["identical", "same_text", "changed", "missing"]


class ListedPage(NamedTuple):
    url: str
    captured_at: str
    status: int
    digest: str
    text_digest: str
    """Of the extracted page, which outlasts changes to scripts and markup. Empty if there is no text."""
    location: str
    """Where a redirect leads."""


@dataclass
class Comparison:
    identical: int = 0
    same_text: int = 0
    changed: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    unlisted: int = 0
    """URLs of the snapshot that the list lacks. They too change what a search finds."""

    @property
    def listed(self) -> int:
        return self.identical + self.same_text + len(self.changed) + len(self.missing)


def list_pages(catalog: Catalog) -> Iterator[ListedPage]:
    """Each URL once, with the capture that answers for it."""
    for _, group in groupby(catalog, key=lambda capture: capture.key):
        spellings = sorted(group, key=lambda capture: capture.url)
        for url, captures in groupby(spellings, key=lambda capture: capture.url):
            best = best_capture(captures)
            text_digest, location = best.page_digest or "", best.location or ""
            yield ListedPage(url, best.captured_at or "", best.status, best.digest, text_digest, location)


def compare(catalog: Catalog, pages: Iterable[ListedPage]) -> Comparison:
    result, met = Comparison(), set[str]()
    for page in pages:
        capture = locate(catalog, page.url, follow_redirects=False).capture
        met.add(capture.url if capture else page.url)
        if capture and capture.location and not page.location and page.status != capture.status:  # it has moved
            capture = locate(catalog, page.url).capture
            met.add(capture.url if capture else page.url)
        match _match(page, capture):
            case "identical":
                result.identical += 1
            case "same_text":
                result.same_text += 1
            case "changed":
                result.changed.append(page.url)
            case "missing":
                result.missing.append(page.url)
    result.unlisted = sum(page.url not in met for page in list_pages(catalog))
    return result


def _match(page: ListedPage, capture: StoredCapture | None) -> Match:
    if capture is None or (200 <= page.status < 300 and not is_success(capture)):
        return "missing"
    if page.location:
        return "identical" if capture.location == page.location else "changed"
    if (capture.status, capture.digest) == (page.status, page.digest):
        return "identical"
    return "same_text" if capture.page_digest == page.text_digest else "changed"
