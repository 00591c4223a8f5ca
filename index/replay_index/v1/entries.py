"""The stored form of a searchable page: what a hit shows, its passages, and their sketch."""

import hashlib
import json
import struct
from array import array
from bisect import bisect_right
from dataclasses import dataclass
from itertools import accumulate

from replay_archive.document import Document
from replay_index.blobs import compress, decompress
from replay_index.catalog import StoredCapture
from replay_index.v1.analysis import analyse
from replay_index.v1.passages import cut_passages

# Passages are compressed in blocks of this size, so that a snippet unpacks little more than it shows.
_BLOCK_BYTES = 4096
_FACTS = struct.Struct("<I")
_COUNTS = struct.Struct("<III")


@dataclass(frozen=True)
class Prepared:
    """The costly part of indexing a page, done by the build's workers."""

    text_id: int
    """Equal for exact duplicates."""
    terms: str
    passages: bytes

    def to_bytes(self) -> bytes:
        return struct.pack("<QI", self.text_id, len(self.passages)) + self.passages + self.terms.encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Prepared":
        text_id, size = struct.unpack_from("<QI", data)
        return cls(text_id, data[12 + size :].decode(), data[12 : 12 + size])


def prepare(document: Document) -> Prepared:
    passages = cut_passages(document.main)
    text = "\n".join([document.title.replace("\n", " "), *passages.texts, ""])
    analysis = analyse(text.replace("<br>", " "))
    title_sketch, _, sketch = analysis.sketch.partition("\n")
    encoded = text.encode()
    body = encoded.partition(b"\n")[2]
    blocks = [compress(body[at : at + _BLOCK_BYTES]) for at in range(0, len(body), _BLOCK_BYTES)]
    table = array("I", accumulate((len(line) + 1 for line in sketch.split("\n")[:-1]), initial=len(title_sketch) + 1))
    table.extend(accumulate((len(line) + 1 for line in body.split(b"\n")[:-1]), initial=0))
    table.extend(passages.headers)
    table.extend(passages.lines)
    table.extend(accumulate(map(len, blocks), initial=0))
    counts = _COUNTS.pack(len(passages.texts), len(blocks), len(analysis.sketch))
    packed = b"".join([counts, table.tobytes(), analysis.sketch.encode("utf-32-le"), *blocks])
    text_id = int.from_bytes(hashlib.sha256(encoded).digest()[:7])
    return Prepared(text_id, analysis.words + analysis.compounds, packed)


def pack_entry(capture: StoredCapture, prepared: Prepared) -> bytes:
    shown = (capture.url, capture.title, capture.captured_at, capture.published, capture.language, capture.site_name)
    facts = json.dumps([*shown, capture.digest, capture.docid], ensure_ascii=False).encode()
    return _FACTS.pack(len(facts)) + facts + prepared.passages


def unpack_entry(data: memoryview, offset: int) -> tuple[list[str], "PackedPassages"]:
    start = offset + _FACTS.size
    end = start + _FACTS.unpack_from(data, offset)[0]
    return json.loads(str(data[start:end], "utf-8")), PackedPassages(data[end:])


class PackedPassages:
    """Reads passages in place."""

    def __init__(self, data: memoryview) -> None:
        self.count, block_count, sketch_chars = _COUNTS.unpack_from(data)
        count = self.count
        sketch_at = _COUNTS.size + 4 * (4 * count + block_count + 3)
        table = data[_COUNTS.size : sketch_at].cast("I")
        self.sketch = str(data[sketch_at : sketch_at + 4 * sketch_chars], "utf-32-le")
        """The title's line, then a line for each passage."""
        self.sketch_starts = table[: count + 1]
        self.text_starts = table[count + 1 : 2 * count + 2]
        self.headers = table[2 * count + 2 : 3 * count + 2]
        self.lines = table[3 * count + 2 : 4 * count + 2]
        self._block_starts = table[4 * count + 2 :]
        self._packed = data[sketch_at + 4 * sketch_chars :]
        self._blocks: dict[int, bytes] = {}

    def number_at(self, sketch_offset: int) -> int:
        return bisect_right(self.sketch_starts, sketch_offset) - 1

    def text(self, number: int) -> str:
        start, end = self.text_starts[number], self.text_starts[number + 1] - 1
        first, last = start // _BLOCK_BYTES, end // _BLOCK_BYTES
        data = self._block(first) if first == last else b"".join(map(self._block, range(first, last + 1)))
        return data[start - first * _BLOCK_BYTES : end - first * _BLOCK_BYTES].decode()

    def _block(self, number: int) -> bytes:
        if number not in self._blocks:
            self._blocks[number] = decompress(self._packed[self._block_starts[number] : self._block_starts[number + 1]])
        return self._blocks[number]
