"""The walk over a tree, and the Markdown of everything that fits within a line."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from selectolax.lexbor import LexborHTMLParser, LexborNode

from replay_archive.html import marks
from replay_archive.html.marks import BACKSLASH, BREAK, CLOSE, EMPHASIS, IMAGE, TICK
from replay_archive.targets import Targets

Visit = Iterator[None]
"""A handler that yields once, at the point where its element's children are to be written."""
Handlers = dict[int, Callable[[Any, LexborNode], Visit | None]]

BLOCK_TAGS = (
    "address article aside blockquote body caption center dd details dialog dir div dl dt fieldset figcaption figure "
    "footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu nav noscript ol p plaintext pre "
    "search section summary table tr ul xmp"
)
_SKIPPED_TAGS = "audio canvas datalist head iframe noembed noframes rp script style svg template title video"
_FILE_NAME = re.compile(r".*\.(?:jpe?g|png|gif|svg|webp|bmp)|[a-z0-9]++(?:[-_]++[a-z0-9]++){3,}+", re.I | re.A)
_NUMBER_START = frozenset("0123456789+-−–")
_DIGITS = frozenset("0123456789")
_GLUED_SUPERSCRIPTS = frozenset({"st", "nd", "rd", "th", "er", "re", "e", "o", "º", "ª"})
_PERMALINK_SIGNS = frozenset("¶\uf0c1")
_ALT_BRACKETS = str.maketrans({bracket: BACKSLASH + marks.verbatim(bracket) for bracket in "[]"})
_MAX_SCRIPT_PIECES = 12


@cache
def tag_id(name: str) -> int:
    return LexborHTMLParser("").create_node(name).tag_id


def handlers(by_names: dict[str, Callable[[Any, LexborNode], Visit | None]]) -> Handlers:
    return {tag_id(name): handler for names, handler in by_names.items() for name in names.split()}


_TEXT = next(LexborHTMLParser("<p>text").tags("p")[0].iter(include_text=True)).tag_id


