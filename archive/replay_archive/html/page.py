"""What the walk makes of a page: a flat list of Markdown blocks, and which element holds which of them."""

from dataclasses import dataclass, field
from enum import IntEnum, auto

from selectolax.lexbor import LexborNode


class Kind(IntEnum):
    TEXT = auto()
    HEADING = auto()
    CODE = auto()
    TABLE = auto()
    RECORDS = auto()
    """A table of several rows under column headers."""


Measure = tuple[Kind, int, int]
"""A block's kind, the length of its visible text, and how much of that is in links."""


@dataclass(slots=True)
class Region:
    """An element and the run of blocks within it."""

    node: LexborNode
    start: int
    end: int


@dataclass(slots=True)
class Page:
    blocks: list[str] = field(default_factory=list)
    """Each begins with the one or two line feeds that set it off from the block before."""
    measures: list[Measure] = field(default_factory=list)
    regions: list[Region] = field(default_factory=list)
    """Children come before their parents."""
