"""Make a captured page safe for a browser, with every link, style and image pointing into the archive."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from replay_archive import urls

PREFIX = "/web/"
# The policy header blocks what these would load, but not their connection hints, so they go.
_REMOVED = (
    "script, base, object, embed, applet, template, noembed, noframes, meta, animate, set, "
    "link:not([rel~=stylesheet i])"
)
_URL_ATTRIBUTES = {"href", "xlink:href", "src", "poster", "background", "action", "formaction"}
_DROPPED_ATTRIBUTES = {"srcdoc", "ping", "integrity", "crossorigin", "srcset", "imagesrcset", "attributionsrc"}
_CSS_URL = re.compile(
    r"""url\(\s*+(?:"([^"\n]*+)"|'([^'\n]*+)'|([^()"'\s]*+))\s*+\)|@import\s*+["']([^"'\n]*+)["']""", re.I
)


def archived(url: str) -> str:
    return PREFIX + url


def rewrite_html(html: str, url: str, banner: str) -> str:
    tree = LexborHTMLParser(html)
    stated = tree.css_first("base[href]")
    base = urls.resolve(url, stated.attributes.get("href") or "") if stated else url
    for node in reversed(tree.css(_REMOVED)):
        node.decompose()
    for node in tree.css("*"):
        _rewrite_attributes(node, base)
    for node in tree.css("style"):
        # Without `<`, no text of a style can be read as a tag when the page is parsed again.
        if text := node.first_child:
            text.replace_with(rewrite_css(node.text(), base).replace("<!--", "").replace("<", "\\3c "))
    written = tree.html or ""
    if not (tree.body and (body := tree.body.html)):
        return written
    # Not the first "<body", which old pages have in a comment for Internet Explorer.
    inside = written.rindex(body) + body.index(">") + 1
    return written[:inside] + banner + written[inside:]


def rewrite_css(css: str, base: str) -> str:
    def rewrite(match: re.Match[str]) -> str:
        target = _target(base, match[match.lastindex or 0]).replace("\\", "%5C").replace('"', "%22")
        return f'@import "{target}"' if match[4] is not None else f'url("{target}")'

    return _CSS_URL.sub(rewrite, css)


def _rewrite_attributes(node: LexborNode, base: str) -> None:
    attributes = node.attributes
    for name, value in attributes.items():
        if name.startswith("on") or name in _DROPPED_ATTRIBUTES:
            del node.attrs[name]
        elif name in _URL_ATTRIBUTES:
            node.attrs[name] = _target(base, value or "")
        elif name == "style" and value:
            node.attrs[name] = rewrite_css(value, base)
    if node.tag == "link":
        node.attrs["rel"] = "stylesheet"
    # A script would have moved a lazy image's address into place.
    if node.tag == "img" and (lazy := attributes.get("data-src")):
        node.attrs["src"] = _target(base, lazy)


def _target(base: str, reference: str) -> str:
    if reference.startswith("#") or re.match(r"(?i)data:(?:image/(?!svg)|font/)", reference):
        return reference
    absolute = urls.resolve(base, reference)
    return archived(absolute) if urls.is_web(absolute) else "#"
