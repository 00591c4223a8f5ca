"""Brave's web search."""

import re
from functools import partial

from starlette.responses import Response

from replay.dialects.dialect import Dialect, between, given, languages_of, recent, site_of
from replay.server.call import Call, HttpError, json_reply
from replay_archive import urls
from replay_archive.errors import UsageError
from replay_index.results import Filters, Hit
from replay_index.snapshot import LONG_SNIPPET_CHARS
from replay_index.visit import Shown

MAX_OFFSET = 9
_EXTRA_SNIPPETS = 5


def _answer(call: Call) -> Response:
    try:
        return _search(call)
    except UsageError as error:
        raise HttpError(422, str(error)) from None


def _search(call: Call) -> Response:
    params = call.params
    if (offset := params.integer("offset", default=0)) > MAX_OFFSET:
        raise UsageError(f"`offset` counts pages, and may be at most {MAX_OFFSET}.")
    query, count = params.required("q"), params.integer("count", default=20, least=1, most=20)
    freshness = params.text("freshness")
    since, until = (
        between(freshness, "to", "freshness")
        if freshness[:1].isdigit()
        else recent(call, freshness.removeprefix("p"), "freshness")
    )
    filters = Filters(since=since, until=until, languages=languages_of(params.text("search_lang")))
    search = partial(call.visit.search, query, count, offset=count * offset, filters=filters)
    hits = search()
    results = [_result(hit) for hit in hits]
    if params.flag("extra_snippets"):
        longer = search(snippet_chars=LONG_SNIPPET_CHARS)
        # The client made one search, and sees only some of the longer snippets.
        call.visit.events.pop()
        for result, hit, long in zip(results, hits, longer, strict=True):
            extras = [each for each in re.split("\n| … ", long.snippet) if each not in hit.snippet][:_EXTRA_SNIPPETS]
            call.visit.events[-1].shown.extend(Shown(hit.url, each) for each in extras)
            result["extra_snippets"] = extras
    web = {"type": "search", "results": results}
    echo = {"original": query, "more_results_available": len(hits) == count and offset < MAX_OFFSET}
    return json_reply({"type": "search", "query": echo, "web": web})


def _result(hit: Hit) -> dict[str, object]:
    result = {
        "type": "search_result",
        "title": hit.title,
        "url": hit.url,
        "description": hit.snippet,
        "page_age": hit.published and f"{hit.published}T00:00:00",
        "language": hit.language,
        "profile": {"name": site_of(hit), "url": hit.url},
        "meta_url": {"hostname": urls.host_of(hit.url)},
    }
    return given(result)


DIALECT = Dialect(
    prefixes=("/brave",),
    hosts=("api.search.brave.com",),
    routes=dict.fromkeys(("/res/v1/web/search", "/"), _answer),
    error_shape=lambda status, message: {
        "type": "ErrorResponse",
        "error": {"code": "VALIDATION" if status == 422 else "ERROR", "detail": message, "status": status},
    },
)
