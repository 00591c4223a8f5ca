"""A quick first look for a name among many lines, so that few of them need a close one."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, islice

from replay_harness.evidence.wording import cased

Hints = Sequence[Sequence[str]]
"""Alternatives, each a list of `squeezed` words that must all be there."""

_BREAK = "\ue000"
_NOT_KEPT = re.compile(rf"[^\w{_BREAK}]+|_")


class Haystack:
    def __init__(self, lines: Iterable[str]) -> None:
        text = "".join(line.replace(_BREAK, "") + _BREAK for line in lines)
        self._letters = _NOT_KEPT.sub("", cased(text).lower())
        self._starts = list(accumulate((len(line) + 1 for line in self._letters.split(_BREAK)[:-1]), initial=0))

    def lines_with(self, hints: Hints, limit: int | None = None) -> list[int]:
        """The numbers of the lines, up to `limit` for each alternative."""
        return sorted({n for words in hints for n in islice(self._holding(words), limit)})

    def _holding(self, words: Sequence[str]) -> Iterator[int]:
        rarest = min(words, key=self._letters.count) if len(words) > 1 else "".join(words)
        at = self._letters.find(rarest)
        while 0 <= at < len(self._letters):
            n = bisect_right(self._starts, at) - 1
            start, end = self._starts[n : n + 2]
            if all(self._letters.find(word, start, end) >= 0 for word in words):
                yield n
            at = self._letters.find(rarest, end)


def has_any(letters: str, hints: Hints) -> bool:
    return any(all(word in letters for word in words) for words in hints)
