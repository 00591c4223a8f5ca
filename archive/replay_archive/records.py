"""Cut WARC and ARC content into records, reporting damage and resuming at the next record.

warcio writes our archives but does not read them: it passes over cut and corrupt files in silence.
"""

import base64
import hashlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from replay_archive.compression import Trust
from replay_archive.inflow import Inflow
from replay_archive.messages import BLANK_LINE, MAX_HEADER_BYTES, parse_headers
from replay_archive.problems import Place, Problem

MAX_RECORD_BYTES = 128 << 20
_LINE_END = re.compile(rb"\n")
_NOT_BLANK = re.compile(rb"[^\r\n]")
_TARGET_LINE = re.compile(rb"(?im)^WARC-Target-URI:.*\n")
# Enough to hold the blank lines after a record and the first line of the next.
_LOOKAHEAD_BYTES = 8192


@dataclass(frozen=True, slots=True)
class Record:
    place: Place
    headers: dict[str, str]
    """WARC fields by lower-case name. An ARC record is given the fields that a WARC would have."""
    block: bytes


@dataclass(frozen=True)
class Framing:
    start: re.Pattern[bytes]
    head_end: re.Pattern[bytes]
    parse_head: Callable[[bytes], dict[str, str]]
    needs_blank_line: bool


def _parse_arc_head(line: bytes) -> dict[str, str]:
    match = ARC.start.match(line)
    assert match
    url, date, rest = (group.decode(errors="replace") for group in match.groups())
    fields = {"warc-type": "response", "warc-target-uri": url, "warc-date": date}
    return fields | {"content-type": rest.split()[0], "content-length": rest.split()[-1]}


WARC = Framing(
    re.compile(rb"WARC/\d\.\d{1,2}[ \t]{0,9}\r?\n(?=[\w-]{1,99}:)"),
    BLANK_LINE,
    lambda head: parse_headers(head.partition(b"\n")[2]),
    needs_blank_line=True,
)
ARC = Framing(
    re.compile(rb"(?m)^([a-z]{2,12}:[^\n]{1,8000}?) [\w.:-]{1,45} (\d{12,17}) ([^\n]{0,999}\d)\r?\n"),
    _LINE_END,
    _parse_arc_head,
    needs_blank_line=False,
)


def read_records(inflow: Inflow, framing: Framing) -> Iterator[Record | Problem]:
    while True:
        inflow.skip_to(_NOT_BLANK)
        if inflow.fill(1):
            yield from _read_record(inflow, framing)
        elif gap := inflow.resume():
            yield Problem(inflow.name, gap.offset, gap.reason)
        else:
            return


def _read_record(inflow: Inflow, framing: Framing) -> Iterator[Record | Problem]:
    place = inflow.place()
    inflow.fill(_LOOKAHEAD_BYTES)
    head = inflow.search(framing.head_end, MAX_HEADER_BYTES) if framing.start.match(inflow.ahead) else None
    if head is None or _runs_into_next(bytes(inflow.ahead[: head[1]]), framing):
        yield from _give_up(inflow, framing, place, "no record header can be read here")
        return
    headers = framing.parse_head(bytes(inflow.ahead[: head[1]]))
    name = _describe(headers)
    if not re.fullmatch(r"[0-9]{1,12}", headers.get("content-length", "")):
        yield from _give_up(inflow, framing, place, f"{name} has no valid Content-Length")
        return
    start, end = head[1], head[1] + int(headers["content-length"])
    if end - start > MAX_RECORD_BYTES:
        cut = ", and the data ends inside it" if inflow.skip(end) < end else ""
        yield place.problem(f"{name} is larger than the limit of {MAX_RECORD_BYTES >> 20} MiB{cut}; it was skipped")
    elif _is_cut(inflow, framing, start, end):
        yield from _give_up(inflow, framing, place, f"{name} is shorter than its Content-Length")
    else:
        trust = inflow.trust(end)
        inflow.skip(start)
        yield from _vet(Record(place, headers, inflow.take(end - start)), trust)
        if framing.needs_blank_line and not inflow.at_break and not inflow.ahead.startswith((b"\r", b"\n")):
            yield place.problem(f"no blank line follows {name}; it was kept at its stated length")


def _runs_into_next(head: bytes, framing: Framing) -> bool:
    """Whether a record starts inside this header. A URL may end in `WARC/1.1`, and is told by being the only one."""
    if not framing.start.search(head, 1):
        return False
    rest, count = _TARGET_LINE.subn(b"", head)
    return count > 1 or framing.start.search(rest, 1) is not None


def _describe(headers: dict[str, str]) -> str:
    url = headers.get("warc-target-uri")
    return f"the record for {url[:200]}" if url else "the record"


def _is_cut(inflow: Inflow, framing: Framing, start: int, end: int) -> bool:
    """Whether the data ends before the stated length does, or that length runs into the next record."""
    inflow.fill(end + _LOOKAHEAD_BYTES)
    if len(inflow.ahead) < end:
        return True
    follows = bytes(inflow.ahead[end : end + _LOOKAHEAD_BYTES])
    after_blanks = follows.lstrip(b"\r\n")
    if framing.start.match(after_blanks) or (not after_blanks and follows.count(b"\n") >= 2):
        return False
    inner = framing.start.search(inflow.ahead, start, end + _LOOKAHEAD_BYTES)
    return inner is not None and inner.start() < end


def _give_up(inflow: Inflow, framing: Framing, place: Place, reason: str) -> Iterator[Problem]:
    lost = inflow.skip(1) + inflow.skip_to(framing.start)
    if not inflow.ahead and (gap := inflow.resume()):
        reason = f"{reason}, as {gap.reason}"
    yield place.problem(f"{reason}; {lost} bytes were skipped")


def _vet(record: Record, trust: Trust) -> Iterator[Record | Problem]:
    intact = True if trust is Trust.CHECKED else _matches_digest(record)
    if trust is Trust.SUSPECT and not intact:
        yield record.place.problem(f"{_describe(record.headers)} lies in corrupt compressed data; it was skipped")
        return
    # Some writers compute digests wrongly, so a mismatch alone does not cost the page.
    if intact is False:
        yield record.place.problem(f"{_describe(record.headers)} does not match its digest; it was kept as found")
    yield record


def _matches_digest(record: Record) -> bool | None:
    """None if the record has no digest that can be checked."""
    algorithm, _, stated = record.headers.get("warc-block-digest", "").partition(":")
    algorithm = algorithm.lower().replace("-", "")
    if algorithm not in ("md5", "sha1", "sha256", "sha512") or record.headers.get("warc-type") == "revisit":
        return None
    digest = hashlib.new(algorithm, record.block, usedforsecurity=False).digest()
    spellings = (digest.hex(), base64.b32encode(digest).decode(), base64.b64encode(digest).decode())
    return stated.rstrip("=").lower() in {spelling.rstrip("=").lower() for spelling in spellings}
