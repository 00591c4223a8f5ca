"""The Retry-After header."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime


def seconds_to_wait(headers: Mapping[str, str]) -> float | None:
    """None unless the server names a wait. A date is read against the server's own clock."""
    value = headers.get("retry-after", "")
    if re.fullmatch(r"\d{1,12}(?:\.\d{1,9})?", value):
        return float(value)
    until, now = _http_date(value), _http_date(headers.get("date", "")) or datetime.now(UTC)
    return (until - now).total_seconds() if until else None


def _http_date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
