"""Capture times, written as YYYY-MM-DDTHH:MM:SSZ so that they sort as text."""

import re
from datetime import UTC, datetime, timedelta
from email.utils import parsedate_to_datetime

_TIMESTAMP = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ]?(\d\d):?(\d\d)(?::?(\d\d))?[.,]?\d*)? ?(?:Z|([+-])(\d\d):?(\d\d))?", re.A | re.I
)


def parse_timestamp(text: str) -> str | None:
    """Reads ISO 8601, the 14 digits of ARC files and HTTP's dates. None if `text` is none of them."""
    try:
        if match := _TIMESTAMP.fullmatch(text.strip()):
            year, month, day, hour, minute, second = (int(part or 0) for part in match.groups()[:6])
            shift = timedelta(hours=int(match[8] or 0), minutes=int(match[9] or 0))
            moment = datetime(year, month, day, hour, minute, second) + (shift if match[7] == "-" else -shift)
        else:
            moment = parsedate_to_datetime(text)
            moment = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
    except (ValueError, OverflowError):
        return None
    return f"{moment.isoformat(timespec='seconds')}Z"
