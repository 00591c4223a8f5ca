"""Bytes to text, in the order that browsers use: BOM, HTTP header, the page's own declaration, detection."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress

import webencodings
from chardetng_py import detect

_BOMS = ((codecs.BOM_UTF8, "utf-8-sig"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
# Browsers read these as the wider encoding; webencodings already does so for the other labels.
_READ_AS = {"gbk": "gb18030", "x-user-defined": "cp1252"}
_CHARSET = r"""charset\s{0,9}=[\s"']{0,9}([\w.:-]{1,40})"""
_IN_HEADER = re.compile(_CHARSET, re.I | re.A)
_IN_MARKUP = re.compile(
    rb"""<!--.*?(?:-->|\Z)|<meta[\s/][^<>]{0,500}?%b|\A<\?xml[^<>]{0,99}?encoding=["']([\w.:-]{1,40})"""
    % _CHARSET.encode(),
    re.I | re.S,
)
# Browsers start again when they meet a late <meta>, so look well past their first 1,024 bytes.
_DECLARATION_BYTES = 65_536
_DETECTION_BYTES = 262_144
_CHARACTERS_PER_FAULT = 200


def decode_text(body: bytes, content_type: str = "", *, markup: bool = False) -> str:
    """Never fails. With `markup`, a <meta> tag or an XML declaration counts too."""
    for bom, codec in _BOMS:
        if body.startswith(bom):
            return body.decode(codec, "replace")
    for codec in _declared_codecs(body, content_type, markup):
        text = body.decode(codec, "replace")
        # Servers often stamp UTF-8 on pages that plainly are not; only then is a declaration passed over.
        if codec != "utf-8" or not _is_garbled(text):
            return text
    text = body.decode("utf-8", "replace")
    if b"\x1b$B" not in body and not _is_garbled(text):
        return text
    guess = _detect(body[:_DETECTION_BYTES])
    return body.decode(_codec(guess) or guess, "replace")


def markup_as_utf8(body: bytes, content_type: str) -> bytes:
    """`decode_text`, encoded again. Most pages need no change, and are only checked."""
    if next(_declared_codecs(body, content_type, True), None) == "utf-8" and not body.startswith(codecs.BOM_UTF8):
        with suppress(UnicodeDecodeError):
            body.decode()
            return body
    return decode_text(body, content_type, markup=True).encode(errors="ignore")


def _detect(sample: bytes) -> str:
    """One character cut in half, as in a shortened headline, makes the detector rule GBK out."""
    guess: str = detect(sample)
    if guess.lower().startswith(("windows-12", "cp12", "iso")):
        text = sample.decode("gb18030", "replace")
        if 0 < text.count("\ufffd") * _CHARACTERS_PER_FAULT < _outside_ascii(text):
            mended: str = detect(text.replace("\ufffd", "").encode("gb18030"))
            return mended if mended.lower().startswith("gb") else guess
    return guess


def _declared_codecs(body: bytes, content_type: str, markup: bool) -> Iterator[str]:
    if (match := _IN_HEADER.search(content_type)) and (codec := _codec(match[1])):
        yield codec
    for tag in _IN_MARKUP.finditer(body, 0, _DECLARATION_BYTES) if markup else ():
        if (label := tag[1] or tag[2]) and (codec := _codec(label.decode())):
            # A declaration that could be read as ASCII is not in UTF-16, whatever it says.
            yield "utf-8" if codec.startswith("utf-16") else codec
            return


def _codec(label: str) -> str | None:
    encoding = webencodings.lookup(label)
    if encoding is None or encoding.name == "replacement":
        return None
    name: str = encoding.codec_info.name
    return _READ_AS.get(name, name)


def _is_garbled(text: str) -> bool:
    """Whether a UTF-8 reading failed on more than a third of the characters outside ASCII."""
    failed = text.count("\ufffd")
    return failed > 0 and failed * 3 > _outside_ascii(text)


def _outside_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))
