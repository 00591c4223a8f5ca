"""Both error rates of the evidence check on prose: python -m tests.bench.prose_cases [development|held_out] [-v]"""

import sys
import tempfile
import tomllib
from html import escape
from pathlib import Path
from typing import NamedTuple

from replay.checking import check
from tests.support.archives import html, snapshot_of
from tests.support.tables import markdown

CASES = Path(__file__).with_name("prose")


class Outcome(NamedTuple):
    language: str
    case: str
    label: str
    verdict: str
    reason: str

    @property
    def is_error(self):
        return (self.verdict == "supported") != (self.label == "true")


def run_cases(name, folder):
    """Each case is an answer of one cell, so that no other row tells the check who the neighbours are."""
    pages = tomllib.loads((CASES / f"{name}.toml").read_text("utf-8"))["pages"]
    by_url = {f"https://prose.test/{n}": page for n, page in enumerate(pages)}
    outcomes = []
    with snapshot_of(folder, {url: _as_html(page) for url, page in by_url.items()}) as snapshot:
        for url, page in by_url.items():
            for case in page["cases"]:
                entity, column, value, label = case.split(" | ")
                answer = markdown(f"Name|{column}|Source", f"{entity}|{value}|{url}")
                (cell,) = check(answer, snapshot, key="Name").value_cells
                outcomes.append(Outcome(page["language"], case, label, cell.verdict, cell.reason))
    return outcomes


def errors(outcomes, language, *, true):
    """How many of the true cases were missed, or of the false ones accepted, and out of how many."""
    chosen = [each for each in outcomes if each.language == language and (each.label == "true") == true]
    return sum(each.is_error for each in chosen), len(chosen)


def _as_html(page):
    lines = map(escape, page["text"].splitlines())
    body = "".join(f"<h2>{line[3:]}</h2>" if line.startswith("## ") else f"<p>{line}</p>" for line in lines)
    return html(escape(page["title"]), body)


def main():
    for name in [word for word in sys.argv[1:] if word != "-v"] or ["development", "held_out"]:
        with tempfile.TemporaryDirectory() as folder:
            outcomes = run_cases(name, Path(folder))
        for language in ("en", "zh"):
            missed, accepted = (errors(outcomes, language, true=true) for true in (True, False))
            print("{} {}: true missed {} of {}, false accepted {} of {}".format(name, language, *missed, *accepted))
        for each in outcomes if "-v" in sys.argv else ():
            if each.is_error:
                print(f"  {each.case}: {each.verdict}, {each.reason}")


if __name__ == "__main__":
    main()
