"""Four forms of a text, each forgiving more than the last: tidy, fold, compact, skeleton."""

import re
import unicodedata

_PLAIN_MARKS = str.maketrans(
    dict.fromkeys("‐‑‒–—―−", "-")
    | dict.fromkeys("‘’‚‛′", "'")
    | dict.fromkeys("“”„‟「」『』", '"')
    | dict.fromkeys("・•‧", "·")
    | dict.fromkeys("\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufe0f\ufeff™®©")
)
_LINE_BREAK = re.compile(r"<br ?/?>", re.I)
# Normalising reorders a run of combining marks in quadratic time; no script needs more than a few.
_NON_WORD_RUN = re.compile(r"([^\w\x00-\x7f]{32})(?=[^\w\x00-\x7f])")
_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_MARKS = r"""[\s.,;:!?'"()\[\]{}/\\|_·、。《》〈〉【】-]"""
# Marks between digits (1.5, 2-1), and a sign or point before them, carry meaning.
_PUNCTUATION = re.compile(rf"(?<=\d)({_MARKS}++)(?=\d)|(?<!\w)([-.]\.?)(?=\d)|{_MARKS}")
_BLANK = re.compile(r"[-/\\?._]*+|n/a")
_PLACEHOLDER = re.compile(
    r"na|nan|nil|none|null|unknown|undisclosed|unavailable|tb[ad]|no(?:data|information)"
    r"|not(?:available|applicable|found|specified|disclosed|announced|published)"
    r"|暂?无(?:数据|信息)?|未知|不详|不适用|未找到|(?:官方)?暂?未(?:公布|公开|披露)"
)


def tidy(text: str) -> str:
    """Unicode compatibility forms, plain dashes and quotes, single spaces, and no Markdown emphasis. Case is kept."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", _NON_WORD_RUN.sub("\\1\u034f", text.translate(_PLAIN_MARKS)))
        text = text.replace("−", "-").replace("\u034f", "")
    if "<" in text:
        text = _LINE_BREAK.sub(" ", text)
    return " ".join(text.replace("*", "").replace("`", "").split())


def fold(text: str) -> str:
    """`tidy`, without case."""
    return tidy(text).casefold()


def compact(text: str) -> str:
    """`fold`, without spaces, since Chinese text and units are spaced freely."""
    return fold(text).replace(" ", "")


def skeleton(text: str) -> str:
    """`compact`, without accents or punctuation. Symbols stay, so C, C++ and C# differ, as do 1.5 and 15."""
    text = fold(text)
    if not text.isascii():
        text = _ACCENTS.sub("", unicodedata.normalize("NFD", text)).translate(_PLAIN_LETTERS)
        text = unicodedata.normalize("NFC", text)
    return _PUNCTUATION.sub(_meaningful_marks, text)


def _meaningful_marks(match: re.Match[str]) -> str:
    return (match[1].replace(" ", "").replace("、", ",") or " ") if match[1] else match[2] or ""


def column_id(title: str) -> str:
    """The name by which tasks and results refer to a column: lower case, no spaces."""
    return "".join(title.lower().split())


def is_blank(text: str) -> bool:
    """Whether a cell is empty, or holds only a mark such as `-`, `/`, `?` or `N/A`."""
    return _BLANK.fullmatch(compact(text)) is not None


def is_placeholder(text: str) -> bool:
    """Whether a cell is blank, or a word for "no value". Such a word may still be a value: NA is also Namibia."""
    return is_blank(text) or _PLACEHOLDER.fullmatch(compact(text).replace(".", "")) is not None
