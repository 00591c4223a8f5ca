import json
import random

import pytest

from replay import runs
from replay_harness.aids.last_pass import rate_rows, without_rows
from replay_harness.answers import read_answer
from tests.support.browser import chromium
from tests.support.runs import LIGHTS, RESERVOIRS, lines, trajectory

PAGE = "https://lights.example/harbours"
INVENTED = {LIGHTS.query: "Atlantis Light", RESERVOIRS.query: "子虚水库"}
FIGURES = ("precision_by_item", "recall_by_item", "f1_by_item", "hallucination_rate")


def fibber(query, tools, model):
    """The right rows, without sources, and one that it made up."""
    task = LIGHTS if query == LIGHTS.query else RESERVOIRS
    rows = [[column.title for column in task.columns], ["---"] * 5, [INVENTED[query], "Nowhere", 1, 2, 3], *task.gold]
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


@pytest.fixture(scope="module")
def made(demo_snapshot, tmp_path_factory):
    folder = tmp_path_factory.mktemp("last-pass")
    options = {"snapshot": demo_snapshot, "agent": fibber}
    kinds = ("mark", "drop")
    return folder, {k: runs.run([LIGHTS, RESERVOIRS], out=folder / k, last_pass=k, **options) for k in kinds}


def test_confidence_follows_the_evidence(demo_snapshot):
    rows = [f"Fulmar Wick | Tolsk | 23 | {PAGE}", "Fulmar Wick | Tolsk | 23 |", f"Fulmar Wick | Tolsk | 77 | {PAGE}"]
    table = ["Harbour | Island | Berths | Source", "-|-|-|-", *rows, f"Atlantis Quay | Mu | 5 | {PAGE}"]
    rated = rate_rows(demo_snapshot, "\n".join(f"| {line} |" for line in table))
    assert [row.confidence for row in rated] == [1, 0.75, 0.5, 0]
    assert rate_rows(demo_snapshot, "I found nothing.") == []


def test_marking_keeps_the_rows_and_dropping_removes_them(made, demo_snapshot):
    folder, _ = made
    assert "- Row 1, Atlantis Light: confidence 0.0" in trajectory(folder / "mark")["response"]
    assert "第 1 行，子虚水库" in trajectory(folder / "mark", RESERVOIRS)["response"]
    assert not any(name in str(lines(folder / "drop" / "responses.jsonl")) for name in INVENTED.values())
    figures = runs.compare(folder / "mark", folder / "drop")["figures"]
    assert figures["hallucination_rate"]["first"] > 0 == figures["hallucination_rate"]["second"]
    assert runs.rerun(folder / "drop", snapshot=demo_snapshot, agent=fibber).identical


def test_the_curve_foretells_what_dropping_does(made):
    _, summaries = made
    curve = {point["threshold"]: point for point in summaries["mark"]["thresholds"]}
    assert summaries["drop"]["thresholds"] == summaries["mark"]["thresholds"] and curve[1]["recall_by_item"] == 0
    for kind, threshold in (("mark", 0), ("drop", 0.5)):
        for name in FIGURES:
            assert curve[threshold][name] == pytest.approx(summaries[kind]["overall"]["figures"][name]["avg"])


def test_the_report_plots_the_curve(made):
    with chromium() as browser:
        page = browser.new_page()
        page.goto((made[0] / "mark" / "report.html").as_uri())
        heights = [point.bounding_box()["y"] for point in page.locator("#thresholds .series1 circle").all()]
        assert page.locator("#thresholds polyline").count() == 3
        assert len(heights) == 11 and heights == sorted(heights) and heights[0] < heights[-1]


@pytest.mark.parametrize("seed", range(20))
def test_the_other_rows_keep_their_cells_and_sources(seed):
    draw = random.Random(seed)
    rows = [[f"Name {n}", draw.choice(["1", "**2**", "", "a, b"]), f"https://a.test/{n}"] for n in range(6)]
    table = "| Name | Value | Source |\n|---|---|---|\n" + "\n".join(f"| {' | '.join(row)} |" for row in rows)
    noted = "| Name | Value |\n|---|---|\n" + "".join(
        f"| {row[0]} [{n}] | {row[1]} |\n" for n, row in enumerate(rows, 1)
    )
    noted += "".join(f"\n[{n}] {row[2]}" for n, row in enumerate(rows, 1))
    listed = json.dumps([dict(zip(("Name", "Value", "Source"), row, strict=True)) for row in rows])
    reply = draw.choice([f"Draft:\n{table}\n\nFinal:\n{table}", table.replace("\n", "\r\n"), noted, listed])
    kept = sorted(draw.sample(range(6), draw.randrange(1, 6)))
    before, after = read_answer(reply), read_answer(without_rows(reply, set(range(6)) - set(kept)))
    assert list(after.rows) == [before.rows[row] for row in kept]
    assert [after.citations(n, 1)[0].url for n in range(len(kept))] == [rows[row][2] for row in kept]
