"""HTML to a Document: one parse and one walk give both views."""

from selectolax.lexbor import LexborDocumentOptions, LexborHTMLParser

from replay_archive.document import Document
from replay_archive.errors import UnreadableError
from replay_archive.html.blocks import write_page
from replay_archive.html.urls import Targets
from replay_archive.writing import clean, one_line


def read_html(source: str, url: str) -> Document:
    tree = LexborHTMLParser(source, options=LexborDocumentOptions.WO_EVENTS)
    if tree.body is None:
        raise UnreadableError("the page has no text")
    for node in tree.css('[style*="display:none"]'):
        node.decompose(recursive=False)
    title = tree.css_first("title")
    full = clean("".join(write_page(tree.body, Targets(url)).blocks)).lstrip()
    if not full:
        raise UnreadableError("the page has no text")
    return Document(one_line(title.text()) if title else "", full, full)
