"""HTML to a Document: one parse and one walk give both views."""

import re

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from replay_archive.document import Document
from replay_archive.errors import UnreadableError
from replay_archive.html.blocks import write_page
from replay_archive.html.content import main_view
from replay_archive.html.guard import check_markup
from replay_archive.html.hidden import remove_hidden
from replay_archive.html.metadata import read_metadata
from replay_archive.html.outline import Outline
from replay_archive.html.page import Page
from replay_archive.html.survey import survey
from replay_archive.language import detect_language, language_by_script
from replay_archive.markdown import strip_markup
from replay_archive.publication import find_stated_date
from replay_archive.targets import Targets

_DENSITIES = {"zh": 2.5, "ja": 2.0, "ko": 1.7}
_SHELL_CHARACTERS = 300
_SHELL_NOTICE = re.compile(
    r"(?:enable|requires?|turn on|activate|without|启用|开启|打开|支持).{0,20}javascript"
    r"|javascript.{0,20}(?:enabled|disabled|required)|^[#* ]*(?:loading|please wait|加载中|正在加载)[.…。* ]*$",
    re.I,
)
_TITLE = re.compile(r"^# (.+)", re.M)


def read_html(html: bytes, url: str) -> Document:
    """Takes UTF-8."""
    check_markup(html)
    # Without DOM events, since they make a long <select> quadratic.
    tree = LexborHTMLParser(html, options=LexborDocumentOptions.WO_EVENTS)
    if (body := tree.body) is None:
        raise UnreadableError("the page only holds frames; their content is at other URLs")
    found = survey(tree)
    metadata = read_metadata(tree, found.metadata)
    remove_hidden(found.maybe_hidden)
    page = write_page(body, Targets(url, metadata.base_href))
    full = "".join(page.blocks).lstrip()
    _check_not_shell(page, full, tree)
    if not full:
        raise UnreadableError("the page has no text")
    density = _DENSITIES.get(language_by_script(full) or "", 1.0)
    main = main_view(Outline(page, density), metadata.title, dated=metadata.published is not None) or full
    return Document(
        title=metadata.title or _first_heading(full),
        main=main,
        full=full,
        language=detect_language(main, metadata.language),
        site_name=metadata.site_name,
        published=metadata.published or find_stated_date(main),
        description=metadata.description,
    )


def _check_not_shell(page: Page, text: str, tree: LexborHTMLParser) -> None:
    if len(text) > _SHELL_CHARACTERS or tree.css_first("script") is None:
        return
    if all(_SHELL_NOTICE.search(block.strip()) for block in page.blocks):
        raise UnreadableError("the page is an empty shell that only scripts would fill")


def _first_heading(markdown: str) -> str:
    return strip_markup(heading[1])[:300] if (heading := _TITLE.search(markdown)) else ""
