"""Following an entity through a page's sentences, to the one that gives its value."""

import re
from collections.abc import Iterator, Sequence

from replay_harness.evidence.agreement import Value, covers_date, read_value, same_number
from replay_harness.evidence.claims import Claims
from replay_harness.evidence.finding import Finding, strongest
from replay_harness.evidence.labels import Label, read_label
from replay_harness.evidence.layout import Layout
from replay_harness.evidence.names import Name, short_forms
from replay_harness.evidence.prose.cues import Cues, own_words
from replay_harness.evidence.prose.owners import Owners
from replay_harness.evidence.prose.sentences import Sentence
from replay_harness.evidence.prose.stance import doubt, year_of
from replay_harness.evidence.sections import Sections
from replay_harness.evidence.vocabulary import aliases_of, kind_of
from replay_harness.evidence.wording import Span, occurrences, years
from replay_harness.values.units import convertible

_TEXT_KINDS = ("person", "place", "text")
_UNLABELLED = read_label("")


class Story:
    def __init__(self, layout: Layout, claims: Claims, sections: Sections) -> None:
        self._layout, self._sentences, self._claims, self._sections = layout, layout.sentences, claims, sections
        self._owners: dict[Name, Owners] = {}

    def find(self, row: int, column: int) -> Finding | None:
        subject = self._claims.subject(row)
        if subject is None:
            return None
        if subject not in self._owners:
            sentences = enumerate(self._sentences) if self._sections.titles_of(subject) else ()
            own = {n for n, sentence in sentences if self._sections.is_about(subject, sentence.headings)}
            self._owners[subject] = Owners(self._layout, subject, self._claims.subjects, own)
        owners = self._owners[subject]
        label, value = read_label(self._claims.titles[column]), read_value(self._claims.rows[row][column])
        found = (self._read(owners, n, row, label, value) for n in owners.candidates)
        return strongest(finding for findings in found for finding in findings)

    def _read(self, owners: Owners, n: int, row: int, label: Label, value: Value) -> Iterator[Finding]:
        sentence = self._sentences[n]
        has_cue = any(cue.meanings & label.meanings for cue in sentence.cues) or own_words(label, sentence.flat)
        matching = _text_spans(value, sentence) if has_cue and value.is_text else []
        if not has_cue or (value.is_text and not matching):
            return
        earlier = [each for each in self._sentences[max(n - 2, 0) : n] if each.paragraph == sentence.paragraph]
        if not self._sections.has_rest_of_key(row, sentence.headings, " ".join(s.cased for s in (*earlier, sentence))):
            return
        kinds, spans = _values(sentence, value, label, matching)
        cues = Cues(sentence, label, kinds, owners.names_in(n))
        asked = label.years or frozenset().union(
            *(years(k.text) for k in self._claims.entities[row].values() if not k.is_text)
        )
        following = self._sentences[n + 1] if n + 1 < len(self._sentences) else None
        for span, agrees in spans.items():
            others = [other for other in spans if other != span and not value.is_text]
            paired = owners.pairs(n, span, list(spans))
            if agrees is None or not cues.tie(span, [] if paired is not None else others):
                continue
            if not (owners.owns(n, span) if paired is None else paired):
                continue
            reason = doubt(sentence, span, following, is_dated=bool(asked) or "date" in kinds)
            if (
                not reason
                and asked
                and "date" not in kinds
                and (given := year_of(sentence, span, earlier))
                and not given & asked
            ):
                reason = "the page gives it for another year"
            stated = sentence.cased[span[0] : span[1]]
            essentials = (sentence.cased[sentence.clause(span[0])[0] : span[1]],)
            if not reason:
                verdict = "supported" if agrees else "contradicted"
                yield Finding(
                    verdict, None, None, sentence.text, "sentence", f"the page gives “{stated[:80]}”", essentials
                )
            elif agrees:
                yield Finding("unlinked", None, None, sentence.text, None, reason, essentials)


def _values(
    sentence: Sentence, value: Value, label: Label, matching: Sequence[Span]
) -> tuple[Sequence[str], dict[Span, bool | None]]:
    """The sentence's values of the claim's type, and whether each agrees. None is for one that cannot be compared."""
    if value.is_text:
        return _TEXT_KINDS, dict.fromkeys(matching, True)
    if value.dates and not (value.number and _is_amount(label)):
        dates = {}
        for date in sentence.dates:
            is_vaguer = covers_date(date.readings, value.dates)
            dates[date.start, date.end] = covers_date(value.dates, date.readings) or (None if is_vaguer else False)
        return ("date",), dates
    assert value.number
    unit = value.number.unit or label.unit
    numbers: dict[Span, bool | None] = {}
    for number in sentence.numbers:
        if _is_year(sentence, number.start, number.end):
            continue
        is_percent = bool(number.unit and number.unit.kind == "percent")
        comparable = convertible(unit, number.unit) if unit and number.unit else not is_percent
        numbers[number.start, number.end] = same_number(value.number, number, label, _UNLABELLED) or (
            False if comparable else None
        )
    return ("number",), numbers


def _is_amount(label: Label) -> bool:
    """Whether four digits under this title are a count rather than a year."""
    kinds = {kind_of(name) for name in label.meanings}
    return ("date" not in kinds and not re.search("year|date|年|时间|日期", label.bare)) or "number" in kinds


def _is_year(sentence: Sentence, start: int, end: int) -> bool:
    text = sentence.flat
    return bool(
        years(text[start:end])
        and end - start == 4
        and re.search(r"(?:\b(?:in|for|since|by|the|its|fiscal|end of|as of) |\(|^)\Z", text[:start])
    )


def _text_spans(value: Value, sentence: Sentence) -> list[Span]:
    """A list counts if the sentence has all of its items, and stands where the first does."""
    forms = (value.text, *aliases_of(value.text))
    spans = [span for form in forms for span in occurrences(form, sentence.flat)]
    if not spans and value.items and all(found := [occurrences(item, sentence.flat) for item in value.items]):
        return [(min(each[0][0] for each in found), max(each[0][1] for each in found))]
    return spans or [
        span for form in short_forms(value.text) if "(" not in value.text for span in occurrences(form, sentence.flat)
    ]
