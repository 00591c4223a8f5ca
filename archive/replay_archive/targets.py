"""Absolute link targets, in a form that `](url)` can hold. Python's own `urljoin` changes between releases."""

import re
import string

from replay_archive import page_limits as limits

_MAX_LENGTH = 2_000
_CHEAP_GROWTH = 80
_PARTS = re.compile(r"(?:([A-Za-z][A-Za-z0-9+.-]*+):)?(//[^/?#]*+)?([^?#]*+)(\?[^#]*+)?(#.*+)?", re.S)
_SAFE = f"{string.ascii_letters}{string.digits}_%/:#?&=+,;~@!$'.-".encode()
# Translating bytes is twice as fast as matching a character class.
_SAFE_AS_LETTERS = bytes(ord("a") if byte in _SAFE else byte for byte in range(256))
_ONE_PAIR = re.compile(rb"a++\(a*+\)a*+")
_UNSAFE = re.compile(r"[\s\x00-\x1f\x7f-\x9f<>\"`*|\\\[\]]")
_BALANCED = re.compile(r"[^()]*+(?:\([^()]*+\)[^()]*+)*+")
_IGNORED = str.maketrans("", "", "\t\n\r")
_SCHEMES = frozenset({"http", "https", "ftp", "mailto", "tel"})


class Targets:
    """Maps an href to its target, or to "" when following it leads to no other page."""

    def __init__(self, page_url: str, base_href: str = "") -> None:
        self._page = page_url.partition("#")[0]
        base = _join(_split(self._page), base_href.strip())
        self._base = _split(base if base.startswith(("http:", "https:")) else self._page)
        self._growth = 0
        self._resolved: dict[str, str] = {}
        scheme = f"{self._base[0]}:" if self._base[0] in _SCHEMES else ""
        origin = _escape(scheme + self._base[1]) if scheme else ""
        self._scheme, self._origin = scheme, origin
        self._has_short_origin = 0 < len(origin) < _CHEAP_GROWTH

    def __getitem__(self, href: str) -> str:
        """Most links need only a prefix, which is quicker to add than to look up."""
        if not href or href[0] == "#":
            return ""
        if href[0] == "/":
            url = (self._scheme if href[1:2] == "/" else self._origin) + href
        elif href.startswith(("https://", "http://")):
            url = href
        else:
            return self._resolve(href)
        shape = href.encode().translate(_SAFE_AS_LETTERS)
        if not (self._has_short_origin and (shape.isalpha() or _ONE_PAIR.fullmatch(shape))) or "/." in href:
            return self._resolve(href)
        return "" if len(url) > _MAX_LENGTH or ("#" in url and url.partition("#")[0] == self._page) else url

    def _resolve(self, href: str) -> str:
        if (url := self._resolved.get(href)) is not None:
            return url
        reference = href.strip().translate(_IGNORED) if len(href) <= _MAX_LENGTH else ""
        url = _join(self._base, reference) if reference and reference[0] != "#" else ""
        url = _escape(url) if url.partition(":")[0] in _SCHEMES else ""
        if len(url) > _MAX_LENGTH or url.partition("#")[:2] == (self._page, "#"):
            url = ""
        if len(url) - len(href) < _CHEAP_GROWTH:
            self._resolved[href] = url
        else:
            # A long base makes each short link long; every use is counted, so none is cached.
            self._growth += len(url)
            limits.check(self._growth, limits.OUTPUT_CHARACTERS, "characters of text")
        return url


def _split(url: str) -> tuple[str, ...]:
    """Scheme, //host, path, ?query and #fragment."""
    parts = _PARTS.match(url)
    assert parts is not None
    scheme, *rest = parts.groups("")
    return scheme.lower(), *rest


def _join(base: tuple[str, ...], href: str) -> str:
    path_end = len(href.partition("?")[0].partition("#")[0])
    scheme, host, path, query, fragment = _split(href[:path_end].replace("\\", "/") + href[path_end:])
    if scheme in ("", base[0]) and not host:
        host = base[1]
        if not path:
            path, query = base[2], query or base[3]
        elif path[0] != "/":
            path = f"{base[2].rpartition('/')[0]}/{path}"
    return f"{scheme or base[0]}:{host}{_without_dots(path) if '/.' in path else path}{query}{fragment}"


def _without_dots(path: str) -> str:
    segments = path.split("/")
    kept = segments[:1]
    for segment in segments[1:]:
        if segment == ".." and len(kept) > 1:
            kept.pop()
        elif segment not in (".", ".."):
            kept.append(segment)
    return "/".join([*kept, ""] if segments[-1] in (".", "..") else kept)


def _escape(url: str) -> str:
    url = _UNSAFE.sub(lambda unsafe: "".join(f"%{byte:02X}" for byte in unsafe[0].encode()), url)
    if not _BALANCED.fullmatch(url):
        url = url.replace("(", "%28").replace(")", "%29")
    return url
