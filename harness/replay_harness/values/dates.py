"""Dates as they are written. A part that is not written stays unknown; it is never taken from today."""

import re
from collections.abc import Iterator
from datetime import date
from functools import cache
from typing import NamedTuple

from replay_harness.values.memo import remembered
from replay_harness.values.numerals import numeral_value
from replay_harness.values.text import fold, tidy

_MAX_CELL_CHARS = 100
_LEAP_YEAR = 2000
_LAST_SHORT_YEAR = 49  # 49 is 2049, 50 is 1950
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_MONTH = (
    r"(?<![a-z])(?P<m>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?"
)
_DAY = r"(?P<d>\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?P<y>[12]\d{3})"
_HAN_YEAR = r"(?P<y>\d{4}|[一二][〇零一二三四五六七八九]{3}) ?年"
_HAN_MONTH = r"(?P<m>\d\d?|十[一二]?|[一二三四五六七八九]) ?月"
_HAN_DAY = r"(?P<d>\d\d?|[一二三四五六七八九十]{1,3}) ?[日号]"
# Fuller forms come first. In `a` and `b` the order of day and month is open.
_FORMS = (
    rf"{_YEAR}(?P<s>[-/.]) ?(?P<m>\d\d?)(?P=s) ?(?P<d>\d\d?)(?:[t ]00:00(?::00)?z?)?",
    rf"{_HAN_YEAR} ?{_HAN_MONTH} ?{_HAN_DAY}",
    rf"{_MONTH}[ -]?{_DAY}(?:, ?|[ -]){_YEAR}",
    rf"{_DAY}(?: of |[ /-])?{_MONTH},?[ /-]?{_YEAR}",
    rf"{_YEAR}[ -]{_MONTH}[ -]{_DAY}",
    rf"(?P<d>\d\d?)-{_MONTH}-(?P<y>\d\d)",
    rf"(?P<a>\d\d?)(?P<s>[-/.])(?P<b>\d\d?)(?P=s){_YEAR}",
    r"(?P<a>\d\d?)/(?P<b>\d\d?)/(?P<y>\d\d)",
    rf"{_HAN_YEAR} ?{_HAN_MONTH}份?",
    rf"{_MONTH}(?: of |,? ?|-){_YEAR}",
    rf"{_YEAR}[-/](?P<m>\d\d?)(?![-/.]\d)",
    rf"(?<!/)(?P<m>\d\d?)/{_YEAR}",
    rf"{_HAN_MONTH} ?{_HAN_DAY}",
    rf"{_MONTH} ?{_DAY}",
    rf"{_DAY}(?: of |[ -])?{_MONTH}",
    _HAN_YEAR,
    rf"(?<!\d[.,]){_YEAR}(?![.,]\d)",
)
_SIGN_OF_DATE = re.compile(rf"\d{{4}}|\d/\d|[年月]|{'|'.join(_MONTHS)}")
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6}\.?,? | ?\(?(?:星期|周)[一二三四五六日天]\)?$", re.I)


class Date(NamedTuple):
    year: int | None
    month: int | None = None
    day: int | None = None

    def includes(self, other: "Date") -> bool:
        """Whether `other` agrees in every part that this date gives: March 2020 includes 5 March 2020."""
        return all(mine in (None, theirs) for mine, theirs in zip(self, other, strict=True))

    def first_day(self) -> date:
        """Dates without a year all fall in one fixed leap year."""
        return date(self.year or _LEAP_YEAR, self.month or 1, self.day or 1)


class DateMatch(NamedTuple):
    """A date at text[start:end]. 03/11/2020 has two readings, month first and day first; most dates have one."""

    readings: tuple[Date, ...]
    start: int
    end: int


def find_dates(text: str) -> list[DateMatch]:
    """Every date in tidy text, in order. Any number from 1000 to 2999 counts as a year."""
    found = []
    for pattern in _patterns():
        matches = [DateMatch(dates, *m.span()) for m in pattern.finditer(text) if (dates := _readings(m))]
        found += matches
        text = _blank_out(text, matches)
    return sorted(found, key=lambda match: match.start)


@remembered
def parse_date(cell: str) -> tuple[Date, ...]:
    """The readings of a cell that holds a date and nothing else; otherwise none."""
    if len(cell) > _MAX_CELL_CHARS or not _SIGN_OF_DATE.search(fold(cell)):
        return ()
    text = _WEEKDAY.sub("", tidy(cell))
    return next((_readings(match) for pattern in _patterns() if (match := pattern.fullmatch(text))), ())


def same_date(mine: tuple[Date, ...], theirs: tuple[Date, ...]) -> bool:
    """Either reading of 03/11/2020 will do, unless both are written so: then they are read the same way."""
    return mine == theirs if len(mine) == len(theirs) else not set(mine).isdisjoint(theirs)


@cache
def _patterns() -> list[re.Pattern[str]]:
    return [re.compile(rf"(?<!\d){form}(?!(?<=\d)\d)", re.I | re.A) for form in _FORMS]


def _readings(match: re.Match[str]) -> tuple[Date, ...]:
    parts = {name: _part(text) for name, text in match.groupdict().items() if name != "s"}
    year = parts.get("y")
    if year is not None and len(match["y"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if "a" in parts:
        dates = [Date(year, parts["a"], parts["b"]), Date(year, parts["b"], parts["a"])]
    else:
        dates = [Date(year, parts.get("m"), parts.get("d"))]
    return tuple(filter(_exists, dict.fromkeys(dates)))


def _part(text: str) -> int:
    name = text[:3].lower()
    return _MONTHS.index(name) + 1 if name in _MONTHS else numeral_value(text)


def _exists(when: Date) -> bool:
    try:
        when.first_day()
    except ValueError:
        return False
    return 0 not in when


def _blank_out(text: str, matches: list[DateMatch]) -> str:
    def pieces() -> Iterator[str]:
        end = 0
        for match in matches:
            yield text[end : match.start] + "\0" * (match.end - match.start)
            end = match.end
        yield text[end:]

    return "".join(pieces())
