"""Dates as users give them."""

import calendar
import re
from datetime import date

from replay_archive.dates import parse_timestamp
from replay_archive.errors import UsageError


def end_of(given: date | str | None) -> str | None:
    """The last second of a year, month or day, or a time as it is, in the form of `captured_at`."""
    if given is None:
        return None
    text = given.isoformat() if isinstance(given, date) else given.strip()
    if period := re.fullmatch(r"(\d{4})(?:[-/]?(1[0-2]|0?[1-9])(?:[-/]?(\d\d?))?)?", text, re.A):
        year, month = int(period[1]), int(period[2] or 12)
        day = int(period[3] or calendar.monthrange(year or 1, month)[1])
        text = f"{year:04}-{month:02}-{day:02}T23:59:59Z"
    if not (moment := parse_timestamp(text)):
        raise UsageError(f"{str(given)[:40]!r} is not a date. Write it as 2024-06-30 or 2024-06-30T12:00:00Z.")
    return moment
