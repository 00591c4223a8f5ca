from ipaddress import IPv4Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from replay.seal.dns import WEB_ADDRESS, allot_addresses, reply_to
from replay.seal.endpoints import Endpoint, parse_endpoint, route_to
from replay_archive.errors import UsageError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("API.Example.com.", ("api.example.com", 0)),
        (" localhost:8000 ", ("localhost", 8000)),
        ("https://api.example.com/v1", ("api.example.com", 443)),
        ("http://0.0.0.0:8000/v1", ("localhost", 8000)),
        ("::1", ("::1", 0)),
        ("[2001:DB8::7]:81", ("2001:db8::7", 81)),
        ("茶.example", ("xn--cl1a.example", 0)),
    ],
)
def test_hosts_are_read_as_people_write_them(text, expected):
    assert parse_endpoint(text) == expected


@pytest.mark.parametrize("text", ["", "*.example.com", "a.example,b.example", "a:0", "a:99999", "a:b", "ftp://a"])
def test_anything_else_is_refused(text):
    with pytest.raises(UsageError, match="HOST:PORT"):
        parse_endpoint(text)


@pytest.mark.parametrize(
    ("destination", "target"),
    [
        ("a.example:8443", "a.example:8443"),
        ("sub.a.example:443", "None"),
        ("b.example:443", "b.example:443"),
        ("b.example:80", "None"),
        ("127.0.0.1:8000", "localhost:8000"),
        ("127.0.0.1:8001", "None"),
    ],
)
def test_only_the_named_host_and_port_are_let_through(destination, target):
    allowed = map(parse_endpoint, ["a.example", "b.example:443", "localhost:8000"])
    assert str(route_to(parse_endpoint(destination), allowed)) == target


def test_an_allowed_name_has_an_address_of_its_own():
    addresses = allot_addresses([Endpoint("model.example", 443), Endpoint("localhost", 80)])

    def ask(name, kind=1):
        return reply_to(
            b"id\x01\x00\x00\x01" + bytes(6) + name + b"\x07example\x00\x00" + bytes([kind, 0, 1]), addresses
        )

    assert IPv4Address(ask(b"\x05MoDeL")[-4:]) == addresses["model.example"] != WEB_ADDRESS
    assert IPv4Address(ask(b"\x05other")[-4:]) == WEB_ADDRESS
    assert ask(b"\x05other", kind=28)[6:8] == bytes(2)


@given(st.binary(max_size=80))
def test_any_datagram_gets_a_reply_with_its_id_or_none(datagram):
    reply = reply_to(datagram, {})
    assert reply is None or (reply[:2] == datagram[:2] and reply_to(reply, {}) is None)
