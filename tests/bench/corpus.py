"""The pages under test, the snapshots made of them, and queries that are each asked once."""

import random
import re
from functools import cached_property
from urllib.parse import quote

from replay import Snapshot
from replay_archive.markdown import strip_markup
from tests.bench.measuring import run
from tests.support.archives import gzipped, response
from tests.support.servers import REPLAY


class SkippedError(Exception):
    pass


class Corpus:
    def __init__(self, options, scratch):
        self.options, self.scratch = options, scratch
        self._asked, self._random = set(), random.Random(0)

    def path(self, option):
        path = getattr(self.options, option)
        if not path.exists():
            raise SkippedError(f"{path} does not exist; give --{option}")
        return path.resolve()

    @cached_property
    def warc(self):
        source, wrapped = self.path("pages"), self.scratch / "pages.warc.gz"
        if source.is_file():
            return source
        with wrapped.open("wb") as file:
            for page in sorted(source.rglob("*.html")):
                url = f"https://docs.example/{quote(page.relative_to(source).as_posix())}"
                file.write(gzipped(response(url, page.read_bytes())))
        return wrapped

    def build(self, command, name, workers=1):
        return run(*command, "index", self.warc, "--out", self.scratch / name, "--workers", workers)

    @cached_property
    def own_build(self):
        return self.build(REPLAY, "snapshot")

    @cached_property
    def baseline(self):
        return [self.path("yardsticks") / "python", self.path("baseline")]

    @cached_property
    def baseline_build(self):
        return self.build(self.baseline, "baseline")

    @cached_property
    def snapshot(self):
        assert self.own_build
        return Snapshot(self.scratch / "snapshot")

    @cached_property
    def pages(self):
        sites = " OR ".join(f"site:{site}" for site in self.snapshot.info()["sites"])
        hits = (hit for offset in range(0, 10_001, 1000) for hit in self.snapshot.search(sites, 1000, offset=offset))
        return [self.snapshot.page(hit.url) for hit in hits]

    @cached_property
    def texts(self):
        return [strip_markup(page.markdown) for page in self.pages]

    def new_queries(self, count):
        """Each is the start of a page's title, and three words in a row from its text."""
        queries = []
        while len(queries) < count:
            number = self._random.randrange(len(self.pages))
            words = re.findall(r"\w+", self.texts[number])
            start = self._random.randrange(max(1, len(words) - 3))
            query = " ".join([*re.findall(r"\w+", self.pages[number].title)[:6], *words[start : start + 3]]).lower()
            if query not in self._asked:
                self._asked.add(query)
                queries.append(query)
        return queries
