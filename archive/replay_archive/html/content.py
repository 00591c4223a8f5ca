"""Chooses the blocks of the main view.

The core is the element with the most prose of its own. Clutter is dropped unless it wraps the core. The view then
widens from the core for as long as that gains prose. A page with no real core keeps all that is not clutter, and so
does nearly any page that is not a dated article: only the main view is searched, so doubt favours keeping.
"""

from collections.abc import Container
from itertools import compress, count
from operator import mul

from replay_archive.html.blocks import Kind, Region
from replay_archive.html.outline import Outline, Totals
from replay_archive.html.roles import Role
from replay_archive.markdown import strip_markup

_WEIGHTS = {
    Role.FRAME: 0.1,
    Role.MENU: 0.2,
    Role.COMMENTS: 0.1,
    Role.CLUTTER: 0.2,
    Role.ASIDE: 0.3,
}
"""How much prose counts, in the search for the core, within regions that are dropped."""
_CONTENT_WEIGHT = 1.5
_ARTICLE = 250
"""The least prose that makes a core."""
_SHORT_BLOCK_COST = 10
_ARTICLE_GAIN = 1.3
_LISTING_RATIO = 2
_LEAD = 700
"""The most text between a headline and the article that is taken for its byline and summary."""
_PARAGRAPH_TAGS = frozenset({"p", "blockquote", "ul", "ol", "dl"})
_SERIES_TAGS = frozenset({"section", "dl", "table", "details"})


def main_view(outline: Outline, title: str, *, dated: bool) -> str:
    headline = _headline(outline, title)
    chain = outline.ancestry(_core(outline, headline))
    keep = _without_clutter(outline, chain, _WEIGHTS.keys())
    if _is_thin(outline, keep):
        keep = _without_clutter(outline, chain, (Role.FRAME, Role.MENU))
    extent = _extent(outline, chain, keep, dated)
    start = _lead_start(outline, keep, extent.start, headline)
    for block in (*range(start), *range(extent.end, len(keep))):
        keep[block] = keep[block] and outline.is_data(block)
    _keep_records(outline, keep)
    if headline is not None:
        keep[headline] = True
    return "".join(compress(outline.blocks, keep)).lstrip()


def _headline(outline: Outline, title: str) -> int | None:
    """The longest heading that the page's title repeats; failing that, the only one of the first level."""
    headings = [
        (block, *outline.blocks[block].lstrip().split(" ", 1))
        for block, kind in enumerate(outline.kinds)
        if kind is Kind.HEADING
    ]
    title = title.lower()
    echoed = [
        (len(plain), -len(mark), -block)
        for block, mark, text in headings
        if len(mark) < 4 and len(plain := strip_markup(text).lower()) * 3 > len(title) and plain[:40] in title
    ]
    if echoed:
        return -max(echoed)[2]
    first_level = [block for block, mark, _ in headings if mark == "#"]
    return first_level[0] if len(first_level) == 1 and not outline.linked[first_level[0]] else None


def _core(outline: Outline, headline: int | None) -> int:
    """Prose counts in full for the element whose paragraphs they are, and half as much for each further out."""
    totals = Totals(outline.prose)
    scores = [totals.of(region) for region in outline.regions]
    for number, region in enumerate(outline.regions[:-1]):
        share = 0.0
        if outline.roles[number] not in _WEIGHTS:
            share = 1.0 if region.end - region.start == 1 or region.node.tag in _PARAGRAPH_TAGS else 0.5
        scores[outline.parents[number]] += share * scores[number] - totals.of(region)
    weighted = list(map(mul, scores, _weights(outline, headline)))
    best = max(weighted)
    # Of a lone paragraph and its wrappers, which tie, the outermost.
    return len(weighted) - 1 - weighted[::-1].index(best) if best > 0 else len(weighted) - 1


def _weights(outline: Outline, headline: int | None) -> list[float]:
    weights = [1.0] * len(outline.regions)
    for number in reversed(range(len(weights) - 1)):
        role, region, weight = outline.roles[number], outline.regions[number], weights[outline.parents[number]]
        if role in (Role.MAIN, Role.ARTICLE):
            weight = _CONTENT_WEIGHT if weight > _WEIGHTS[Role.COMMENTS] else weight
        elif role is not None and not (headline is not None and region.start <= headline < region.end):
            weight = min(weight, _WEIGHTS[role])
        weights[number] = weight
    return weights


