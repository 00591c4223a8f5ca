"""Whether an agent was shown the evidence that it cites."""

from collections import defaultdict
from collections.abc import Iterable

from replay_archive.markdown import strip_markup
from replay_harness.evidence.finding import Finding
from replay_harness.evidence.wording import squeezed
from replay_index.visit import Shown


class Sightings:
    def __init__(self, shown: Iterable[Shown]) -> None:
        self._texts: dict[str, dict[str | None, None]] = defaultdict(dict)
        self._lines: dict[str, list[str]] = {}
        for each in shown:
            self._texts[each.url][each.text] = None

    def include(self, finding: Finding) -> bool:
        """Whether one line that was shown from the finding's page holds the essentials of its quote."""
        url = finding.url
        if url is None or finding.quote is None or url not in self._texts:
            return False
        if None in self._texts[url]:
            return True
        if url not in self._lines:
            text = "\n".join(strip_markup(text or "") for text in self._texts[url])
            self._lines[url] = list(map(squeezed, text.split("\n")))
        essentials = list(map(squeezed, finding.essentials))
        return any(all(part in line for part in essentials) for line in self._lines[url])
