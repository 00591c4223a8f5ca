"""Recognises navigation, banners and comments by the words that page authors use for them."""

import re
from enum import Enum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Role(Enum):
    CONTENT = auto()
    """Said to be the article or the page's main part."""
    CLUTTER = auto()
    COMMENTS = auto()
    ASIDE = auto()
    """Clutter, except for the data tables in it: infoboxes and league tables often stand in a side column."""


_BY_TAG = {
    "nav": Role.CLUTTER,
    "footer": Role.CLUTTER,
    "dialog": Role.CLUTTER,
    "aside": Role.ASIDE,
    "main": Role.CONTENT,
}
_BY_ARIA_ROLE = {"main": Role.CONTENT, "complementary": Role.ASIDE} | dict.fromkeys(
    ("navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar"),
    Role.CLUTTER,
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COMMENTS = re.compile(r"comments?(?:list|form|box|area|wrap)?|commentaires|disqus|respond|pinglun")
_CLUTTER = re.compile(
    r"(?:top|main|sub|site|foot|side|head)?(?:nav|navi|navbar|navbox|navigation|menu|menubar)s?|navfooter|navheader"
    r"|(?:bread)?crumbs?|(?:site|page)?foot(?:er)?|masthead|topbar|toolbar|pagination|pager|toc|skip|catlinks"
    r"|cookies?|consent|gdpr|newsletters?|subscribe|subscription|signup|login|popup|modal|promo|sponsored"
    r"|ads?|adv|advert|advertisement|advertising|adsense|share\w*|sharing|social|related\w*|recommend\w*|recirc\w*"
    r"|trending|popular|copyright|tags|bio|noprint|nocontent|xiangguan|tuijian"
)
_ASIDE = re.compile(r"sidebar|aside|rail|sidebox|widget")
_FACTS = re.compile(r"infobox|footnotes?|references|factbox|tweet|embed")
# Such a class describes the state or subject of an element, not its part in the page: has-sidebar, tag-social.
_QUALIFIERS = frozenset({"has", "with", "without", "no", "is", "tag", "category", "show", "hide"})
_MAX_NAMES = 500


def role_of(node: LexborNode) -> Role | None:
    attributes = node.attributes
    tag = node.tag or ""
    if not attributes:
        return _BY_TAG.get(tag)
    if attributes.get("itemprop") == "articleBody":
        return Role.CONTENT
    classes = (attributes.get("class") or "")[:_MAX_NAMES]
    if tag == "aside" and _FACTS.search(classes):
        return None
    return (
        _BY_ARIA_ROLE.get(attributes.get("role") or "")
        or _BY_TAG.get(tag)
        or _role_of_names(classes)
        or _role_of_id(attributes.get("id") or "", node)
    )


def _role_of_id(name: str, node: LexborNode) -> Role | None:
    """The id of a section is often made from its heading, which may well be "Cookies" or "Social life"."""
    role = _role_of_names(name[:_MAX_NAMES]) if name else None
    if role is None or node.tag in ("h1", "h2", "h3", "h4", "h5", "h6", "p"):
        return None
    if node.tag == "section" or "sect" in (node.attrs.get("class") or ""):
        heading = node.css_first("h1, h2, h3, h4, h5, h6")
        if heading and set(_WORD.findall(name.lower())) <= set(_WORD.findall(heading.text()[:_MAX_NAMES].lower())):
            return role if role is Role.COMMENTS and node.css_first("form, article") else None
    return role


@lru_cache(maxsize=8_192)
def _role_of_names(names: str) -> Role | None:
    words = []
    for name in names.split():
        parts = [word.lower() for word in _WORD.findall(name)]
        if _QUALIFIERS.isdisjoint(parts[:-1]):
            words += parts
    if any(map(_FACTS.fullmatch, words)):
        return None
    for role, pattern in ((Role.COMMENTS, _COMMENTS), (Role.CLUTTER, _CLUTTER), (Role.ASIDE, _ASIDE)):
        if any(map(pattern.fullmatch, words)):
            return role
    return None
