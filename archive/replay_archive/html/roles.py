"""The part that an element plays in its page, told by its tag and by the words that authors name it with."""

import re
from enum import IntEnum, auto
from functools import lru_cache

from selectolax.lexbor import LexborNode


class Role(IntEnum):
    MAIN = auto()
    ARTICLE = auto()
    FRAME = auto()
    """What a site puts around every page, marked as such by its tag or its ARIA role."""
    MENU = auto()
    CLUTTER = auto()
    COMMENTS = auto()
    EXTRA = auto()
    """Clutter within a story, though it may be the point of another kind of page."""
    ASIDE = auto()
    """Clutter, except for the data tables in it: infoboxes and league tables often stand in a side column."""


_BY_TAG = {"nav": Role.FRAME, "footer": Role.FRAME, "dialog": Role.FRAME, "aside": Role.ASIDE, "main": Role.MAIN}
_BY_ARIA_ROLE = {"main": Role.MAIN, "complementary": Role.ASIDE} | dict.fromkeys(
    ("navigation", "banner", "contentinfo", "search", "dialog", "alertdialog", "menu", "menubar", "toolbar"), Role.FRAME
)
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_COMMENTS = re.compile(r"comments?(?:list|form|box|area|wrap)?|commentaires|disqus|respond|pinglun")
_MENU = re.compile(
    r"(?:top|main|sub|site|foot|side|head)?(?:nav|navi|navbar|navbox|navigation|menu|menubar)s?|navfooter|navheader"
    r"|(?:bread)?crumbs?|topbar|toolbar|catlinks"
)
_CLUTTER = re.compile(
    r"(?:site|page|print)?foot(?:er)?|masthead|toc|skip|cookies?|consent|gdpr|newsletters?|subscribe|subscription"
    r"|signup|login|popup|modal|promo|sponsored|ads?|adv|advert|advertisement|advertising|adsense|share(?:bar|box|s)?"
    r"|sharedaddy|sharing|social|related\w*|recommend(?:ed)?|recirc\w*|trending|popular|copyright|tags|noprint"
    r"|nocontent|ticker|marquee|xiangguan|tuijian"
)
_ARTICLE = re.compile(r"(?:^|\s)(?:article|entry|post|story)[-_]{0,2}(?:body|content|text)(?:\s|$)", re.I)
_EXTRA = re.compile(
    r"author|bio|latest|breaking|more|readmore|next|prev|teasers?|excerpt|\w*gallery|slideshow|carousel|player|credits?"
    r"|buttons?|btn|cta|form|feedback|disclaimer"
)
_ASIDE = re.compile(r"sidebar|aside|rail|sidebox|widget")
_FACTS = re.compile(r"infobox|footnotes?|references|factbox|tweet|embed")
# Such a class describes the state or subject of an element, not its part in the page: has-sidebar, tag-social.
_QUALIFIERS = frozenset({"has", "with", "without", "no", "is", "tag", "category", "show", "hide"})
_MAX_NAMES = 500


def role_of(node: LexborNode, first_block: str) -> Role | None:
    attributes = node.attributes
    tag = node.tag or ""
    if not attributes:
        return _BY_TAG.get(tag)
    if attributes.get("itemprop") == "articleBody":
        return Role.ARTICLE
    if tag == "p" and _ARTICLE.search(attributes.get("class") or ""):
        return None
    classes = (attributes.get("class") or "")[:_MAX_NAMES]
    if tag == "aside" and _FACTS.search(classes):
        return None
    return (
        _BY_ARIA_ROLE.get(attributes.get("role") or "")
        or _BY_TAG.get(tag)
        or _role_of_names(classes)
        or _role_of_id(attributes.get("id") or "", node, first_block)
    )


def _role_of_id(name: str, node: LexborNode, first_block: str) -> Role | None:
    """The id of a section is often made from its heading, which may well be "Cookies" or "Social life"."""
    role = _role_of_names(name[:_MAX_NAMES]) if name else None
    if role is None or node.tag in ("h1", "h2", "h3", "h4", "h5", "h6", "p"):
        return None
    if node.tag == "section" or "sect" in (node.attrs.get("class") or ""):
        heading = first_block[:_MAX_NAMES].lstrip().lower()
        if heading.startswith("#") and set(_WORD.findall(name.lower())) <= set(_WORD.findall(heading)):
            return role if role is Role.COMMENTS and node.css_first("form, article") else None
    return role


@lru_cache(maxsize=8_192)
def _role_of_names(names: str) -> Role | None:
    if _ARTICLE.search(names):
        return Role.ARTICLE
    words = []
    for name in names.split():
        parts = [word.lower() for word in _WORD.findall(name)]
        if _QUALIFIERS.isdisjoint(parts[:-1]):
            words += parts
    if any(map(_FACTS.fullmatch, words)):
        return None
    for role, pattern in (
        (Role.COMMENTS, _COMMENTS),
        (Role.MENU, _MENU),
        (Role.CLUTTER, _CLUTTER),
        (Role.ASIDE, _ASIDE),
        (Role.EXTRA, _EXTRA),
    ):
        if any(map(pattern.fullmatch, words)):
            return role
    return None
