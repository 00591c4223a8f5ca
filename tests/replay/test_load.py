"""A reply depends on its request alone, however many others there are."""

import asyncio
import random
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode

import httpx
import pytest

from replay import Snapshot
from replay.server.app import App, Settings
from replay.server.lanes import THREADS
from tests.support.servers import fetch_all, serving

WORDS = ["harbour", "ferry", "lighthouse", "depth", "水库", "车站", "茶", "site:lights.example", "-planned", "1976"]
HEAVY = {"queries": ["harbour ferry lighthouse"] * 50}


@pytest.fixture(scope="module")
def targets(demo_snapshot):
    rng = random.Random(0)
    searches = [f"/api/search?{urlencode({'q': ' '.join(rng.sample(WORDS, 2))})}" for _ in range(40)]
    urls = [hit.url for hit in demo_snapshot.search("harbour 水库", 8)]
    pages = [f"{route}{url}" for url in urls for route in ("/api/page?url=", "/api/raw?url=", "/jina/")]
    return [*searches, *pages, f"/api/search/batch?{urlencode(HEAVY, doseq=True)}"]


def test_256_clients_and_two_workers_get_the_bytes_of_a_serial_run(demo_server, demo_snapshot, targets):
    serial = {target: (200, demo_server.get(target).content) for target in targets}
    rng = random.Random(1)
    plans = [rng.sample(targets, 4) for _ in range(256)]
    with serving(demo_snapshot.path, "--workers", 2) as client:
        replies = fetch_all(client.base_url.port, plans)
    assert replies == [[serial[target] for target in plan] for plan in plans]


def test_heavy_requests_stall_nobody_and_too_many_are_told_to_retry(demo_snapshot):
    entered, release = threading.Semaphore(0), threading.Event()

    class Held(Snapshot):
        def search(self, query, *arguments, **options):
            if threading.current_thread() is not threading.main_thread():
                entered.release()
                release.wait(60)
            return super().search(query, *arguments, **options)

    async def trial():
        transport = httpx.ASGITransport(App(Settings(Held(demo_snapshot.path), max_waiting=THREADS)))
        async with httpx.AsyncClient(transport=transport, base_url="http://localhost") as client:
            held = [asyncio.create_task(client.post("/api/search/batch", json=HEAVY)) for _ in range(THREADS)]
            for _ in held:
                await asyncio.to_thread(entered.acquire)
            light, refused = (
                await client.get("/api/search?q=harbour"),
                await client.post("/api/search/batch", json=HEAVY),
            )
            release.set()
            return light, refused, await asyncio.gather(*held), await client.post("/api/search/batch", json=HEAVY)

    light, refused, held, retried = asyncio.run(trial())
    assert light.json()["results"]
    assert (refused.status_code, refused.headers["Retry-After"], list(refused.json())) == (503, "1", ["error"])
    assert {(reply.status_code, reply.content) for reply in held} == {(200, retried.content)}


def test_one_snapshot_serves_many_threads(demo_snapshot):
    def read(word):
        return [(hit, demo_snapshot.page(hit.url)) for hit in demo_snapshot.search(word, 3)]

    with ThreadPoolExecutor(16) as threads:
        assert list(threads.map(read, WORDS * 20)) == list(map(read, WORDS)) * 20
