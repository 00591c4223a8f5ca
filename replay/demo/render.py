"""Turn a site's description into the responses that its server would send."""

import math
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, Template
from markdown_it import MarkdownIt

from replay.demo.sites import SITES, Page, Site

TEMPLATES = Path(__file__).parent / "templates"
ROWS_PER_PAGE = 6
# Spelled out because strftime's names follow the locale.
MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
ASSETS = (
    Page(path="/style.css", media_type="text/css", body='{% include "style.css" %}'),
    Page(path="/banner.svg", media_type="image/svg+xml", body='{% include site.host ~ "/banner.svg" %}'),
)


@dataclass(frozen=True)
class Response:
    url: str
    page: Page
    body: bytes


def render_site(site: Site) -> Iterator[Response]:
    for page in (*site.pages, *ASSETS):
        for variables in _instances(site, page):
            yield _render(site, page, {"site": site, "page": page, **site.tables, **variables})


def _instances(site: Site, page: Page) -> list[dict[str, object]]:
    """The template variables of each page that an entry stands for."""
    if page.each:
        return [{"row": row} for row in site.tables[page.each]]
    if page.paginate:
        rows = site.tables[page.paginate]
        count = math.ceil(len(rows) / ROWS_PER_PAGE)
        return [
            {"rows": rows[index * ROWS_PER_PAGE :][:ROWS_PER_PAGE], "number": index + 1, "count": count}
            for index in range(count)
        ]
    return [{}]


def _render(site: Site, page: Page, variables: dict[str, object]) -> Response:
    url = f"https://{site.host}{_template(page.path).render(variables)}"
    text = _template(page.body).render(variables)
    if page.media_type == "text/html":
        layout = _environment().get_template("page.html")
        title = _template(page.title).render(variables)
        text = layout.render(variables, url=url, title=title, content=_markdown().render(text))
    return Response(url, page, text.encode(page.charset))


@cache
def _template(source: str) -> Template:
    return _environment().from_string('{% import "parts.html" as parts with context %}' + source)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader([TEMPLATES, SITES]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["words"] = tomllib.loads((TEMPLATES / "words.toml").read_text(encoding="utf-8"))
    environment.filters["long_date"] = _long_date
    return environment


@cache
def _markdown() -> MarkdownIt:
    return MarkdownIt("commonmark")


def _long_date(value: date | str, lang: str) -> str:
    day = date.fromisoformat(str(value))
    if lang == "zh-CN":
        return f"{day.year}年{day.month}月{day.day}日"
    return f"{day.day} {MONTHS[day.month - 1]} {day.year}"
