import gzip
import random

import pytest
from warcio.archiveiterator import ArchiveIterator

from replay_archive.capture import CaptureOptions, Capturer
from replay_archive.capture.warc_file import WarcFile
from replay_archive.errors import ReplayError, UsageError
from tests.support.sites import Site, captures_in, isolate, reply

OPTIONS = CaptureOptions(allow_private=True, rate=0, workers=1)
NOISE = random.Random(0).randbytes(600)
FOREIGN = gzip.compress(b"WARC/1.1\r\nWARC-Type: warcinfo\r\nContent-Length: 14\r\n\r\nsoftware: wget\r\n\r\n", mtime=0)


@pytest.fixture
def site(monkeypatch):
    isolate(monkeypatch)
    # Pages that hold WARC records must not be taken for part of the file.
    routes = {
        "/a": "<pre>WARC/1.1\r\nWARC-Type: response\r\n</pre>",
        "/b": reply(NOISE + FOREIGN + NOISE[::-1], Content_Type="application/gzip"),
        "/WARC/1.1": "c",
    }
    with Site(routes) as site:
        yield site


def capture(site, out):
    with Capturer(out, OPTIONS) as capturer:
        return [capturer.capture([site.url + path])[0] for path in site.routes]


@pytest.mark.parametrize("name", ["crawl.warc.gz", "crawl.warc.zst"])
def test_a_cut_at_any_byte_keeps_exactly_the_finished_exchanges(site, tmp_path, name):
    out = tmp_path / name
    Capturer(out).close()
    start = out.stat().st_size
    capture(site, out)
    whole, pages = out.read_bytes(), captures_in(out)
    file = WarcFile(out)
    file.close()
    ends = [start, *(stored.offset + stored.size for stored in file.stored.values())]
    near_seams = {end + step for end in ends for step in range(-12, 13)}
    for cut in sorted(near_seams.union(range(start, len(whole), 11)).intersection(range(start, len(whole) + 1))):
        out.write_bytes(whole[:cut])
        WarcFile(out).close()
        assert out.read_bytes() == whole[: max(end for end in ends if end <= cut)], cut
    out.write_bytes(whole + bytes(4096))
    WarcFile(out).close()
    assert out.read_bytes() == whole
    out.write_bytes(whole[:-50] + bytes(4096))
    assert [result.outcome for result in capture(site, out)] == ["already_captured", "already_captured", "captured"]
    assert [page.body for page in captures_in(out)] == [page.body for page in pages]


def test_a_resumed_file_is_read_by_warcio(site, tmp_path):
    out = tmp_path / "crawl.warc.gz"
    capture(site, out)
    out.write_bytes(out.read_bytes()[:-5])
    capture(site, out)
    with out.open("rb") as file:
        kinds = [record.rec_type for record in ArchiveIterator(file, check_digests="raise")]
    assert kinds == ["warcinfo", *["request", "response"] * 3]


@pytest.mark.parametrize("content", [b"my notes", gzip.compress(b"my notes", mtime=0), FOREIGN, FOREIGN[:-9], bytes(9)])
def test_a_file_of_someone_else_is_left_alone(tmp_path, content):
    out = tmp_path / "theirs.warc.gz"
    out.write_bytes(content)
    with pytest.raises(ReplayError, match="not written by"):
        Capturer(out)
    assert out.read_bytes() == content


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:700] + bytes([data[700] ^ 1]) + data[701:],
        lambda data: data + b"appended notes",
        lambda data: data + gzip.compress(b"appended notes"),
    ],
)
def test_damage_that_no_kill_explains_is_not_cut_off(site, tmp_path, damage):
    out = tmp_path / "crawl.warc.gz"
    capture(site, out)
    out.write_bytes(damaged := damage(out.read_bytes()))
    with pytest.raises(ReplayError, match="damaged at offset"):
        Capturer(out)
    assert out.read_bytes() == damaged


def test_two_captures_cannot_share_a_file(tmp_path):
    with Capturer(tmp_path / "a.warc.gz"), pytest.raises(ReplayError, match="Another capture"):
        Capturer(tmp_path / "a.warc.gz")


def test_the_name_must_say_the_compression(tmp_path):
    with pytest.raises(UsageError, match=r"\.warc\.gz or \.warc\.zst"):
        Capturer(tmp_path / "urls.txt")
    assert not list(tmp_path.iterdir())
