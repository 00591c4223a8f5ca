"""Which entity a part of a page is about, going by its headings."""

from replay_harness.evidence.claims import Claims
from replay_harness.evidence.grids import Headings
from replay_harness.evidence.names import Name, heading_parts
from replay_harness.evidence.prose.rivals import namesakes
from replay_harness.evidence.wording import cased, squeezed


class Sections:
    """`letters` is the page's `squeezed` text."""

    def __init__(self, claims: Claims, letters: str) -> None:
        self._claims = claims
        self.names = [name for name in claims.subjects if name.is_text and name.may_be_in(letters)]
        """The entities of all rows that the page may mention."""
        self._about: dict[tuple[Name, Headings], bool] = {}

    def is_about(self, row: int, headings: Headings) -> bool:
        """Whether a heading names the row's entity, and none below it names another."""
        subject = self._claims.subject(row)
        if subject is None:
            return False
        if (subject, headings) not in self._about:
            self._about[subject, headings] = self._is_about(subject, headings)
        return self._about[subject, headings]

    def _is_about(self, subject: Name, headings: Headings) -> bool:
        own = [n for n, heading in enumerate(headings) if _may_head(subject, heading) and subject.is_title_of(heading)]
        return bool(own) and not any(self._names_another(subject, heading) for heading in headings[own[-1] + 1 :])

    def _names_another(self, subject: Name, heading: str) -> bool:
        if _may_head(subject, heading) and subject.is_text and squeezed(subject.short) in squeezed(heading):
            return False
        is_namesake = any(namesakes(subject, part) for part in heading_parts(heading))
        return is_namesake or any(_may_head(name, heading) and name.is_title_of(heading) for name in self.names)

    def has_rest_of_key(self, row: int, headings: Headings, text: str = "") -> bool:
        """Whether the other parts of a composite key stand in the `cased` text, or above it."""
        subject = self._claims.subject_column(row)
        rest = (name for key, name in self._claims.entities[row].items() if key != subject)
        return all(any(name.mentions(each) for each in (text, *map(cased, headings))) for name in rest)


def _may_head(name: Name, heading: str) -> bool:
    return name.may_be_in(squeezed(heading))
