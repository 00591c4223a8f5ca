"""The day on which a page says it was published, from the many ways in which pages write one."""

import re
from datetime import date

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY = r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR = r"(?P<year>(?:1[5-9]|20)[0-9]{2})"
# 03/04/2020 is left alone: it names two different days.
_FORMS = [
    re.compile(form, re.I | re.A)
    for form in (
        rf"(?<![0-9]){_YEAR} ?[-/.年] ?(?P<month>[0-9]{{1,2}}) ?[-/.月] ?{_DAY}",
        rf"\b{_MONTH} {_DAY},? {_YEAR}\b",
        rf"\b{_DAY}[ -]{_MONTH},?[ -]{_YEAR}\b",
        rf"^(?:D:)?{_YEAR}(?P<month>[0-9]{{2}})(?P<day>[0-9]{{2}})(?![0-9]{{5}}$)",
    )
]
_DATELINE = re.compile(
    # Looking back from the first letter is several times quicker than looking for a space before it.
    r"(?:P(?<!\SP)(?:ublished|osted)(?: on| at)?:? "
    r"|(?:发(?<!\S发)[布表]|發(?<!\S發)[布佈表])(?:时间|時間|日期|于|於)[:：]? ?)(.{8,40})"
)
_OPENING = 1_500


def find_stated_date(text: str) -> str | None:
    """The date of a line such as "Published: 3 May 2020" near the start of a text."""
    return find_date(dateline[1]) if (dateline := _DATELINE.search(text, 0, _OPENING)) else None


def find_date(text: str) -> str | None:
    """YYYY-MM-DD, as written: a time zone never moves the day."""
    for form in _FORMS if text else ():
        if found := form.search(text[:200]):
            month = found["month"].lower()
            try:
                number = int(month) if month.isdigit() else _MONTHS.index(month) + 1
                return date(int(found["year"]), number, int(found["day"])).isoformat()
            except ValueError:
                continue
    return None
