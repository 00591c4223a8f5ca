"""Fold case, accents and width, by Unicode 3.2: the only tables that every Python version shares."""

import re
from unicodedata import ucd_3_2_0 as unicode

UNSPACED = (
    "\u0e01-\u0e3a\u0e40-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"  # Thai, Lao, Burmese, Khmer
    "\u3005-\u3007\u3041-\u30fa\u30fc-\u30ff\uac00-\ud7a3"  # Kana, Hangul
    "\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff"  # Han
)
"""A character class of the scripts that are indexed by character, as spaces do not mark their words."""

# Letters that Unicode does not decompose, and marks that hold a token together.
_RESPELLED = dict(zip("øłđðıħŧə’ʼ♯", "olddihte''#", strict=True)) | {"æ": "ae", "œ": "oe", "þ": "th"}
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u2060\ufeff\u0640"
_JOINERS = ".,'+#"
_DECOMPOSED = re.compile("[\u1100-\u11ff\u3099\u309a]")
# Later versions of Unicode filled these with symbols; their other additions are taken for letters.
_SYMBOL_BLOCKS = ((0x2000, 0x2BFF), (0x2E00, 0x33FF), (0x4DC0, 0x4DFF), (0xFE00, 0xFFFF), (0x1D000, 0x1FFFF))
_ACCENTS = ((0x300, 0x36F), (0x591, 0x5C7), (0x64B, 0x655))


class _Folds(dict[int, str]):
    def __missing__(self, code: int) -> str:
        folded = _fold_character(chr(code))
        if code <= 0xFFFF:
            self[code] = folded
        return folded


_FOLDS = _Folds()


def fold(text: str) -> str:
    """Lower-case letters, digits and `.,'+#`; everything else becomes a space."""
    folded = text.translate(_FOLDS)
    # Kana with voicing marks, and Hangul, were taken apart along with the accents.
    return unicode.normalize("NFC", folded) if _DECOMPOSED.search(folded) else folded


def _fold_character(character: str) -> str:
    code, category = ord(character), unicode.category(character)
    if character in _INVISIBLE:
        return ""
    if category == "Cn":
        return " " if code >= 0x40000 or _within(code, _SYMBOL_BLOCKS) else character
    # A Chinese comma ends a number, and ™ is not two more letters of a word.
    if character == "，" or (category == "So" and code < 0x2460):
        return _RESPELLED.get(character, " ")
    spelled = unicode.normalize("NFKD", unicode.normalize("NFKD", character).casefold())
    folded = "".join(map(_fold_base, spelled))
    return f" {folded} " if "\u2044" in spelled else folded


def _fold_base(character: str) -> str:
    if _within(ord(character), _ACCENTS):
        return ""
    if character in _RESPELLED:
        return _RESPELLED[character]
    category = unicode.category(character)
    if category == "Nd":
        return str(unicode.decimal(character, 0))
    return character if category[0] in "LMN" or character in _JOINERS else " "


def _within(code: int, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(first <= code <= last for first, last in ranges)
