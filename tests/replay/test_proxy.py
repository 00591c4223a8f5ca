import json
import socket
import ssl
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

from tests.support.namespaces import isolate_module
from tests.support.servers import REPLAY

PAGE = "https://lights.example/"


@contextmanager
def proxying(snapshot, *options):
    command = [*REPLAY, "serve", "--proxy", "--snapshot", str(snapshot.path), "--port", "0", "--json", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield json.loads(server.stdout.readline())
        finally:
            server.terminate()


def strict_context(proxy):
    context = ssl.create_default_context(cafile=proxy["ca_bundle"])
    context.verify_flags |= ssl.VERIFY_X509_STRICT
    return context


def exchange(proxy, *pieces):
    url = urlsplit(proxy["url"])
    with socket.create_connection((url.hostname, url.port), timeout=60) as connection:
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for piece in pieces:
            connection.sendall(piece)
        return connection.makefile("rb").read()


@pytest.fixture(scope="module")
def proxy(demo_snapshot):
    with proxying(demo_snapshot) as started:
        yield started


@pytest.fixture(scope="module")
def client(proxy):
    with httpx.Client(proxy=proxy["url"], verify=strict_context(proxy), timeout=60) as through:
        yield through


@pytest.mark.parametrize("url", [PAGE, "http://lights.example/", "https://LIGHTS.example:443"])
def test_a_site_answers_as_captured(client, demo_snapshot, url):
    reply, raw = client.get(url), demo_snapshot.raw(PAGE)
    assert (reply.status_code, reply.headers["content-type"], reply.content) == (200, raw.content_type, raw.body)


@pytest.mark.parametrize(
    "url",
    [
        "https://lights.example/healthz",
        "http://lights.example/healthz",
        "https://under_score.example:8443/",
        "https://茶.example/",
        f"https://{'a' * 60}.{'b' * 60}.example/",
        "https://192.0.2.7/",
        "https://[2001:db8::7]/",
    ],
)
def test_what_was_never_captured_is_a_404_that_says_so(proxy, url):
    curl = ["curl", "-sSgi", "--suppress-connect-headers", str(httpx.URL(url))]
    reply = subprocess.run(curl, env=proxy["env"], capture_output=True, text=True)
    assert reply.stdout.startswith("HTTP/1.1 404"), reply.stderr
    assert "replay: " in reply.stdout


def test_a_vendor_answers_from_its_dialect(client):
    assert client.post("https://google.serper.dev/search", json={"q": "lighthouse"}).json()["organic"]


def test_ordinary_routes_share_the_port(proxy):
    assert httpx.post(f"{proxy['url']}/serper/search", json={"q": "lighthouse"}).json()["organic"]


def test_a_tunnel_may_carry_plain_http_and_arrive_in_pieces(proxy, demo_snapshot):
    request = b"CONNECT lights.example:80 HTTP/1.1\r\n\r\nGET / HTTP/1.0\r\n\r\n"
    for pieces in ([request], [bytes([byte]) for byte in request]):
        assert exchange(proxy, *pieces).endswith(demo_snapshot.raw(PAGE).body)


def test_a_whole_url_outranks_the_host_header(proxy, demo_snapshot):
    reply = exchange(proxy, b"GET http://me:pw@lights.example HTTP/1.0\r\nHost: other.example\r\n\r\n")
    assert reply.endswith(demo_snapshot.raw(PAGE).body)


@pytest.mark.parametrize("target", [b"", b"a:b", b"a:99999", b"[::1", b"\xff\x00:443", b"a" * 300])
def test_a_malformed_tunnel_is_refused(proxy, target):
    assert exchange(proxy, b"CONNECT " + target + b" HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 400")


def test_the_bundle_keeps_public_roots_and_holds_no_key(proxy):
    bundle = Path(proxy["ca_bundle"])
    assert bundle.read_text().count("BEGIN CERTIFICATE") > 50
    assert not any("PRIVATE" in file.read_text() for file in bundle.parent.iterdir())
    assert stat.S_IMODE(bundle.parent.stat().st_mode) == 0o700


def test_workers_share_one_authority_and_leave_nothing_behind(demo_snapshot):
    with proxying(demo_snapshot, "--workers", "2") as proxy:
        context = strict_context(proxy)
        for _ in range(6):
            assert httpx.get(PAGE, proxy=proxy["url"], verify=context, timeout=60).status_code == 200
    assert not Path(proxy["ca_bundle"]).parent.exists()


isolate_module(__name__)
