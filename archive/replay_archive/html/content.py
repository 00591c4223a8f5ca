"""Chooses the blocks of the main view.

The core is the element with the most prose of its own. Clutter is dropped unless it wraps the core. Then the view
widens from the core to the ancestor that gains most by it; a page with no real core keeps all that is not clutter.
"""

from collections.abc import Iterable
from itertools import accumulate

from replay_archive.html.blocks import Kind, Page, Region
from replay_archive.html.clutter import Role, role_of

_SENTENCE = 50
"""Characters outside links from which a block counts as prose."""
_ARTICLE = 250
_CLUTTER_DISCOUNT = 0.2
_LINK_COST = 1.0
_BLOCK_COST = 10
_WIDENING_GAIN = 1.25
_LEAD_BLOCKS = 6
_PARAGRAPH_TAGS = frozenset({"p", "blockquote", "ul", "ol", "dl", "h1", "h2", "h3", "h4", "h5", "h6"})


def main_blocks(page: Page, density: float) -> list[bool]:
    """Which blocks to keep. `density` is how many Latin characters one character of the page's script is worth."""
    outline = _Outline(page, density)
    return outline.choose()


class _Outline:
    def __init__(self, page: Page, density: float) -> None:
        self.kinds = [kind for kind, _, _ in page.measures]
        self.sizes = [size * density for _, size, _ in page.measures]
        self.linked = [min(linked, size) * density for _, size, linked in page.measures]
        self.prose = [
            size - linked if size - linked >= _SENTENCE and linked < 0.6 * size else 0.0
            for size, linked in zip(self.sizes, self.linked, strict=True)
        ]
        self.regions = page.regions
        self.roles = [role_of(region.node) for region in page.regions]
        self.parents = _parents(page.regions)
        self.count = len(self.kinds)

    def choose(self) -> list[bool]:
        core = self._core()
        chain = self._ancestry(core)
        keep = self._without_clutter(set(chain))
        start, end = self._extent(chain, keep)
        start = self._lead(start, keep)
        for index in (*range(start), *range(end, self.count)):
            if keep[index] and not self._is_data(index):
                keep[index] = False
        return keep

    def _is_data(self, index: int) -> bool:
        return self.kinds[index] is Kind.TABLE and self.linked[index] < 0.8 * self.sizes[index]

    def _core(self) -> int:
        sums = [0.0, *accumulate(self.prose)]
        own = [sums[region.end] - sums[region.start] for region in self.regions]
        scores = [0.0] * len(self.regions)
        for index, region in enumerate(self.regions):
            parent = self.parents[index]
            scores[index] += own[index]
            if parent >= 0:
                own[parent] -= sums[region.end] - sums[region.start]
                if self.roles[index] in (None, Role.CONTENT):
                    single = region.end - region.start == 1 or region.node.tag in _PARAGRAPH_TAGS
                    scores[parent] += scores[index] * (1 if single else 0.5)
        weights = [1.0] * (len(scores) + 1)
        for index in reversed(range(len(scores))):
            role, weight = self.roles[index], weights[self.parents[index]]
            weights[index] = (
                weight
                if role is None
                else 1.5
                if role is Role.CONTENT and weight >= _CLUTTER_DISCOUNT
                else weight * _CLUTTER_DISCOUNT
            )
        return max(
            range(len(scores)),
            key=lambda index: (scores[index] * weights[index], index if not scores[index] else -index),
        )

    def _ancestry(self, index: int) -> list[int]:
        chain = []
        while index >= 0:
            chain.append(index)
            index = self.parents[index]
        return chain

    def _without_clutter(self, spared: set[int]) -> list[bool]:
        keep = [True] * self.count
        is_thread = any(self.roles[index] is Role.COMMENTS for index in spared)
        covered = self.count
        for index in reversed(range(len(self.regions))):
            role, region = self.roles[index], self.regions[index]
            if role is None or role is Role.CONTENT or index in spared or region.start >= covered:
                continue
            if role is Role.ASIDE:
                for block in range(region.start, region.end):
                    keep[block] = keep[block] and self._is_data(block)
            elif not (role is Role.COMMENTS and is_thread):
                keep[region.start : region.end] = [False] * (region.end - region.start)
                covered = region.start
        return keep

    def _extent(self, chain: list[int], keep: list[bool]) -> tuple[int, int]:
        prose = _sums(self.prose, keep)
        worth = _sums(
            (
                prose or -(_BLOCK_COST + _LINK_COST * linked)
                for prose, linked in zip(self.prose, self.linked, strict=True)
            ),
            keep,
        )
        best = self.regions[chain[0]]
        for index in chain[1:]:
            region = self.regions[index]
            if worth[region.end] - worth[region.start] > _WIDENING_GAIN * max(worth[best.end] - worth[best.start], 0):
                best = region
        if prose[best.end] - prose[best.start] < _ARTICLE:
            return 0, self.count
        return best.start, best.end

    def _lead(self, start: int, keep: list[bool]) -> int:
        return start


def _sums(values: Iterable[float], keep: list[bool]) -> list[float]:
    return [0.0, *accumulate(value if kept else 0.0 for value, kept in zip(values, keep, strict=True))]


def _parents(regions: list[Region]) -> list[int]:
    parents, orphans = [-1] * len(regions), list[int]()
    for index, region in enumerate(regions):
        while orphans and regions[orphans[-1]].start >= region.start:
            parents[orphans.pop()] = index
        orphans.append(index)
    return parents
