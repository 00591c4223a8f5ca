"""What a cell means, whatever its spelling: text, numbers and dates, in English and Chinese.

`parse_*` reads a whole cell. `find_*` scans running text that has been through `tidy` or `fold`, and gives positions
in it. Nothing here reads the clock or the locale.
"""

from replay_harness.values.dates import Date, DateMatch, find_dates, parse_date, same_date
from replay_harness.values.numbers import Number, find_numbers, parse_number, scales_named
from replay_harness.values.text import column_id, compact, fold, is_blank, is_placeholder, skeleton, tidy

__all__ = [
    "Date",
    "DateMatch",
    "Number",
    "column_id",
    "compact",
    "find_dates",
    "find_numbers",
    "fold",
    "is_blank",
    "is_placeholder",
    "parse_date",
    "parse_number",
    "same_date",
    "scales_named",
    "skeleton",
    "tidy",
]
