import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replay import check
from replay.server.redaction import Secrets
from replay_index.visit import Visit
from tests.support.archives import html, response, snapshot_from
from tests.support.library import GONE, LONG, NEVER, OLD
from tests.support.servers import serving

KEY = "sk-live-0123456789abcdef"


@pytest.fixture(scope="module")
def log_file(tmp_path_factory):
    return tmp_path_factory.mktemp("log") / "new" / "requests.jsonl"


@pytest.fixture(scope="module")
def workers(library, log_file):
    with serving(library.path, "--workers", "2", "--log", log_file) as client:
        yield client


@pytest.fixture
def logged(workers, log_file):
    """Makes a request, and returns its reply and its line."""

    def request(path, **options):
        start = log_file.stat().st_size
        reply = workers.request("POST" if {"json", "data", "content"} & set(options) else "GET", path, **options)
        return reply, json.loads(log_file.read_bytes()[start:])

    return request


def test_a_line_holds_the_request_and_what_was_shown(logged, library):
    reply, line = logged("/serper/search", json={"q": "boat 灯塔", "num": 2})
    shown = [{"url": hit["link"], "text": f"{hit['title']}\n{hit['snippet']}"} for hit in reply.json()["organic"]]
    assert len(shown) == 2
    assert line == {
        "format": 1,
        "snapshot_id": library.id,
        "episode": None,
        "method": "POST",
        "host": reply.request.headers["host"],
        "path": "/serper/search",
        "params": {"q": "boat 灯塔", "num": 2},
        "status": 200,
        "events": [{"action": "search", "target": "boat 灯塔", "shown": shown, "miss": None}],
    }


def test_only_the_part_of_a_page_that_was_sent_counts_as_shown(logged):
    def shown(line):
        return [each["text"] for event in line["events"] for each in event["shown"] if each["text"]]

    reply, line = logged("/exa/contents", json={"urls": [LONG], "text": {"maxCharacters": 30}})
    assert shown(line) == [reply.json()["results"][0]["text"]]
    assert shown(logged("/exa/contents", json={"urls": [LONG], "highlights": {"query": "wick"}})[1]) == ["Wick: 7 mm."]
    reply, line = logged("/brave?q=fog&extra_snippets=1")
    hit = reply.json()["web"]["results"][0]
    assert len(line["events"]) == 1 and shown(line) == [f"{hit['title']}\n{hit['description']}", *hit["extra_snippets"]]


def test_misses_are_told_apart_and_keep_their_urls(logged):
    wrapped = f"{NEVER}?from={quote(OLD, safe='')}"
    _, line = logged("/tavily/extract", json={"urls": [OLD, wrapped, GONE]})
    outcomes = [(event["target"], event["miss"]) for event in line["events"]]
    assert outcomes == [(OLD, None), (wrapped, "never_captured"), (GONE, "archived_error")]


def test_batches_and_bad_requests_keep_their_parameters(logged):
    assert logged("/serper/search", json=[{"q": "a"}, {"q": "b"}])[1]["params"] == {"batch": [{"q": "a"}, {"q": "b"}]}
    assert logged("/bing?q=a&count=many")[1]["params"] == {"q": "a", "count": "many"}


@pytest.mark.parametrize(
    ("path", "options", "episode"),
    [
        ("/bing?q=a", {"headers": {"X-Replay-Episode": "任务/1".encode(), "X-API-KEY": "episode:b"}}, "任务/1"),
        ("/tavily/search", {"json": {"query": "a"}, "headers": {"Authorization": "Bearer episode:t/2"}}, "t/2"),
        ("/tavily/search", {"json": {"query": "a", "api_key": "episode:t/3"}}, "t/3"),
        ("/serpapi/search?api_key=episode:t/4", {}, "t/4"),
        ("/serper/search?api_key=episode:t/5", {"json": [{"q": "a"}]}, "t/5"),
    ],
)
def test_the_episode_comes_from_a_header_or_the_key(logged, path, options, episode):
    assert logged(path, **options)[1]["episode"] == episode


