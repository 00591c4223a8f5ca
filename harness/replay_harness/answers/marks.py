"""Citation marks in a piece of text: links, bare addresses and footnote marks."""

import html
import re
from collections.abc import Mapping, Sequence

from replay_harness.answers.answer import Via
from replay_harness.answers.headers import is_source_title

Found = tuple[str, Via]
Notes = Mapping[str, Sequence[str]]  # a footnote's label, and its addresses

_URL_CHAR = r"""[^\s<>()\[\]"`|，。；、（）【】《》“”]"""
_URL = rf"https?://(?:(?![,;]https?://){_URL_CHAR}|\({_URL_CHAR}*+\))++"
_TARGET = r"(?:https?://|www\.)(?:[^\s()<>]|\([^\s()]*+\))++"
_LABEL = r"(?:[^\[\]]|\[[^\[\]]*+\])*+"
_CITATION = re.compile(
    rf"""\[(?P<label>{_LABEL})\]\( ?<?(?P<target>{_TARGET})>?(?: ["'][^"'\n]{{0,300}}["'])? ?\)"""
    r"""|<a [^<>]{0,200}?href=["'](?P<href>https?://[^"'<>\s]++)["'][^<>]*+>(?P<anchor>[^<>]*+)</a>"""
    rf"|(?P<url><{_URL}>|\[{_URL}\]|{_URL})"
    r"|(?:\[\[?|[【［]|<sup>\[?)(?P<marks>[^\[\]【】［］<>]{1,60})(?:\]?</sup>|\]\]?|[】］])"
    r"|(?P<raised>[⁰¹²³⁴-⁹]{1,3})",
    re.I,
)
_REFERENCE_LINK = re.compile(r"\[([^\[\]]++)\]\[([^\[\]]{1,60})\]")
_GONE = "\0"
# Brackets, separators and a word such as "source:" that only served the marks go with them.
_LEAD_IN = r"(?:(?:sources?|see|via|ref|来源|出处|参见|见) ?[:：]? ?)"
_RUN = rf"{_GONE}(?:[\s,;，；、]{{0,3}}{_GONE})*+"
_REMAINS = re.compile(
    rf" ?(?:[(（\[] ?{_LEAD_IN}?{_RUN} ?[)）\]]|<sup>{_RUN}</sup>"
    rf"|(?:[-–—,;，；] )?(?:(?:sources?|来源) ?[:：] ?)?{_RUN})",
    re.I,
)
_MARK_LIKE = re.compile(
    r"[\[【^]*+(?:[a-z]{0,9} ?\d{1,3}|here|↗|🔗)[\]】]*+|(?:https?://)?[\w-]++(?:\.[\w-]++)++(?:/\S*+)?", re.I
)
_UNIT_BEFORE_POWER = re.compile(r"(?:\b(?:[kcm]?m|ft|mi|in|s)|\d[kcm]?m|\b10)\Z", re.I)
_RAISED_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_RANGE = re.compile(r"(\d{1,4})[-–](\d{1,4})")
_MAX_RANGE = 20
_FORMATTING = re.compile(r"</?(?:b|i|u|em|strong|code|span|small)>|\\(?=[!#$&()*+.<>\[\]_`~-])|(?<!\\)\*\*", re.I)
_WRAPPED = re.compile(r"(\*|__?|`)([^*_`]++)\1")
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
_ENTITY = re.compile(r"&(?:[a-z]{2,8}|#\d{1,7}|#x[\da-f]{1,6});", re.I)
MARKUP = re.compile(r"[\[【［<*_`\\&⁰¹²³⁴-⁹]|://")


def find_urls(text: str) -> list[str]:
    return [url for url, _ in take_citations(text, {})[1]]


def note_label(written: str) -> str:
    return written.strip(" ^[]【】.").lower().replace(" ", "")


def take_citations(cell: str, notes: Notes, *, wants_url: bool = False) -> tuple[str, list[Found]]:
    """The cell's own text, and what it cites. With `wants_url`, its first address is the value, not a citation."""
    found: dict[str, Via] = {}
    labels: list[str] = []

    def take(match: re.Match[str]) -> str:
        nonlocal wants_url
        if match["marks"] or match["raised"]:
            urls = _footnotes(match, notes)
            found.update((url, "footnote") for url in urls or ())
            return match[0] if urls is None else _GONE
        url, tail = _address(match)
        label = match["label"] or match["anchor"] or ""
        if wants_url and not (label and _is_mark(label) and "." not in label and match.start()):
            wants_url = False
            return url + tail
        found.setdefault(url, "link")
        labels.append(url if not label or is_source_title(label) else label)
        return _GONE + tail if not label or (match.start() and _is_mark(label)) or is_source_title(label) else label

    def unwrap(match: re.Match[str]) -> str:
        is_link = note_label(match[2]) in notes and note_label(match[1]) not in notes
        return f"{match[1]}[{match[2]}]" if is_link else match[0]

    text = _CITATION.sub(take, _REFERENCE_LINK.sub(unwrap, cell.replace(_GONE, "")))
    if _GONE in text:
        text = _REMAINS.sub("", text)
        text = text if text.strip(" .,;:") else ""
    return _plain(text) or (labels[0] if labels else ""), list(found.items())


def plain_text(cell: str, notes: Notes | None = None) -> str:
    """The cell without its markup and citations."""
    return take_citations(cell, notes or {})[0] if MARKUP.search(cell) else cell


def _is_mark(label: str) -> bool:
    """Whether a link's text only stands for the source, as `[1]`, `source` and `example.org` do."""
    return is_source_title(label) or _MARK_LIKE.fullmatch(label.strip()) is not None


def _address(match: re.Match[str]) -> tuple[str, str]:
    """The address, and the sentence's punctuation that followed it."""
    if target := match["target"] or match["href"]:
        url, tail = target if "://" in target else f"https://{target}", ""
    elif match["url"][0] in "<[":
        url, tail = match["url"][1:-1], ""
    else:
        url = match["url"].rstrip(".,;:!?*'")
        tail = match["url"][len(url) :]
    return url.replace("\\_", "_").replace("&amp;", "&"), tail


def _footnotes(match: re.Match[str], notes: Notes) -> list[str] | None:
    """The addresses that a mark refers to, or None if it refers to no source."""
    is_raised = match["raised"] or match[0].startswith("<")
    if is_raised and _UNIT_BEFORE_POWER.search(match.string, max(match.start() - 4, 0), match.start()):
        return None
    labels: list[str] = []
    for part in re.split("[,;，、]", match["marks"] or match["raised"].translate(_RAISED_DIGITS)):
        span = _RANGE.fullmatch(label := note_label(part))
        labels += map(str, range(int(span[1]), int(span[2]) + 1)[:_MAX_RANGE]) if span else [label]
    if not any(label in notes for label in labels):
        return None
    return [url for label in labels for url in notes.get(label, ())]


def _plain(text: str) -> str:
    text = _FORMATTING.sub("", _LINE_BREAK.sub("\n", text)).strip()
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[2]
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text).strip()
