"""What to capture beyond the given URLs, how fast, and within which limits."""

import re
from dataclasses import dataclass
from importlib.metadata import version

from replay_archive.errors import UsageError

PRODUCT = "replay-capture"
"""The name that robots.txt files address, and by which we know our own WARC files."""
SOFTWARE = f"{PRODUCT}/{version('replay-search')}"
_RANGES = {
    "depth": (0, 1000),
    "max_links": (0, 10_000_000),
    "rate": (0, 1_000_000),
    "workers": (1, 128),
    "max_bytes": (1, 100_000_000),
    "timeout": (0.01, 3600),
    "retries": (0, 10),
    "backoff": (0, 60),
}


@dataclass(frozen=True, kw_only=True)
class CaptureOptions:
    depth: int = 0
    """How many links to follow from each given URL, within its site."""
    requisites: bool = False
    """Also fetch the images, style sheets, scripts and frames of each page, from any host."""
    max_links: int = 10_000
    """The most links and requisites that one call follows. The given URLs do not count."""
    rate: float = 2
    """Requests a second to one host; 0 for no limit."""
    workers: int = 16
    """Requests at once, over all hosts."""
    max_bytes: int = 30_000_000
    """For one body, as sent and also when decompressed."""
    timeout: float = 60
    """Seconds for one request, from the DNS look-up to the last byte."""
    retries: int = 2
    backoff: float = 1
    """Seconds before the first retry; each further one waits twice as long."""
    allow_private: bool = False
    contact: str = ""
    """A URL or mail address for site owners, sent in the user agent."""

    def __post_init__(self) -> None:
        for name, (least, most) in _RANGES.items():
            if not least <= getattr(self, name) <= most:
                option = f"--{name.replace('_', '-')}"
                raise UsageError(f"{option} is {getattr(self, name)}; give a number from {least:,} to {most:,}.")
        if not re.fullmatch(r"[ -~]{0,200}", self.contact):
            raise UsageError("The contact goes in a header; give a URL or mail address of up to 200 ASCII characters.")

    @property
    def user_agent(self) -> str:
        contact = f"; +{self.contact}" if self.contact else ""
        return f"{SOFTWARE} (archiving crawler for research{contact})"
