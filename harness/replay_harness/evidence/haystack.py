"""A quick first look for a name among many lines, so that few of them need a close one."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from replay_harness.evidence.wording import cased

Hints = Sequence[Sequence[str]]
"""Alternatives, each a list of `squeezed` words that must all be there, the longest first."""

_BREAK = "\ue000"
_NOT_KEPT = re.compile(rf"[^\w{_BREAK}]+|_")


class Haystack:
    def __init__(self, lines: Iterable[str]) -> None:
        text = "".join(line.replace(_BREAK, "") + _BREAK for line in lines)
        self._letters = _NOT_KEPT.sub("", cased(text).lower())
        self._starts = list(accumulate((len(line) + 1 for line in self._letters.split(_BREAK)[:-1]), initial=0))

    def lines_with(self, hints: Hints) -> list[int]:
        found = set()
        for words in hints:
            if not words:
                return list(range(len(self._starts) - 1))
            at = self._letters.find(words[0])
            while at >= 0:
                n = bisect_right(self._starts, at) - 1
                start, end = self._starts[n : n + 2]
                if all(self._letters.find(word, start, end) >= 0 for word in words[1:]):
                    found.add(n)
                at = self._letters.find(words[0], end)
        return sorted(found)


def has_any(letters: str, hints: Hints) -> bool:
    return any(all(word in letters for word in words) for words in hints)
