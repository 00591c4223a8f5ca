"""Whole numbers written in words: twenty-one, 二十一, 二〇二一."""

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_SMALL = {word: n for n, word in enumerate(_SMALL_WORDS.split())}
_TENS = {word: 10 * n for n, word in enumerate(_TENS_WORDS.split(), 2)}
_ENGLISH = _SMALL | _TENS
_DIGITS = {digit: n for n, digit in enumerate("零一二三四五六七八九")} | {"〇": 0, "两": 2}
_PLACES = {"十": 10, "百": 100, "千": 1000}
_GROUPS = {"亿": 10**8, "万": 10**4}

NUMERAL = (
    rf"\b(?:(?:{'|'.join(_TENS)})(?:[- ](?:{'|'.join(list(_SMALL)[1:10])}))?|{'|'.join(_SMALL)})\b"
    r"|[零〇一二两三四五六七八九十](?:(?!千[米克瓦])[零〇一二两三四五六七八九十百千万亿]){0,24}"
)


def numeral_value(numeral: str) -> int:
    """The value of digits, or of a match of NUMERAL."""
    if numeral.isdecimal():
        return int(numeral)
    if numeral[0] in _DIGITS or numeral[0] in _PLACES:
        return _chinese(numeral)
    return sum(_ENGLISH[word] for word in numeral.lower().replace("-", " ").split())


def _chinese(numeral: str) -> int:
    for mark, size in (_GROUPS | dict(reversed(_PLACES.items()))).items():
        high, found, low = numeral.partition(mark)
        if found:
            # In speech the last place is left out: 一万五 is 15,000, while 一万零五 is 10,005.
            rest = _DIGITS[low] * size // 10 if low in _DIGITS else _chinese(low)
            return (_chinese(high) or 1) * size + rest
    return int("".join(str(_DIGITS[digit]) for digit in numeral) or 0)
