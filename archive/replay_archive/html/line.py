"""The line or cell that is being written, with its open link and emphasis."""

from replay_archive.compiled import compiled
from replay_archive.html.marks import BACKSLASH, BREAK, CLOSE, EMPHASIS

_PERMALINK_SIGNS = frozenset("¶\uf0c1")


@compiled("Line")
class Line:
    """Text is added in pieces. An element notes `len(line)` at its start, and marks what came since at its end."""

    def __init__(self) -> None:
        self.link_characters = 0
        self.markup_characters = 0
        self.breaks = 0
        self.in_link = False
        self.emphasised = False
        self._pieces: list[str] = []
        self._target = ""
        self._link_start = 0

    def __len__(self) -> int:
        return len(self._pieces)

    def add(self, text: str) -> None:
        self._pieces.append(text)

    def insert(self, place: int, text: str) -> None:
        self._pieces.insert(place, text)

    def characters_since(self, start: int) -> int:
        return sum(map(len, self._pieces[start:]))

    def text_since(self, start: int) -> str:
        return "".join(self._pieces[start:])

    def character_before(self, start: int) -> str:
        """The last of the piece before, other than a mark of emphasis."""
        return self._pieces[start - 1][-2:].rstrip(EMPHASIS)[-1:] if start else ""

    def take(self, start: int) -> str:
        text = self.text_since(start)
        del self._pieces[start:]
        return text

    def open_link(self, target: str) -> None:
        self.in_link, self._target, self._link_start = True, target, len(self._pieces)

    def close_link(self) -> None:
        self._write_link()
        self.in_link = False

    def emphasise(self, start: int, stars: str) -> None:
        text = self.take(start)
        inner = text.strip()
        self.add(keep_spaces(text, f"{EMPHASIS}{stars}{inner}{EMPHASIS}") if inner else text)

    def break_within_cell(self) -> None:
        """Markup cannot span lines: an open link ends here, and open emphasis is given up."""
        self.breaks += 1
        if self.in_link:
            self._write_link()
            self._link_start = len(self._pieces) + 1
        self.add(BREAK)

    def end(self) -> str:
        """All that was added, with one space for each run of white space and none at the ends."""
        self.breaks += 1
        if not self._pieces:
            return ""
        if self.in_link:
            self._write_link()
            self._link_start = 0
        return " ".join(self.take(0).split())

    def end_cell(self) -> str:
        text = self.end()
        if BREAK in text:
            text = BREAK.join(filter(None, map(str.strip, text.split(BREAK))))
        return text.replace("|", f"{BACKSLASH}|")

    def _write_link(self) -> None:
        """A link around several blocks goes on the first that has text."""
        text = self.take(self._link_start)
        label, target = text.strip(), self._target
        self.link_characters += len(label)
        if label:
            self._target = ""
        if label and target:
            self.markup_characters += len(target) + 4
            label = label.replace("[", f"{BACKSLASH}[").replace("]", f"{BACKSLASH}]")
            self.add(keep_spaces(text, f"[{label}{CLOSE}({target})"))
        else:
            self.add("" if label in _PERMALINK_SIGNS else text)


def keep_spaces(original: str, marked: str) -> str:
    return f"{' ' if original[0].isspace() else ''}{marked}{' ' if original[-1].isspace() else ''}"
