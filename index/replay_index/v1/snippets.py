"""Choose and join the passages that best answer a query. A table row comes whole, under its header if there is room."""

from replay_index.v1.analysis import analyse
from replay_index.v1.entries import PackedPassages
from replay_index.v1.passages import NO_HEADER, break_before, split_sentences

Needles = list[tuple[str, float]]

# The title is shown anyway, so finding its words again adds little.
_IN_TITLE = 0.125
_ROW_BONUS = 1.125
_CHARS_PER_CANDIDATE = 40
_MAX_NEEDLES = 48
_GAP = " … "
_LEAST_ROOM = 40
_LEAD_BYTES = 80
_LEAD_SEARCH_PASSAGES = 80


def cut_snippet(page: PackedPassages, needles: Needles, size: int) -> str:
    """At most `size` characters of the page's own text."""
    if not page.count:
        return ""
    present = _present(page, needles)
    ranked = _rank(page, present, size // _CHARS_PER_CANDIDATE) or [_lead(page)]
    best = page.text(ranked[0])
    if len(best) > size:
        return _window(best, present, size)
    snippet = _Snippet(page, size)
    snippet.add(ranked[0])
    for number in ranked:
        if snippet.add(number) and page.headers[number] != NO_HEADER:
            snippet.add_header(page.headers[number])
    snippet.extend(ranked[0], +1)
    snippet.extend(ranked[0], -1)
    return snippet.text()


def _present(page: PackedPassages, needles: Needles) -> Needles:
    sketch, body = page.sketch, page.sketch_starts[0]
    found = [
        (needle, weight * _IN_TITLE if at < body else weight)
        for needle, weight in needles
        if (at := sketch.find(needle)) >= 0
    ]
    found.sort(key=lambda pair: -pair[1])
    return found[:_MAX_NEEDLES]


def _rank(page: PackedPassages, needles: Needles, per_needle: int) -> list[int]:
    """The passages worth showing, best first. Only the first few with each needle are weighed."""
    sketch, starts, headers = page.sketch, page.sketch_starts, page.headers
    scores: dict[int, float] = {}
    best, unseen = 0.0, sum(weight for _, weight in needles)
    for needle, weight in needles:
        at = starts[0]
        for _ in range(per_needle):
            if (at := sketch.find(needle, at)) < 0:
                break
            number = page.number_at(at)
            at = starts[number + 1]
            if number not in scores:
                line, score = sketch[starts[number] : at], 0.0
                for other, worth in needles:
                    if other in line:
                        score += worth
                scores[number] = score = score if headers[number] == NO_HEADER else score * _ROW_BONUS
                best = max(best, score)
        unseen -= weight
        # A passage with none of the needles tried so far could no longer be shown.
        if unseen * _ROW_BONUS < best / 2:
            break
    return sorted((number for number in scores if scores[number] >= best / 2), key=lambda n: (-scores[n], n))


def _lead(page: PackedPassages) -> int:
    """The first real sentence, for a page that matched by its title or by a filter."""
    for number in range(min(page.count, _LEAD_SEARCH_PASSAGES)):
        if page.headers[number] == NO_HEADER and page.text_starts[number + 1] - page.text_starts[number] > _LEAD_BYTES:
            return number
    return 0


def _window(text: str, needles: Needles, size: int) -> str:
    """The best stretch of a passage that is too long to show whole."""
    pieces = split_sentences(text)
    sketches = analyse("\n".join(pieces)).sketch.split("\n")
    scores = [sum(weight for needle, weight in needles if needle in sketch) for sketch in sketches]
    best = pieces[scores.index(max(scores))]
    start = text.find(best)
    # A row's first cells say what it is about.
    if start + len(best) < size or size < 4 * _LEAST_ROOM:
        shown = text if start + len(best) < size else text[start:]
    else:
        shown = text[: break_before(text, _LEAST_ROOM // 2, min(start, 2 * _LEAST_ROOM))].rstrip() + _GAP + text[start:]
    return shown if len(shown) <= size else shown[: break_before(shown, size * 3 // 4, size - 1)].rstrip() + "…"


class _Snippet:
    def __init__(self, page: PackedPassages, size: int) -> None:
        self._page = page
        self._room = size + len(_GAP)
        self._chosen: dict[int, str] = {}

    def add(self, number: int) -> bool:
        """False if the passage does not fit."""
        if number in self._chosen:
            return True
        starts = self._page.text_starts
        if self._chosen and (self._room < _LEAST_ROOM or starts[number + 1] - starts[number] > 3 * self._room):
            return False
        text = self._page.text(number)
        if len(text) + len(_GAP) > self._room:
            return False
        self._chosen[number] = text
        self._room -= len(text) + len(_GAP)
        return True

    def add_header(self, number: int) -> None:
        """Not an empty one, nor one that the table before it in the snippet has too."""
        if number not in self._chosen and self._page.sketch_starts[number + 1] - self._page.sketch_starts[number] > 1:
            earlier = [each for each in self._chosen if each < number and self._is_header(each)]
            if not earlier or self._chosen[max(earlier)] != self._page.text(number):
                self.add(number)

    def extend(self, number: int, step: int) -> None:
        """Fill what room is left with a passage's neighbours, without leaving its table or entering one."""
        headers = self._page.headers
        table = number if step > 0 and self._is_header(number) else headers[number]
        while 0 <= (number := number + step) < self._page.count and headers[number] == table:
            if self._is_header(number) or not self.add(number):
                return

    def _is_header(self, number: int) -> bool:
        return number + 1 < self._page.count and self._page.headers[number + 1] == number

    def text(self) -> str:
        shown, last = "", -1
        for number, text in sorted(self._chosen.items()):
            if not shown:
                joint = ""
            elif text.startswith("|") or self._chosen[last].startswith("|"):
                joint = "\n"
            elif number > last + 1:
                joint = _GAP
            elif self._page.lines[number] != self._page.lines[last]:
                joint = "\n"
            else:
                joint = "" if shown[-1] in "。！？；，、" else " "
            shown, last = shown + joint + text, number
        return shown