class InlineWriter:
    """Writes elements as the text of a table cell: blocks become line breaks."""

    def __init__(self, targets: Targets) -> None:
        self.pieces: list[str] = []
        self.link_characters = 0
        self.markup_characters = 0
        self._targets = targets
        self._handlers = INLINE_HANDLERS
        self._in_link = False
        self._target = ""
        self._link_start = 0
        self._emphasised = False
        self._breaks = 0

    def write(self, parent: LexborNode) -> None:
        """Writes what is inside `parent`.

        This is the hot loop. It keeps its own stack, since pages that never close their tags nest thousands deep.
        """
        pieces, handlers, text_tag = self.pieces, self._handlers, _TEXT
        stack: list[tuple[LexborNode | None, Visit | None]] = []
        node = parent.first_child
        while True:
            if node is None:
                if not stack:
                    return
                node, visit = stack.pop()
                if visit is not None:
                    next(visit, None)
            elif (tag := node.tag_id) == text_tag:
                # Most blocks have a line feed before them, which would be a line to tidy and throw away.
                if (text := node.text_content) and (pieces or text != "\n"):
                    pieces.append(text)
                node = node.next
            elif tag not in handlers:
                if (following := node.next) is not None:
                    stack.append((following, None))
                node = node.first_child
            elif (visit := handlers[tag](self, node)) is None:
                node = node.next
            else:
                next(visit)
                stack.append((node.next, visit))
                node = node.first_child

    def cell_texts(self, cells: list[LexborNode]) -> list[str]:
        texts, pieces = [], self.pieces
        for cell in cells:
            if (child := cell.first_child) is None:
                texts.append("")
                continue
            if (text := child.text_content) is None or child.next is not None:
                self.write(cell)
                text = "".join(pieces)
                pieces.clear()
            text = " ".join(text.split())
            if BREAK in text:
                text = BREAK.join(filter(None, map(str.strip, text.split(BREAK))))
            texts.append(text.replace("|", f"{BACKSLASH}|") if "|" in text else text)
        return texts

    def break_line(self, _: LexborNode | None = None) -> None:
        """Markup cannot span lines: an open link ends here, and open emphasis is given up."""
        self._breaks += 1
        if self._in_link:
            self._end_link()
            self._link_start = len(self.pieces) + 1
        self.pieces.append(BREAK)

    def _skip(self, _: LexborNode) -> None:
        pass

    def _block(self, _: LexborNode) -> Visit:
        self.break_line()
        yield
        self.break_line()

    def _spaced(self, _: LexborNode) -> Visit:
        self.pieces.append(" ")
        yield
        self.pieces.append(" ")

    def _link(self, node: LexborNode) -> Visit | None:
        href = node.attrs.sget("href", None)
        if href is None or self._in_link:
            return _transparent()
        target = self._targets[href]
        child = node.first_child
        if child is None:
            return None
        text = child.text_content
        if text is None or child.next is not None:
            return self._link_around_elements(target)
        if target and text.strip() is text and text and "[" not in text and "]" not in text:
            # The commonest element of all, so the general way is cut short.
            self.link_characters += len(text)
            self.markup_characters += len(target) + 4
            self.pieces.append(f"[{text}{CLOSE}({target})")
        else:
            self._write_link(text, target)
        return None

    def _link_around_elements(self, target: str) -> Visit:
        self._in_link, self._target, self._link_start = True, target, len(self.pieces)
        yield
        self._end_link()
        self._in_link = False

    def _end_link(self) -> None:
        """A link around several blocks goes on the first that has text."""
        text = self._take(self._link_start)
        self._write_link(text, self._target)
        if text.strip():
            self._target = ""

    def _write_link(self, text: str, target: str) -> None:
        label = text.strip()
        self.link_characters += len(label)
        if not (target and label):
            self.pieces.append("" if label in _PERMALINK_SIGNS else text)
            return
        self.markup_characters += len(target) + 4
        link = f"[{_escape_brackets(label) if '[' in label or ']' in label else label}{CLOSE}({target})"
        self.pieces.append(link if label is text else _keep_spaces(text, link))

    def _image(self, node: LexborNode) -> None:
        attributes = node.attributes
        alt = (attributes.get("alt") or "").strip()
        if not alt or _FILE_NAME.fullmatch(alt):
            return
        # Within a link, the link's target is the one worth its tokens.
        source = "" if self._in_link else self._targets[attributes.get("data-src") or attributes.get("src") or ""]
        image = f" {IMAGE}{alt.translate(_ALT_BRACKETS)}{CLOSE}({source}) "
        self.markup_characters += 5 if self._in_link else len(image) - 2
        self.pieces.append(image)

    def _bold(self, node: LexborNode) -> Visit | None:
        return self._emphasise(node, "2")

    def _italic(self, node: LexborNode) -> Visit | None:
        return self._emphasise(node, "1")

    def _emphasise(self, node: LexborNode, stars: str) -> Visit | None:
        child = node.first_child
        if child is None or not (text := child.text_content) or child.next is not None or text.strip() is not text:
            return self._emphasis(stars)
        self.pieces.append(text if self._emphasised else f"{EMPHASIS}{stars}{text}{EMPHASIS}")
        return None

    def _emphasis(self, stars: str) -> Visit:
        if self._emphasised:
            yield
            return
        self._emphasised, start, breaks = True, len(self.pieces), self._breaks
        yield
        self._emphasised = False
        if breaks == self._breaks:
            text = self._take(start)
            if inner := text.strip():
                marked = f"{EMPHASIS}{stars}{inner}{EMPHASIS}"
                text = marked if inner is text else _keep_spaces(text, marked)
            self.pieces.append(text)

    def _code(self, _: LexborNode) -> Visit:
        start, breaks, markup, emphasised = len(self.pieces), self._breaks, self.markup_characters, self._emphasised
        self._emphasised = True
        yield
        self._emphasised = emphasised
        if breaks != self._breaks or markup != self.markup_characters or len(self.pieces) - start > 50:
            return
        text = self._take(start)
        code = text.strip()
        # What would need an escape in a cell or a link's label is written as ordinary text.
        if (
            code
            and not any(mark in code for mark in ("`", TICK, "|", "<br>"))
            and not (self._in_link and _has_bracket(code))
        ):
            text = _keep_spaces(text, f"{TICK}{marks.verbatim(code)}{TICK}")
        self.pieces.append(text)

    def _superscript(self, _: LexborNode) -> Visit:
        return self._script("^")

    def _subscript(self, _: LexborNode) -> Visit:
        return self._script("_")

    def _script(self, sign: str) -> Visit:
        """Keeps 10<sup>6</sup> and footnote marks apart from what they follow; m2, H2O and 1st stay whole."""
        pieces = self.pieces
        start, breaks, linked = len(pieces), self._breaks, self.link_characters
        yield
        if breaks != self._breaks or not 0 < len(pieces) - start <= _MAX_SCRIPT_PIECES:
            return
        text = "".join(pieces[start:])
        if not marks.LETTER.match(text) and text[:1] not in _NUMBER_START:
            return
        if linked != self.link_characters and sign == "^" and "]" not in text:
            pieces[start:] = [f"[{text}]"]
        elif start and text not in _GLUED_SUPERSCRIPTS:
            before = pieces[start - 1].rstrip(EMPHASIS)[-1:]
            if before in _DIGITS or (sign == "^" and marks.LETTER.match(before) and text not in ("2", "3")):
                pieces.insert(start, sign)

    def _formula(self, node: LexborNode) -> Visit | None:
        source = node.attrs.get("alttext")
        if not source:
            return _transparent()
        self.pieces.append(f" {source} ")
        return None

    def _select(self, node: LexborNode) -> None:
        """A closed drop-down shows one option."""
        if option := node.css_first("option[selected]") or node.css_first("option"):
            self.pieces.append(" ")
            self._write_link(option.text(), "")
            self.pieces.append(" ")

    def _button(self, _: LexborNode) -> Visit:
        self.pieces.append(" ")
        yield from _transparent() if self._in_link else self._link_around_elements("")
        self.pieces.append(" ")

    def _ruby_text(self, _: LexborNode) -> Visit:
        self.pieces.append("(")
        yield
        self.pieces.append(")")

    def _struck(self, _: LexborNode) -> Visit:
        """A struck-out value must not run into the one that replaces it."""
        start, breaks = len(self.pieces), self._breaks
        yield
        if breaks == self._breaks and 0 < len(self.pieces) - start <= _MAX_SCRIPT_PIECES:
            text = self._take(start)
            self.pieces.append(_keep_spaces(text, f"~~{text.strip()}~~") if text.strip() and "~~" not in text else text)

    def _take(self, start: int) -> str:
        text = "".join(self.pieces[start:])
        del self.pieces[start:]
        return text


def _transparent() -> Visit:
    yield


def _has_bracket(text: str) -> bool:
    return "[" in text or "]" in text


def _escape_brackets(text: str) -> str:
    return text.replace("[", f"{BACKSLASH}[").replace("]", f"{BACKSLASH}]")


def _keep_spaces(original: str, marked: str) -> str:
    return f"{' ' if original[0].isspace() else ''}{marked}{' ' if original[-1].isspace() else ''}"


INLINE_HANDLERS = handlers(
    {
        BLOCK_TAGS: InlineWriter._block,
        _SKIPPED_TAGS: InlineWriter._skip,
        "td th label textarea": InlineWriter._spaced,
        "br": InlineWriter.break_line,
        "a": InlineWriter._link,
        "img": InlineWriter._image,
        "b strong": InlineWriter._bold,
        "i em": InlineWriter._italic,
        "code kbd samp tt": InlineWriter._code,
        "sup": InlineWriter._superscript,
        "sub": InlineWriter._subscript,
        "s del strike": InlineWriter._struck,
        "math": InlineWriter._formula,
        "select": InlineWriter._select,
        "button": InlineWriter._button,
        "rt": InlineWriter._ruby_text,
    }
)
