"""Join the passages that best answer a query. A table row comes whole, under its header if there is room."""

from bisect import bisect_right

from replay_index.v1.entries import Entry
from replay_index.v1.matching import Needle, Weighted, best_passages
from replay_index.v1.passages import break_before, header_of, split_sentences
from replay_index.v1.sketch import analyse

_GAP = " … "
_LEAST_ROOM = 40
_CHARS_PER_TRY = 30
_LEAST_EFFORT = 2
_LEAD_CHARS = 60
_LEAD_SEARCH_PASSAGES = 80


def cut_snippet(page: Entry, needles: list[Needle], size: int, rank: int) -> str:
    """At most `size` characters of the page's own text. The first hits are looked through most closely."""
    if not page.count:
        return ""
    ranked, wanted = best_passages(page, needles, max(_LEAST_EFFORT, size // _CHARS_PER_TRY // rank))
    ranked = ranked or [_lead(page)]
    best, starts = ranked[0], page.char_starts
    room = size + 1 - (starts[best + 1] - starts[best])
    if room < 0:
        return _window(page.text(best, best), wanted, size)
    chosen = {best}
    room = _add_matches(page, ranked, chosen, room)
    _add_neighbours(page, best, chosen, room)
    return _join(page, sorted(chosen))


def _add_matches(page: Entry, ranked: list[int], chosen: set[int], room: int) -> int:
    """Adds those that fit, each with its table's header, and returns the room that is left."""
    starts, bounds, last_header = page.char_starts, page.table_bounds, None
    for number in ranked:
        if number not in chosen:
            if room < _LEAST_ROOM:
                break
            if (cost := starts[number + 1] - starts[number] + len(_GAP)) > room:
                continue
            chosen.add(number)
            room -= cost
        if (place := bisect_right(bounds, number)) % 2 and (header := bounds[place - 1]) not in chosen:
            cost = starts[header + 1] - starts[header]
            has_words = page.sketch_starts[header + 1] - page.sketch_starts[header] > 1
            if cost <= room and has_words and not (last_header is not None and _repeats(page, header, chosen)):
                chosen.add(last_header := header)
                room -= cost
    return room


def _repeats(page: Entry, header: int, chosen: set[int]) -> bool:
    """Whether the table before this one in the snippet has the same header."""
    earlier = [each for each in page.table_bounds[::2] if each < header and each in chosen]
    return bool(earlier) and page.text(earlier[-1], earlier[-1]) == page.text(header, header)


def _add_neighbours(page: Entry, best: int, chosen: set[int], room: int) -> None:
    """Fills the room around the best passage, without leaving its table or entering one."""
    starts, bounds = page.char_starts, page.table_bounds
    place = bisect_right(bounds, best)
    first = bounds[place - 1] + place % 2 if place else 0
    end = bounds[place] if place < len(bounds) else page.count
    for numbers in range(best + 1, end), range(best - 1, first - 1, -1):
        for number in numbers:
            if number not in chosen:
                if (cost := starts[number + 1] - starts[number]) > room:
                    break
                chosen.add(number)
                room -= cost


def _join(page: Entry, numbers: list[int]) -> str:
    shown, first, last = "", numbers[0], numbers[0] - 1
    for number in (*numbers, -1):
        if number != last + 1:
            text = page.text(first, last)
            shown += text if not shown else f"\n{text}" if "|" in (text[:1], shown[-1]) else _GAP + text
            first = number
        last = number
    return shown


def _lead(page: Entry) -> int:
    """The first real sentence, for a page that matched by its title or by a filter."""
    for number in range(min(page.count, _LEAD_SEARCH_PASSAGES)):
        is_long = page.char_starts[number + 1] - page.char_starts[number] > _LEAD_CHARS
        if is_long and header_of(page.table_bounds, number) is None:
            return number
    return 0


def _window(text: str, wanted: Weighted, size: int) -> str:
    """The best stretch of a passage that is too long to show whole."""
    pieces = split_sentences(text)
    sketches = analyse("\n".join(pieces).encode()).sketch.decode("utf-32-le").split("\n")
    scores = [sum(weight for needle, weight in wanted if needle in sketch) for sketch in sketches]
    best = pieces[scores.index(max(scores))].strip()
    start = text.find(best)
    # A row's first cells say what it is about.
    if start + len(best) < size or size < 4 * _LEAST_ROOM:
        shown = text if start + len(best) < size else text[start:]
    else:
        shown = text[: break_before(text, _LEAST_ROOM // 2, min(start, 2 * _LEAST_ROOM))].rstrip() + _GAP + text[start:]
    return shown if len(shown) <= size else shown[: break_before(shown, size * 3 // 4, size - 1)].rstrip() + "…"
