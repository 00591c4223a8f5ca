"""Addresses, proxies, certificates and secrets. Only these tests' own loopback servers are ever connected to."""

import base64
import gzip
import ssl
from ipaddress import ip_address

import pytest
import trustme
from hypothesis import given, settings
from hypothesis import strategies as st

from replay_archive.capture import CaptureOptions, Capturer
from replay_archive.capture.addresses import admit, fetchable, is_public, refuse_private_addresses
from replay_archive.capture.outcomes import FetchError
from replay_archive.errors import ReplayError
from tests.support.sites import Site, captures_in, isolate, redirect, reply


@pytest.fixture(autouse=True)
def lookups(monkeypatch):
    return isolate(monkeypatch)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "crawl.warc.gz"


@pytest.fixture
def secure(tmp_path):
    """A site with a certificate for site.test, whose authority is in ca.pem."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("site.test").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site({"/": "secure"}, tls=context) as site:
        yield site


def capture(urls, out, **options):
    with Capturer(out, CaptureOptions(rate=0, retries=0, **options)) as capturer:
        return capturer.capture(urls)


SPECIAL_ADDRESSES = """
    0.0.0.0 10.1.2.3 100.64.0.1 127.9.9.9 169.254.1.1 172.16.0.1 192.0.0.8 192.168.1.1 198.18.0.1 224.0.0.1
    255.255.255.255 :: ::1 ::127.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1 64:ff9b::a00:1 64:ff9b:1::1 2002:7f00:1::
    2001::1 fc00::1 fe80::1 fec0::1 ff0e::1
"""


@pytest.mark.parametrize("address", SPECIAL_ADDRESSES.split())
def test_special_ranges_are_not_public(address):
    assert not is_public(ip_address(address))


def test_one_private_address_among_public_ones_is_refused():
    public = [ip_address(text) for text in ("93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822")]
    refuse_private_addresses("site.test", public)
    with pytest.raises(FetchError, match=r"10\.0\.0\.1"):
        refuse_private_addresses("site.test", [*public, ip_address("10.0.0.1")])


LOOPBACK_SPELLINGS = [
    *("127.0.0.1", "127.1", "2130706433", "0x7f000001", "0177.0.0.1", "127.0.0.1.", "１２７。０。０。１"),
    *("%31%32%37.0.0.1", "[::ffff:127.0.0.1]", "[::FFFF:7f00:1]", "LOCALHOST", "a.localhost.", "x.test@127.0.0.1"),
]


def test_loopback_is_refused_however_it_is_spelled_or_named(out):
    with Site({"/": "inside"}) as site:
        hosts = [*LOOPBACK_SPELLINGS, "site.test", "mapped.test"]
        results = capture([f"http://{host}:{site.port}/" for host in hosts], out)
    assert {result.outcome for result in results} == {"private_address"}
    assert all("--allow-private" in result.reason for result in results)
    assert not site.requests


def test_the_address_looked_up_is_the_one_connected_to(out, lookups):
    with Site({"/": "inside"}) as site:
        (result,) = capture([f"http://site.test:{site.port}/"], out, allow_private=True)
    assert result.ok and lookups == ["site.test"]
    assert site.requests[-1][1]["Host"] == f"site.test:{site.port}"
    assert b"WARC-IP-Address: 127.0.0.1" in gzip.decompress(out.read_bytes())


def test_an_unknown_name_is_reported(out):
    (result,) = capture(["http://nowhere.invalid/"], out)
    assert result.outcome == "connection_failed" and "cannot be resolved" in result.reason


def test_a_proxy_does_the_dns_but_never_reaches_private_literals(out, lookups, monkeypatch):
    with Site({"/": "inside"}) as inside, Site({"http://site.test/": "outside"}) as proxy:
        proxy.routes |= {
            "http://site.test/literal": redirect(f"http://0x7f.1:{inside.port}/"),
            "http://site.test/named": redirect(f"http://direct.test:{inside.port}/"),
            "http://other.test/robots.txt": redirect(f"{inside.url}/"),
        }
        monkeypatch.setenv("HTTP_PROXY", proxy.url)
        monkeypatch.setenv("NO_PROXY", "direct.test")
        refused = ["http://site.test/literal", "http://site.test/named", "http://other.test/"]
        refused += [f"http://{host}:{inside.port}/" for host in LOOPBACK_SPELLINGS]
        first, *rest = capture(["http://site.test/", *refused], out)
    assert first.ok and {result.outcome for result in rest} == {"private_address"}
    assert lookups == ["direct.test"] and not inside.requests
    assert all(target.startswith(("http://site.test/", "http://other.test/")) for target in proxy.hits)


def test_credentials_and_cookies_reach_neither_file_nor_result(out, monkeypatch):
    routes = {
        "http://site.test/": reply("", 302, Location="http://me:hunter2@site.test/in", Set_Cookie="id=hunter2"),
        "http://site.test/in": "in",
        "http://site.test/locked": reply("", 407),
    }
    with Site(routes) as proxy:
        monkeypatch.setenv("http_proxy", f"http://me:hunter2@127.0.0.1:{proxy.port}")
        urls = ["http://me:hunter2@site.test/", "http://me:hunter2/x@site.test/", "http://site.test/locked"]
        results = capture(urls, out)
    token = base64.b64encode(b"me:hunter2").decode()
    assert [result.outcome for result in results] == ["captured", "invalid_url", "connection_failed"]
    assert all(sent["Proxy-Authorization"] == f"Basic {token}" and "Cookie" not in sent for _, sent in proxy.requests)
    written = gzip.decompress(out.read_bytes()).decode() + repr(results)
    assert "hunter2" not in written and token not in written


@pytest.mark.parametrize("variable", ["SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"])
def test_certificates_are_checked_against_the_name(out, secure, monkeypatch, variable):
    urls = [f"https://{host}:{secure.port}/" for host in ("site.test", "other.test")]
    assert "not trusted" in capture(urls[:1], out, allow_private=True)[0].reason
    monkeypatch.setenv(variable, str(out.with_name("ca.pem")))
    named, misnamed = capture(urls, out, allow_private=True, workers=1)
    assert named.ok and "not trusted" in misnamed.reason


def test_https_goes_through_the_proxy_tunnel(out, secure, lookups, monkeypatch):
    with Site(tunnel_port=secure.port) as proxy:
        monkeypatch.setenv("ALL_PROXY", f"127.0.0.1:{proxy.port}")
        monkeypatch.setenv("SSL_CERT_FILE", str(out.with_name("ca.pem")))
        capture(["https://site.test/"], out)
    assert [(page.url, page.body) for page in captures_in(out)] == [("https://site.test/", b"secure")]
    assert proxy.hits == {"site.test:443": 1} and not lookups


@pytest.mark.parametrize(
    ("variable", "value"), [("HTTPS_PROXY", "gopher://me:hunter2@proxy.test"), ("SSL_CERT_FILE", "missing.pem")]
)
def test_a_bad_variable_is_named(out, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(ReplayError, match=variable) as error:
        Capturer(out)
    assert "hunter2" not in str(error.value) and not out.exists()


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([*":/@.[]%?#\\ \n01x-é\ud800", "xn--", "80", "a.test", "%2e", "::1"]), max_size=12))
def test_any_url_is_refused_or_has_one_stable_spelling(pieces):
    admitted = admit("http://" + "".join(pieces))
    if isinstance(admitted, str):
        assert admitted.isascii() and admitted.isprintable() and fetchable(admitted) == admitted
    else:
        assert admitted.outcome == "invalid_url"
