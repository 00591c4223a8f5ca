"""The text layer of a PDF."""

import re
import threading
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise

import pypdfium2 as pdfium

from replay_archive import page_limits as limits
from replay_archive.document import Document
from replay_archive.errors import UnreadableError
from replay_archive.language import detect_language
from replay_archive.publication import find_date
from replay_archive.writing import clean_lines, escape_text, one_line

_PDFIUM = threading.Lock()  # PDFium allows one call at a time in a process.
_PASSWORD_ERRORS = (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY)
_PLACEHOLDER_TITLE = re.compile(
    r"untitled.*|microsoft [a-z]+ - .*|.*\.(?:docx?|pdf|dvi|tex|indd|pptx?|xlsx?|rtf|qxd)", re.I
)
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_HAN = re.compile("[\u3001\u3040-\u30ff\u3400-\u9fff\uff0c]")
_NUMBER_AT_END = re.compile(r"[0-9][%)]?$")
_SENTENCE_ENDS = (".", "!", "?", ":", "。", "！", "？", "：")


def read_pdf(body: bytes) -> Document:
    try:
        with _PDFIUM, closing(pdfium.PdfDocument(body)) as pdf:
            limits.check(len(pdf), limits.PDF_PAGES, "PDF pages")
            pages = list(_page_texts(pdf))
            title, created, subject = (_metadata(pdf, key) for key in ("Title", "CreationDate", "Subject"))
    except pdfium.PdfiumError as error:
        locked = error.err_code in _PASSWORD_ERRORS
        raise UnreadableError("the PDF needs a password" if locked else "the PDF is damaged or cut short") from None
    text = escape_text("\n\n".join(filter(None, map(_unwrap, pages))))
    if not text:
        raise UnreadableError("the PDF has no text layer; it is probably a scan")
    title = "" if _PLACEHOLDER_TITLE.fullmatch(title) else title
    return Document(title, text, text, detect_language(text), published=find_date(created), description=subject or None)


def _page_texts(pdf: pdfium.PdfDocument) -> Iterator[str]:
    characters = 0
    for number in range(len(pdf)):
        with closing(pdf[number]) as page, closing(page.get_textpage()) as layer:
            characters += layer.count_chars()
            limits.check(characters, limits.OUTPUT_CHARACTERS, "characters of text")
            yield clean_lines(layer.get_text_range()).translate(_LIGATURES)


def _metadata(pdf: pdfium.PdfDocument, key: str) -> str:
    try:
        return one_line(pdf.get_metadata_value(key))[:1_000]
    except UnicodeDecodeError:
        return ""


def _unwrap(page: str) -> str:
    """Joins the lines of a paragraph, so that phrases can be found, and leaves table rows a line each."""
    lines = [" ".join(line.split()) for line in page.split("\n") if line.strip()]
    if not lines:
        return ""
    # In bytes, which make a Han character wider than a letter, as it is on the page.
    full_width = sorted(len(line.encode()) for line in lines)[len(lines) * 3 // 4]
    pieces = []
    for line, following in pairwise(lines):
        pieces += [line, _joint(line, following, full_width)]
    return "".join([*pieces, lines[-1]])


def _joint(line: str, following: str, full_width: int) -> str:
    if len(line.encode()) < 0.75 * full_width or line.endswith(_SENTENCE_ENDS):
        return "\n"
    if _HAN.match(line[-1]) and _HAN.match(following) and ("，" in line or "。" in line):
        return ""
    wrapped = len(line) > 30 and "a" <= following[0] <= "z" and not _NUMBER_AT_END.search(line[-2:])
    return " " if wrapped else "\n"