def _without_clutter(outline: Outline, chain: list[int], dropped: Container[Role]) -> list[bool]:
    keep, spared = [True] * len(outline.blocks), set(chain)
    # When the core is itself a comment, the page is a discussion.
    is_thread = any(outline.roles[number] is Role.COMMENTS for number in chain)
    cleared_from = aside_from = len(keep)
    for number in reversed(range(len(outline.regions))):
        role, region = outline.roles[number], outline.regions[number]
        if role is None or role not in dropped or number in spared or region.start >= cleared_from:
            continue
        if role is Role.ASIDE:
            if region.start < aside_from:
                keep[region.start : region.end] = map(outline.is_data, range(region.start, region.end))
                aside_from = region.start
        elif not (role is Role.COMMENTS and is_thread):
            keep[region.start : region.end] = [False] * (region.end - region.start)
            cleared_from = region.start
    return keep


def _is_thin(outline: Outline, keep: list[bool]) -> bool:
    """Whether so little is left that what looked like clutter, a list of contents or of tags, is the point."""
    return sum(compress(outline.sizes, keep)) < _ARTICLE and not any(map(outline.is_data, compress(count(), keep)))


def _extent(outline: Outline, chain: list[int], keep: list[bool], dated: bool) -> Region:
    worth = Totals(
        (prose or -_SHORT_BLOCK_COST - linked) if kept else 0.0
        for prose, linked, kept in zip(outline.prose, outline.linked, keep, strict=True)
    )
    prose, sizes = Totals(map(mul, outline.prose, keep)), Totals(map(mul, outline.sizes, keep))
    continued = _continued(outline, chain, keep, prose)
    best = outline.regions[chain[0]]
    for inner, number in zip(chain, chain[1:], strict=False):
        region = outline.regions[number]
        adjoins = sizes.of(outline.regions[inner]) == sizes.of(best)
        gains = worth.of(region) > (_ARTICLE_GAIN if dated else 1) * max(worth.of(best), 0)
        if gains or (adjoins and (inner in continued or outline.roles[number] is Role.ARTICLE)):
            best = region
    main = next((outline.regions[number] for number in chain if outline.roles[number] is Role.MAIN), None)
    whole = main or outline.regions[-1]
    is_listing = not dated and (main is not None or sizes.of(whole) > (1 + _LISTING_RATIO) * sizes.of(best))
    if (is_listing or prose.of(best) < _ARTICLE) and sizes.of(whole) >= sizes.of(best):
        return whole
    return best


def _continued(outline: Outline, chain: list[int], keep: list[bool], prose: Totals) -> set[int]:
    """The regions of the chain whose text goes on beside them: in further sections, posts or bare paragraphs."""
    child_of = dict(zip(chain[1:], chain, strict=False))
    continued = set()
    for number, parent in enumerate(outline.parents):
        inner, region = child_of.get(parent, number), outline.regions[number]
        if inner == number or inner in continued or not keep[region.start]:
            continue
        has_prose = prose.of(region) > 0
        if (has_prose and region.node.tag == "p") or (
            (has_prose or outline.kinds[region.start] is Kind.HEADING) and _are_peers(region, outline.regions[inner])
        ):
            continued.add(inner)
    return continued


def _are_peers(one: Region, other: Region) -> bool:
    classes = one.node.attrs.get("class")
    alike = one.node.tag == other.node.tag and classes == other.node.attrs.get("class")
    return alike and (bool(classes) or one.node.tag in _SERIES_TAGS)


def _lead_start(outline: Outline, keep: list[bool], start: int, headline: int | None) -> int:
    if headline is None or headline >= start:
        return start
    return headline if sum(compress(outline.sizes[headline:start], keep[headline:start])) < _LEAD else start


def _keep_records(outline: Outline, keep: list[bool]) -> None:
    """A table of records is kept wherever it stands, and every table keeps the heading above it."""
    for block, kind in enumerate(outline.kinds):
        if kind is Kind.RECORDS and outline.linked[block] < 0.8 * outline.sizes[block]:
            keep[block] = True
        if kind in (Kind.TABLE, Kind.RECORDS) and keep[block] and block and outline.kinds[block - 1] is Kind.HEADING:
            keep[block - 1] = True
