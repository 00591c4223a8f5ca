"""Captured pages beside pywb, and many clients at once."""

import asyncio
import random
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from urllib.parse import urlencode

from tests.bench.measuring import ROUNDS, ask, listening, percentiles, rates, run, search_target, seconds, serve
from tests.support.servers import fetch, fetch_all

CLIENTS = 256
CONNECTIONS = 16
LOAD_SECONDS = 60


def captured_pages(corpus):
    commands, home = corpus.path("yardsticks"), corpus.scratch / "pywb"
    home.mkdir()
    run(commands / "wb-manager", "init", "all", cwd=home)
    run(commands / "wb-manager", "add", "all", corpus.warc, cwd=home)
    urls = random.Random(0).sample([page.url for page in corpus.pages], min(len(corpus.pages), 1000))
    wayback = listening(commands / "wayback", "-b", "127.0.0.1", "-p", first_target=f"/all/id_/{urls[0]}", cwd=home)
    with serve(corpus.snapshot.path) as server, wayback as pywb:

        def from_replay(some):
            return spread(server.port, [f"/api/raw?{urlencode({'url': url})}" for url in some])

        def from_pywb(some):
            return spread(pywb.port, [f"/all/id_/{url}" for url in some])

        own, other = rates([from_replay, from_pywb], [urls] * ROUNDS)
        assert from_replay(urls[:20]) == from_pywb(urls[:20])
    yield f"{own:,.0f} a second, pywb {other:,.0f}: {own / other:.1f} times"


def spread(port, targets):
    """Over many connections, since on one pywb would mostly wait for delayed acknowledgements."""
    plans = fetch_all(port, [targets[start::CONNECTIONS] for start in range(CONNECTIONS)])
    assert all(status == 200 for plan in plans for status, _ in plan)
    return plans


def load(corpus):
    pages = [f"/api/page?{urlencode({'url': page.url, 'part': 1})}" for page in corpus.pages[:1000]]
    targets = [*map(search_target, corpus.new_queries(4 * len(pages))), *pages]
    with serve(corpus.snapshot.path) as server:
        serial = dict(zip(targets, ask(server.port, targets), strict=True))
        yield beside_heavy_request(corpus, server.port)
    with serve(corpus.snapshot.path, workers=2) as server:
        outcomes = asyncio.run(crowd(server.port, serial))
    wrong, latencies = sum(not same for same, _ in outcomes), [latency for _, latency in outcomes]
    rate = len(outcomes) / LOAD_SECONDS
    yield f"{CLIENTS} clients, 2 workers: {rate:,.0f} a second, {percentiles(latencies)}, {wrong} errors or differences"


async def crowd(port, serial):
    targets, end, outcomes = list(serial), time.perf_counter() + LOAD_SECONDS, []

    async def client(choices):
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        with closing(writer):
            while (start := time.perf_counter()) < end:
                target = choices.choice(targets)
                same = await fetch(reader, writer, target) == (200, serial[target])
                outcomes.append((same, time.perf_counter() - start))

    await asyncio.gather(*(client(random.Random(number)) for number in range(CLIENTS)))
    return outcomes


def beside_heavy_request(corpus, port):
    heavy = urlencode({"queries": corpus.new_queries(20), "n": 1000, "snippet": "long"}, doseq=True)
    light, latencies = list(map(search_target, corpus.new_queries(2000))), []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(seconds, ask, port, [f"/api/search/batch?{heavy}"])
        while light and not running.done():
            latencies.append(seconds(ask, port, [light.pop()]))
    return f"searches beside one request that takes {running.result():.1f} s: {percentiles(latencies)}"
