"""A page's regions as a tree, with how much text, prose and link text each of them holds."""

import re
from collections.abc import Iterable
from itertools import accumulate

from replay_archive.html.page import Kind, Page, Region
from replay_archive.html.roles import Role, role_of

_SENTENCE = 50
"""Characters outside links from which a block counts as prose."""
_MENU = Role.MENU  # Looking up an enum member is slow enough to show in a profile.
_NOT_A_MENU = 200
_LIST_ITEM = re.compile(r"\s*+(?:-|[0-9]++\.) ")


class Totals:
    """Sums of a figure over any run of blocks."""

    def __init__(self, values: Iterable[float]) -> None:
        self._sums = [0.0, *accumulate(values)]

    def of(self, region: Region) -> float:
        return self._sums[region.end] - self._sums[region.start]


class Outline:
    """Regions are known by their number. Children come before their parents, so the last is the whole page."""

    def __init__(self, page: Page, density: float) -> None:
        """`density` is how many Latin characters one character of the page's script is worth."""
        self.blocks = page.blocks
        self.kinds = [kind for kind, _, _ in page.measures]
        self.sizes = [size * density for _, size, _ in page.measures]
        self.linked = [linked * density for _, _, linked in page.measures]
        self.prose = [
            size - linked if size - linked >= _SENTENCE and linked < 0.6 * size else 0.0
            for size, linked in zip(self.sizes, self.linked, strict=True)
        ]
        self.regions = page.regions
        self.parents = _parents(page.regions)
        self.size_totals, self.link_totals = Totals(self.sizes), Totals(self.linked)
        self.roles = [self._role(region) for region in page.regions]

    def ancestry(self, number: int) -> list[int]:
        """The region itself, then those around it."""
        chain = []
        while number >= 0:
            chain.append(number)
            number = self.parents[number]
        return chain

    def of_kind(self, *kinds: Kind) -> list[int]:
        return [block for block, kind in enumerate(self.kinds) if kind in kinds]

    def is_item(self, block: int) -> bool:
        return _LIST_ITEM.match(self.blocks[block]) is not None

    def is_data(self, block: int) -> bool:
        kind = self.kinds[block]
        return kind is Kind.RECORDS or (kind is Kind.TABLE and self.linked[block] < 0.7 * self.sizes[block])

    def _role(self, region: Region) -> Role | None:
        role = role_of(region.node, self.blocks[region.start])
        if role is _MENU:
            # A restaurant's menu is called a menu too, but is not made of links.
            size = self.size_totals.of(region)
            return None if size > _NOT_A_MENU and self.link_totals.of(region) < 0.25 * size else role
        return role


def _parents(regions: list[Region]) -> list[int]:
    parents, orphans = [-1] * len(regions), list[int]()
    for number, region in enumerate(regions):
        while orphans and regions[orphans[-1]].start >= region.start:
            parents[orphans.pop()] = number
        orphans.append(number)
    return parents
