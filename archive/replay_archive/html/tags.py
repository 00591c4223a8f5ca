"""Elements by the parser's numbers for their tags, which are quicker to compare than names."""

from functools import cache

from selectolax.lexbor import LexborHTMLParser, LexborNode

from replay_archive.compiled import compiled

TEXT = next(LexborHTMLParser("<p>text").tags("p")[0].iter(include_text=True)).tag_id


@cache
def tag_id(name: str) -> int:
    return LexborHTMLParser("").create_node(name).tag_id


def tag_ids(names: str) -> dict[int, str]:
    return {tag_id(name): name for name in names.split()}


@compiled("holds_any")
def holds_any(root: LexborNode, tags: dict[int, str]) -> bool:
    selector = ", ".join(tags.values())
    return any(child.css_first(selector) for child in root.iter())
