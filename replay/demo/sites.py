"""Load the demo's sites. Each is a folder under sites/, named after its host, with a site.toml and CSV tables."""

import csv
import tomllib
from datetime import date
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

SITES = Path(__file__).parent / "sites"

Row = dict[str, str]


class Page(BaseModel, extra="forbid", frozen=True):
    """One [[pages]] entry. Path, title and body are Jinja2 templates; an HTML page's body gives Markdown."""

    path: str
    title: str = ""
    body: str = ""
    media_type: str = "text/html"
    charset: str = "utf-8"
    status: int = 200
    location: str | None = None
    banner: bool = False
    published: date | None = None
    comments: list[str] = []
    each: str | None = None  # A table: the entry stands for one page per `row`.
    paginate: str | None = None  # A table: the entry stands for numbered pages of `rows`.
    compressed: bool = False  # Sent gzipped and in chunks.
    revisited: bool = False  # Found unchanged by the latest crawl.


class Site(BaseModel, extra="forbid", frozen=True):
    host: str
    name: str
    tagline: str
    banner_alt: str
    lang: Literal["en", "zh-CN"]
    dates_in: Literal["meta", "json-ld", "time"]
    theme: dict[str, str]
    nav: dict[str, str]
    pages: list[Page]
    tables: dict[str, list[Row]]
    outdated: dict[str, Row] = {}  # By a row's name, the values that the earlier crawl saw.

    def as_it_was(self) -> "Site":
        """The site at the time of the earlier crawl."""
        tables = {
            name: [row | self.outdated.get(row["name"], {}) for row in rows] for name, rows in self.tables.items()
        }
        return self.model_copy(update={"tables": tables})


def load_sites() -> list[Site]:
    return [_load_site(settings.parent) for settings in sorted(SITES.glob("*/site.toml"))]


def _load_site(folder: Path) -> Site:
    settings = tomllib.loads((folder / "site.toml").read_text(encoding="utf-8"))
    tables = {path.stem: _read_table(path) for path in folder.glob("*.csv")}
    return Site(host=folder.name, tables=tables, **settings)


def _read_table(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))
