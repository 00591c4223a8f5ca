"""A small web on which every option of a search API changes the result."""

import functools

import pytest

from tests.support.archives import html, response, snapshot_from
from tests.support.servers import serving

CAPTURED = "2024-05-01T10:00:00Z"
NEWS = "https://news.test/today"
LAST_MONTH = "https://news.test/april"
OLD = "https://old.test/2019"
CHINESE = "https://zh.test/dengta"
KEEPERS = {NEWS, LAST_MONTH, OLD, CHINESE}
"""The pages that hold `keeper`. Another 210 hold `beacon`."""
LENSES = {"en": "https://en.test/lens", "fr": "https://fr.test/lens"}
"""They match `fresnel` equally well."""
LONG = "https://docs.test/long?id=1&b=2"
GONE = "https://docs.test/gone"
NEVER = "https://docs.test/never"


def _page(url, title, text, published, language="en"):
    page = html(title, text, f'<meta property="article:published_time" content="{published}">')
    return response(url, page.replace("<html>", f'<html lang="{language}">'), date=CAPTURED)


@functools.cache
def _build(folder):
    filler = "".join(
        f"<p>Paragraph {n} tells of the tide, the fog and the long winter nights.</p>" for n in range(1200)
    )
    manual = (
        f'<p>See <a href="/a">the annex</a>. <img src="/l.png" alt="A lamp"></p>{filler}<p id="end">Wick: 7 mm.</p>'
    )
    return snapshot_from(
        folder,
        _page(NEWS, "Keeper retires", "The keeper of the light has retired after forty years.", "2024-04-30"),
        _page(LAST_MONTH, "Keeper honoured", "The keeper of the light was given a medal.", "2024-04-10"),
        _page(OLD, "Keeper arrives", "The keeper of the light came by the mail boat.", "2019-06-15"),
        _page(CHINESE, "灯塔 keeper", "这座灯塔的守护人（keeper）已经在岛上生活了四十年。", "2023-12-01", "zh"),
        _page(LENSES["en"], "Fresnel", "Fresnel lens design", "2020-01-01"),
        _page(LENSES["fr"], "Fresnel", "Fresnel lentille conception", "2020-01-01", "fr"),
        _page(LONG, "Manual", manual, "2020-01-01"),
        response(GONE, "Gone", status=410, date=CAPTURED),
        *(
            _page(f"https://list.test/{n}", f"Entry {n}", f"This is beacon number {n}.", "2021-01-01")
            for n in range(210)
        ),
    )


@pytest.fixture(scope="session")
def library(tmp_path_factory):
    return _build(tmp_path_factory.getbasetemp())


@pytest.fixture(scope="session")
def server(library):
    with serving(library.path) as client:
        yield client