def test_other_keys_tell_episodes_apart_by_a_hash(logged):
    first, again, other = (logged(f"/serpapi/search?q=a&api_key={key}")[1]["episode"] for key in (KEY, KEY, "other"))
    assert first == again != other and first.startswith("key-")


@pytest.mark.parametrize(
    ("path", "options"),
    [
        *(
            (f"/bing?q=what+is+{KEY}", {"headers": {name: KEY}})
            for name in ("X-API-KEY", "Ocp-Apim-Subscription-Key", "X-Subscription-Token", "X-Goog-Api-Key")
        ),
        (f"/jina/search/{KEY}", {"headers": {"Authorization": f"Bearer {KEY}"}}),
        *(
            (f"/google/customsearch/v1?q=a&{name}={KEY}", {})
            for name in ("key", "api_key", "apiKey", "subscriptionKey")
        ),
        (f"/serpapi/search?q={KEY}&api_key={KEY}&api_key={KEY}", {}),
        ("/tavily/search", {"json": {"query": "a", "api_key": KEY}}),
        ("/tavily/search", {"json": {"api_key": KEY}}),
        ("/tavily/search", {"content": f'{{"api_key": "{KEY}", '}),
        ("/searxng", {"data": {"q": "a", "token": KEY}}),
        ("/serper/search", {"json": [{"q": KEY, "apiKey": KEY}]}),
        ("/v2/scrape", {"json": {"url": OLD, "headers": {"Authorization": KEY}}}),
        ("/widesearch", {"json": {"name": "GlobalSearch", "arguments": json.dumps({"query": "a", "api_key": KEY})}}),
        (f"/jina/{NEVER}?access_token={KEY}", {}),
        (f"/jina/{quote(f'{NEVER}?token={KEY}', safe='')}", {}),
        (f"/jina/https://me:{KEY}@docs.test/", {}),
        ("/chat/completions", {"json": {"messages": [KEY]}}),
    ],
)
def test_no_key_reaches_the_log(logged, path, options):
    assert KEY[3:] not in json.dumps(logged(path, **options)[1])


@given(st.text(st.characters(codec="ascii", categories=["L", "N", "P"]), min_size=8).map("sk-{}".format), st.text())
def test_a_known_key_is_hidden_in_any_text_plain_or_escaped(key, around):
    secrets = Secrets({"x-api-key": key})
    for form in (key, quote(key, safe="")):
        assert form not in secrets.hide(f"{around} {form} {around}")


def test_workers_write_whole_lines(workers, log_file):
    def read(number):
        return workers.get(f"/jina/{LONG}", headers={"X-Replay-Episode": str(number), "Connection": "close"})

    start = log_file.stat().st_size
    with ThreadPoolExecutor(16) as pool:
        assert all(reply.status_code == 200 for reply in pool.map(read, range(96)))
    lines = [json.loads(line) for line in log_file.read_bytes()[start:].splitlines()]
    assert sorted(int(line["episode"]) for line in lines) == list(range(96))
    assert all(line["events"][0]["shown"][0]["text"].endswith("Wick: 7 mm.") for line in lines)


def test_evidence_in_the_title_of_a_hit_counts_as_seen(tmp_path):
    headline, url = "Morn Bridge opened in 1911", "https://e.test/morn"
    body = f"<h1>{headline}</h1>" + "<p>Walkers cross the river here on their way to the hills.</p>" * 30
    body += "<p>Otters sleep under it.</p>"
    visit = Visit(snapshot_from(tmp_path, response(url, html(headline, body))))
    (hit,) = visit.search("otters")
    answer = f"| Bridge | Opened | Source |\n|---|---|---|\n| Morn Bridge | 1911 | {url} |"
    (cell,) = check(answer, visit.snapshot, shown=visit.events[0].shown).value_cells
    assert "1911" not in hit.snippet and cell.seen
