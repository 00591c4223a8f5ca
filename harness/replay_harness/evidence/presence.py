"""Finding a value in running text, whatever it is said of."""

from replay_harness.evidence.agreement import Value, covers_date, read_value, same_number
from replay_harness.evidence.finding import excerpt
from replay_harness.evidence.labels import Label, read_label
from replay_harness.evidence.names import short_forms
from replay_harness.evidence.source import Source
from replay_harness.evidence.vocabulary import aliases_of
from replay_harness.evidence.wording import occurrences, squeezed
from replay_harness.values import find_dates, find_numbers


def line_with(source: Source, written: str, title: str) -> str | None:
    """A quote from the first line that holds the value."""
    value, label = read_value(written), read_label(title)
    forms = [
        form for form in (value.text, *aliases_of(written), *short_forms(written)) if squeezed(form) in source.letters
    ]
    for line, text in source.lines if forms else ():
        for form in forms:
            if spans := occurrences(form, text.lower()):
                return excerpt(line, *spans[0])
    hints = _hints(value)
    for line, text in source.lines if hints else ():
        if any(hint in text for hint in hints) and (start := _start_of(value, label, text)) is not None:
            return excerpt(line, start, start)
    return None


def _hints(value: Value) -> list[str]:
    """Digits that most spellings share, since reading every number on a page is slow."""
    hints = [str(date.year or date.day)[-2:] for date in value.dates]
    return [*hints, str(value.number.face.as_tuple().digits[0])] if value.number else hints


def _start_of(value: Value, label: Label, text: str) -> int | None:
    starts = [date.start for date in find_dates(text) if covers_date(value.dates, date.readings)] if value.dates else []
    if value.number:
        starts += (n.start for n in find_numbers(text) if same_number(value.number, n, label, read_label("")))
    return min(starts, default=None)
