"""LangChain's wrappers that take a base URL."""

import asyncio
import json

import pytest

from tests.support.clients import client_library
from tests.support.library import CHINESE, NEWS, OLD
from tests.support.servers import base_url

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture(scope="module")
def wrappers():
    return client_library("langchain_community.utilities")


def test_bing(wrappers, server, monkeypatch):
    monkeypatch.setenv("BING_SEARCH_URL", f"{base_url(server)}/bing/v7.0/search")
    bing = wrappers.BingSearchAPIWrapper(bing_subscription_key="any")
    assert len(bing.results("beacon", 7)) == 7 and bing.results("灯塔", 3)[0]["link"] == CHINESE
    assert "mail boat" in bing.run("boat") and bing.run("zzzz").startswith("No good")


def test_brave(wrappers, server):
    url = f"{base_url(server)}/brave/res/v1/web/search"
    brave = wrappers.BraveSearchWrapper(api_key="any", base_url=url, search_kwargs={"freshness": "pw"})
    (hit,) = json.loads(brave.run("keeper"))
    assert hit["link"] == NEWS and "forty years" in hit["snippet"]
    assert brave.download_documents("zzzz") == []


def test_searx(wrappers, server):
    searx = wrappers.SearxSearchWrapper(searx_host=f"{base_url(server)}/searxng")
    assert [hit["link"] for hit in searx.results("keeper", 5, time_range="week")] == [NEWS]
    assert asyncio.run(searx.aresults("boat", 5))[0]["link"] == OLD
    assert "守护人" in searx.run("灯塔") and searx.run("zzzz").startswith("No good")
