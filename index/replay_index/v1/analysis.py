"""Text to terms, the same for pages and for queries.

A text has *words* in order (stems, numbers, single CJK characters), in which phrases are matched, and unordered
*compounds* that bind neighbouring words: CJK bigrams, `iphone15`, `usa` for `U.S.A.`.
"""

import re
import zlib
from operator import add, itemgetter
from typing import NamedTuple

import tantivy

from replay_index.v1.folding import UNSPACED, fold

_MAX_WORD_CHARS = 64
_MAX_CACHED_CHUNKS = 400_000
_MAX_CACHED_CHUNK_BYTES = 40
_LINE_MARK = b"\0"
_LETTER = f"[^ 0-9.,'+#{UNSPACED}]"
_NUMBER = r"[0-9]{1,3}(?:,[0-9]{3}(?![0-9]))+(?:\.[0-9]+)?|[0-9]+(?:\.[0-9]+)*"
_TOKEN = re.compile(
    rf"(?P<unspaced>[{UNSPACED}]+)"
    rf"|(?P<initials>[a-z](?:\.[a-z](?!{_LETTER}))+)"
    rf"|(?P<symbolic>[a-z]{{1,12}}\+\+|[a-z][+#](?![a-z0-9]))"
    rf"|(?P<word>(?:{_LETTER}+|{_NUMBER})+)(?:'s(?!{_LETTER}))?"
)
_WORD_PART = re.compile(rf"{_LETTER}+|[0-9.]+")
_UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
# Cutting bytes at ASCII punctuation first leaves few distinct chunks, and each is analysed once.
_CHUNK_BYTES = bytes(
    byte if byte > 127 or byte == 10 else ord(fold(chr(byte))) for byte in range(256)
)  # fmt: skip
_STEMMER = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw()).filter(tantivy.Filter.stemmer("english")).build()


class Token(NamedTuple):
    """One written word, or one run of CJK characters."""

    words: list[str]
    compounds: list[str]


class Analysis(NamedTuple):
    words: str
    """Each followed by a space; line breaks are kept."""
    compounds: str
    sketch: str
    """One character for each word, and the line breaks: where snippets are looked for."""


def tokenize(text: str) -> list[Token]:
    return [_token(match) for match in _TOKEN.finditer(fold(text))]


def words_of(text: str) -> list[str]:
    return [word for token in tokenize(text) for word in token.words]


def is_unspaced(word: str) -> bool:
    return _UNSPACED_CHARACTER.match(word) is not None


def symbol(word: str) -> str:
    """A word's character in a sketch. Two words share one about once in 786,000, which costs a snippet at worst."""
    return word if is_unspaced(word) else chr(0x40000 + zlib.crc32(word.encode()) % 0xC0000)


def _token(match: re.Match[str]) -> Token:
    kind = match.lastgroup or ""
    text = match[kind]
    if kind == "unspaced":
        return Token(list(text), list(map(add, text, text[1:])))
    if kind == "initials":
        return Token(text.split("."), [text.replace(".", "")[:_MAX_WORD_CHARS]])
    if kind == "symbolic":
        return Token([text], [])
    text = text.replace(",", "")
    parts = _WORD_PART.findall(text)
    compounds = [text[:_MAX_WORD_CHARS]] if len(parts) > 1 else []
    if parts[-1].count(".") > 1:
        compounds.append(".".join(parts[-1].split(".", 2)[:2])[:_MAX_WORD_CHARS])  # 3.10 finds 3.10.2
    return Token([_stem(part[:_MAX_WORD_CHARS]) for part in parts], compounds)


def _stem(word: str) -> str:
    return _STEMMER.analyze(word)[0] if len(word) > 2 and word.isascii() and word.isalpha() else word


class _Chunks(dict[bytes, tuple[str, str, str]]):
    def __missing__(self, chunk: bytes) -> tuple[str, str, str]:
        if chunk == _LINE_MARK:
            analysed = ("\n", "", "\n")
        elif chunk.isalpha():
            word = _stem(chunk[:_MAX_WORD_CHARS].decode())
            analysed = (f"{word} ", "", symbol(word))
        else:
            analysed = _analyse_chunk(chunk.decode())
        if len(chunk) <= _MAX_CACHED_CHUNK_BYTES:
            if len(self) >= _MAX_CACHED_CHUNKS:
                self.clear()
            self[chunk] = analysed
        return analysed


def _analyse_chunk(chunk: str) -> tuple[str, str, str]:
    words: list[str] = []
    compounds: list[str] = []
    sketch: list[str] = []
    for token in tokenize(chunk):
        words += token.words
        compounds += token.compounds
        sketch += token.words if is_unspaced(token.words[0]) else map(symbol, token.words)
    return " ".join([*words, ""]), " ".join([*compounds, ""]), "".join(sketch)


_CHUNKS = _Chunks()


def analyse(text: str) -> Analysis:
    """The terms that `tokenize` gives, many times faster on whole pages."""
    spaced = text.encode(errors="replace").translate(_CHUNK_BYTES).replace(b". ", b" ").replace(b", ", b" ")
    chunks = list(map(_CHUNKS.__getitem__, spaced.replace(b"\n", b" %b " % _LINE_MARK).split()))
    return Analysis(*("".join(map(itemgetter(column), chunks)) for column in range(3)))
