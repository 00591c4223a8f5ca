"""Takes out of the tree what a reader would never see."""

import re

from selectolax.lexbor import LexborNode

from replay_archive.html.survey import Attributes

_HIDING_STYLE = re.compile(r"(?:^|[;\s])(?:display\s*+:\s*+none|visibility\s*+:\s*+hidden)", re.I | re.A)
_HIDING_CLASS = re.compile(r"(?<![^ \t\n\f\r])(?:sortkey|hidden|d-none)(?![^ \t\n\f\r])")
_SHOWN_WHEN_WIDE = re.compile(
    r"(?:^|\s)(?:(?:sm|md|lg|xl|2xl):(?:block|flex|grid|inline|table)|d-(?:sm|md|lg|xl)-(?!none))"
)
_PANEL_TAGS = frozenset({"div", "section", "article", "main", "table", "ul", "ol", "p", "form"})
_ALWAYS_SHOWN = frozenset({"html", "body", "tr", "tbody"})
_INSPECTED = 5_000_000
"""Characters of markup after which panels are kept unseen: nested ones would take quadratic time."""
_CONTENT = "tr + tr + tr > * + * + td, th + th, main, article, h1"
_LONG_PANEL = 1_000


def remove_hidden(candidates: list[tuple[LexborNode, Attributes]]) -> None:
    """Rows, tables and long passages stay: they are folded away behind a tab or a "show more", not hidden for good."""
    budget = _INSPECTED
    for node, attributes in candidates:
        if not _is_hidden(attributes) or (tag := node.tag) in _ALWAYS_SHOWN:
            continue
        if tag in _PANEL_TAGS and "itemprop" not in attributes and "itemscope" not in attributes:
            budget -= len(node.html or "") if budget > 0 else 0
            if budget <= 0 or _is_folded_content(node):
                continue
        node.decompose(recursive=False)


def _is_hidden(attributes: Attributes) -> bool:
    if _HIDING_STYLE.search(attributes.get("style") or "") or attributes.get("hidden", "until-found") != "until-found":
        return True
    classes = attributes.get("class") or ""
    return _HIDING_CLASS.search(classes) is not None and not _SHOWN_WHEN_WIDE.search(classes)


def _is_folded_content(node: LexborNode) -> bool:
    if node.attrs.get("role") == "tabpanel" or node.css_first(_CONTENT) is not None:
        return True
    return len(node.css("p, br")) > 2 and len(node.text().encode()) > _LONG_PANEL and node.css_first("input") is None
