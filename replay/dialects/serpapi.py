"""SerpAPI's web search."""

from starlette.responses import Response

from replay.dialects.dialect import Dialect, given, google_date, google_period, languages_of, site_of
from replay.server.call import Call, json_reply
from replay_archive.errors import UsageError
from replay_index.results import Filters, Hit

_WEB_ENGINES = ("google", "google_light", "google_scholar", "bing", "baidu", "duckduckgo", "yahoo", "yandex")


def _search(call: Call) -> Response:
    params = call.params
    engine, vertical = params.choice("engine", *_WEB_ENGINES, "google_news"), params.text("tbm")
    if vertical not in ("", "nws"):
        raise UsageError(f"replay searches the web and news, not tbm={vertical[:20]}.")
    query, start = params.required("q", "p", "text"), params.integer("start", default=0)
    since, until = google_period(call, params.text("tbs"))
    filters = Filters(
        since=since, until=until, languages=languages_of(params.text("lr")), prefer_language=params.text("hl") or None
    )
    hits = call.visit.search(query, params.integer("num", default=10, least=1, most=100), offset=start, filters=filters)
    # SerpAPI adds an `error` to an empty list, on which several clients raise; it is left out on purpose.
    results = [_result(hit, position) for position, hit in enumerate(hits, 1)]
    return json_reply(
        {
            "search_metadata": {"id": "replay", "status": "Success"},
            "search_parameters": {"engine": engine, "q": query},
            "search_information": {"query_displayed": query},
            "news_results" if vertical or engine == "google_news" else "organic_results": results,
        }
    )


def _result(hit: Hit, position: int) -> dict[str, object]:
    result = {"position": position, "title": hit.title, "link": hit.url, "displayed_link": hit.url}
    return given(result | {"snippet": hit.snippet, "date": google_date(hit), "source": site_of(hit)})


DIALECT = Dialect(
    prefixes=("/serpapi",),
    hosts=("serpapi.com",),
    routes=dict.fromkeys(("/search", "/search.json"), _search),
    error_shape=lambda status, message: {"error": message},
)
