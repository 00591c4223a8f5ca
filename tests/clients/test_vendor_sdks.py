"""The vendors' own libraries, given only another base URL."""

import asyncio

import pytest

from tests.support.clients import client_library
from tests.support.library import CHINESE, LAST_MONTH, LONG, NEVER, NEWS, OLD
from tests.support.servers import base_url


def test_tavily(server):
    tavily, url = client_library("tavily"), f"{base_url(server)}/tavily"
    client = tavily.TavilyClient("any", api_base_url=url)
    found = client.search("keeper", time_range="week", include_answer=True, include_raw_content="markdown")
    assert [hit["url"] for hit in found["results"]] == [NEWS] and "forty years" in found["answer"]
    pages = client.extract([OLD, NEVER])
    assert "mail boat" in pages["results"][0]["raw_content"] and pages["failed_results"][0]["url"] == NEVER
    with pytest.raises(tavily.BadRequestError, match="start_date"):
        client.search("keeper", start_date="soon")
    found = asyncio.run(tavily.AsyncTavilyClient("any", api_base_url=url).search("灯塔"))
    assert found["results"][0]["url"] == CHINESE


def test_exa(server, monkeypatch):
    exa = client_library("exa_py")
    monkeypatch.setenv("EXA_BASE_URL", f"{base_url(server)}/exa")
    client = exa.Exa("any")
    (hit,) = client.search("keeper", include_domains=["news.test"], end_published_date="2024-04-20").results
    assert (hit.url, hit.published_date[:10]) == (LAST_MONTH, "2024-04-10") and "medal" in hit.text
    assert "medal" in client.search("medal", contents={"highlights": True}).results[0].highlights[0]
    contents = client.get_contents([OLD, NEVER])
    assert "mail boat" in contents.results[0].text and [each.status for each in contents.statuses] == [
        "success",
        "error",
    ]
    answer = client.answer("mail boat", text=True)
    assert "mail boat" in answer.answer and answer.citations[0].url == OLD
    assert asyncio.run(exa.AsyncExa("any").search("zzzz")).results == []


def test_firecrawl_2(server):
    firecrawl, url = client_library("firecrawl"), f"{base_url(server)}/firecrawl"
    client = firecrawl.Firecrawl(api_key="any", api_url=url)
    found = client.search("keeper", tbs="qdr:w", sources=["web", "news"])
    assert [hit.url for hit in found.web] == [hit.url for hit in found.news] == [NEWS]
    (document,) = client.search("boat", scrape_options={"formats": ["markdown"]}).web
    assert "mail boat" in document.markdown and document.metadata.source_url == OLD
    page = client.scrape(LONG, formats=["markdown", "links"])
    assert page.metadata.title == "Manual" and "https://docs.test/a" in page.links
    with pytest.raises(Exception, match="never captured"):
        client.scrape(NEVER)
    assert asyncio.run(firecrawl.AsyncFirecrawl(api_key="any", api_url=url).search("boat")).web[0].url == OLD


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_firecrawl_1(server):
    client = client_library("firecrawl").V1FirecrawlApp(api_key="any", api_url=f"{base_url(server)}/firecrawl")
    assert [hit["url"] for hit in client.search("boat").data] == [OLD]
    assert client.search("zzzz").data == []
    assert "mail boat" in client.scrape_url(OLD, formats=["markdown"]).markdown


def test_serpapi(server, library):
    serpapi = client_library("serpapi")
    client = serpapi.Client(api_key="any")
    client.BASE_DOMAIN = f"{base_url(server)}/serpapi"
    pages = client.search(q="beacon", engine="google", num=100).yield_pages()
    links = [hit["link"] for page in pages for hit in page["organic_results"]]
    assert links == [hit.url for hit in library.search("beacon", 1000)]
    with pytest.raises(serpapi.HTTPError):
        client.search(q="beacon", engine="ebay")
