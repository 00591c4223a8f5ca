"""Fetch live pages into a WARC file, politely and resumably.

with Capturer(Path("crawl.warc.gz"), CaptureOptions(rate=5)) as capturer:
    results = capturer.capture(["https://example.com/"])
    more = capturer.capture(["https://example.com/a"])
"""

from replay_archive.capture.capturer import Capturer
from replay_archive.capture.options import CaptureOptions
from replay_archive.capture.outcomes import Outcome, Result, count_outcomes

__all__ = ["CaptureOptions", "Capturer", "Outcome", "Result", "count_outcomes"]
