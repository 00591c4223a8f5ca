"""How far around the core a page's content reaches."""

from itertools import pairwise
from operator import mul

from replay_archive.html.outline import Outline, Totals
from replay_archive.html.page import Kind, Region
from replay_archive.html.roles import Role

SHORT_ARTICLE = 250
"""The least prose that makes a core."""
_LONG_ARTICLE = 1_500
_SHORT_BLOCK_COST = 10
_SHORT_TEXT_WORTH = 0.7
_FULL_ARTICLE = 600
_ARTICLE_GAIN = 1.3
_LISTING_RATIO = 3
_SERIES_TAGS = frozenset({"section", "dl", "table", "details"})


def find_extent(outline: Outline, chain: list[int], keep: list[bool], *, dated: bool) -> Region:
    """`chain` is the core and its ancestors. A page with no real core, or with much else on it, is taken whole."""
    if len(chain) == 1:
        return outline.regions[-1]
    prose, sizes = Totals(map(mul, outline.prose, keep)), Totals(map(mul, outline.sizes, keep))
    best = _widened(outline, chain, keep, prose, sizes, dated=dated)
    main = next((outline.regions[number] for number in chain if outline.roles[number] is Role.MAIN), None)
    whole = main or outline.regions[-1]
    is_dwarfed = prose.of(best) < _LONG_ARTICLE and sizes.of(whole) > _LISTING_RATIO * sizes.of(best)
    is_listing = (main is not None and is_dwarfed) if dated else (main is not None or is_dwarfed)
    return whole if (is_listing or prose.of(best) < SHORT_ARTICLE) and _holds(whole, best) else best


def _widened(
    outline: Outline, chain: list[int], keep: list[bool], prose: Totals, sizes: Totals, *, dated: bool
) -> Region:
    """The outermost ancestor that adds enough prose to pay for its links, or in which the core's text goes on."""
    best = outline.regions[chain[0]]
    is_article = dated and prose.of(best) >= _FULL_ARTICLE
    gain = _ARTICLE_GAIN if is_article else 1
    worth = Totals(_worth(outline, block, is_article) if kept else 0 for block, kept in enumerate(keep))
    posts, continued = _like_core(outline, best, keep, prose), _continued(outline, chain, keep, prose)
    for child, number in pairwise(chain):
        inner, outer = outline.regions[child], outline.regions[number]
        goes_on = child in continued or outline.roles[number] is Role.ARTICLE
        if (
            worth.of(outer) > gain * max(worth.of(best), 0)
            or (goes_on and sizes.of(inner) == sizes.of(best))
            or any(_holds(outer, post) and not _holds(inner, post) for post in posts)
        ):
            best = outer
    return best


def _worth(outline: Outline, block: int, is_article: bool) -> float:
    if prose := outline.prose[block]:
        return prose
    # Short lines are bylines and buttons around an article, but facts in a list or on the page of a product.
    cost = _SHORT_BLOCK_COST if is_article and not outline.is_item(block) else 0
    return (outline.sizes[block] - outline.linked[block]) * _SHORT_TEXT_WORTH - outline.linked[block] - cost


def _like_core(outline: Outline, core: Region, keep: list[bool], prose: Totals) -> list[Region]:
    """The first and last region of the core's class: posts of a thread or a blog, however deeply each is wrapped."""
    classes = core.node.attrs.get("class")
    alike = [
        region
        for region in (outline.regions if classes else ())
        if keep[region.start] and prose.of(region) and region.node.attrs.get("class") == classes
    ]
    return alike[:1] + alike[-1:]


def _continued(outline: Outline, chain: list[int], keep: list[bool], prose: Totals) -> set[int]:
    """The regions of the chain that have further sections, posts or bare paragraphs beside them."""
    child_of = {parent: child for child, parent in pairwise(chain)}
    continued = set()
    for number, parent in enumerate(outline.parents):
        child, region = child_of.get(parent, number), outline.regions[number]
        if child == number or child in continued or not keep[region.start]:
            continue
        has_prose = prose.of(region) > 0
        is_section = has_prose or outline.kinds[region.start] is Kind.HEADING
        if (has_prose and region.node.tag == "p") or (is_section and _are_peers(region, outline.regions[child])):
            continued.add(child)
    return continued


def _are_peers(one: Region, other: Region) -> bool:
    classes = one.node.attrs.get("class")
    alike = one.node.tag == other.node.tag and classes == other.node.attrs.get("class")
    return alike and (bool(classes) or one.node.tag in _SERIES_TAGS)


def _holds(outer: Region, inner: Region) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end
