"""The error rates on prose that docs/evidence.md publishes."""

from pathlib import Path

import pytest

from tests.bench.prose_cases import errors, run_cases

DOCS = Path(__file__).parents[2] / "docs/evidence.md"


@pytest.mark.parametrize("name", ["development", "held_out"])
def test_the_published_error_rates_are_todays(name, tmp_path):
    outcomes = run_cases(name, tmp_path)
    for language, title in (("en", "English"), ("zh", "Chinese")):
        counts = (errors(outcomes, language, true=true) for true in (True, False))
        figures = " | ".join(f"{wrong} of {count} ({wrong / count:.1%})" for wrong, count in counts)
        assert f"| {name.replace('_', ' ').capitalize()} | {title} | {figures} |" in DOCS.read_text("utf-8")
