"""`replay check` and `replay review`, as a user runs them on the bundled web."""

import csv
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from replay.cli import main
from replay.demo import EXAMPLE_ANSWERS, TASKS
from tests.support.servers import serving
from tests.support.tables import markdown

FLEET = "https://ferries.example/fleet"
ANSWER = markdown("Cars|Vessel|Source", f"118|MV Kittiwake|{FLEET}", f"=1+\x1b|MV Sandpiper|{FLEET}")
EXAMPLES = ("--tasks", TASKS, "--responses", EXAMPLE_ANSWERS)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, demo_snapshot):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("REPLAY_SNAPSHOT", str(demo_snapshot.path))
    Path("answer.md").write_text(ANSWER)


def run(*arguments, status=0, **options):
    result = CliRunner().invoke(main, list(map(str, arguments)), **options)
    assert result.exit_code == status, result.output
    return result


def records(*arguments):
    return [json.loads(line) for line in run(*arguments, "--json").stdout.splitlines()]


def test_the_planted_errors_of_the_example_answers_are_caught():
    checks = records("check", *EXAMPLES, "--out", "checks.jsonl")
    assert [[cell["value"] for cell in each["cells"] if cell["hallucinated"]] for each in checks] == [["72"], ["2700"]]
    assert checks == list(map(json.loads, Path("checks.jsonl").read_text("utf-8").splitlines()))
    assert "Hallucination rate: 3.6% (2 of 56 cells)" in run("check", *EXAMPLES).stdout


def test_a_chosen_task_is_checked_as_it_is_among_all():
    Path("log.jsonl").write_text(json.dumps({"episode": "demo_en_lighthouses", "events": []}))
    checking = ("check", *EXAMPLES, "--log", "log.jsonl")
    assert records(*checking, "--language", "zh") == records(*checking)[1:]


def test_out_replaces_only_earlier_checks():
    run("check", *EXAMPLES, "--out", "checks.jsonl")
    assert records("check", "answer.md", "--out", "checks.jsonl") == [json.loads(Path("checks.jsonl").read_bytes())]
    run("run", "--tasks", TASKS, "--task", "demo_en_fleet", "--model", "table-reader", "--out", "run")
    Path("notes.txt").write_text("Mine")
    for path in map(Path, ("notes.txt", "run/evidence.jsonl", "run/tasks.jsonl")):
        before = path.read_bytes()
        assert "would overwrite" in run("check", *EXAMPLES, "--out", path, status=2).stderr
        assert path.read_bytes() == before


def test_a_bare_answer_shows_its_suspect_cells_as_text():
    shown = run("check", "answer.md", "--key", "vessel").stdout
    assert "MV Sandpiper, cars: =1+\ufffd [contradicted, hallucinated]" in shown
    assert "MV Kittiwake" not in shown
    assert run("check", "-", "--key", "vessel", input=ANSWER).stdout == shown


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["check"], 2, "either one ANSWER"),
        (["check", "answer.md", "--key", "Boat"], 1, "its columns are Cars, Vessel"),
        (["check", "answer.md", "--out", "answer.md"], 2, "would overwrite"),
        (["check", "answer.md", "--language", "en"], 2, "choose among --tasks"),
        (["check", *EXAMPLES, "--task", "demo_en_fleet"], 2, "no response to the chosen tasks"),
        (["check", "answer.md", "--episode", "a"], 2, "Add --log"),
        (["check", "answer.md", "--log", EXAMPLE_ANSWERS], 1, "line 1: not a line of a request log"),
        (["review", EXAMPLE_ANSWERS, "--out", "r.csv"], 1, "line 1: not a checked answer"),
        (["check", EXAMPLE_ANSWERS], 2, "Give it as --responses"),
        (["review", ".", "--out", "r.csv"], 1, "not a scored run"),
        (["coverage", "--tasks", TASKS, "--language", "fr"], 2, "Choose from en, zh"),
        (["review", "checks.jsonl"], 2, "Give either --out"),
    ],
)
def test_mistakes_are_explained(arguments, status, message):
    assert message in run(*arguments, status=status).stderr


def test_seen_comes_from_the_servers_log_by_episode(demo_snapshot):
    with serving(demo_snapshot.path, "--log", "log.jsonl") as client:
        client.get("/api/page", params={"url": FLEET}, headers={"X-Replay-Episode": "demo_en_fleet/0"})
        client.get("/api/search", params={"q": "tea"}, headers={"X-Replay-Episode": "demo_en_fleet/1"})
    Path("r.jsonl").write_text((json.dumps({"instance_id": "demo_en_fleet", "response": ANSWER}) + "\n") * 3)

    def seen(*arguments):
        return [each["cells"][0]["seen"] for each in records("check", *arguments, "--log", "log.jsonl")]

    assert seen("--tasks", TASKS, "--responses", "r.jsonl") == [True, False, None]
    assert seen("answer.md", "--key", "Vessel") == [True]
    assert seen("answer.md", "--key", "Vessel", "--episode", "demo_en_fleet/1") == [False]
    assert "no episode 'x'" in run("check", "answer.md", "--log", "log.jsonl", "--episode", "x", status=1).stderr


@pytest.fixture
def checks():
    """Ten cells, of which eight are suspect and hallucinated."""
    rows = [f"MV Kittiwake|{cars}|{FLEET}" for cars in (118, 118, "=1+1", *range(901, 908))]
    Path("answer.md").write_text(markdown("Vessel|Cars|Source", *rows))
    run("check", "answer.md", "--out", "checks.jsonl")
    return "checks.jsonl"


def draw(checks, name, *options):
    run("review", checks, "--out", name, *options)
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def decide(rows, *decisions):
    """As a spreadsheet might save it."""
    lines = ["My review;", "ID;Decision", *(f"{row['id']};{word}" for row, word in zip(rows, decisions, strict=False))]
    Path("done.csv").write_bytes("\r\n".join(lines).encode("utf-16"))
    return "--decisions", "done.csv"


def test_the_sample_is_seeded_and_safe_to_open(checks):
    whole = draw(checks, "all.csv")
    assert draw(checks, "few.csv", "--size", 3) == whole[:3]
    assert draw(checks, "other.csv", "--seed", 1) != whole
    assert sorted(row["value"] for row in whole) == ["'=1+1", *map(str, range(901, 908))]
    assert "may hold decisions" in run("review", checks, "--out", "all.csv", status=1).stderr


def test_decisions_replace_the_checks_own_and_give_an_estimate(checks):
    rows = draw(checks, "all.csv")
    (some,) = records("review", checks, *decide(rows, "Correct", " wrong", "错误", "WRONG", "?"))
    assert (some["decided"], some["rate_before"], some["hallucination_rate"]) == (4, 0.8, 0.7)
    assert 0.3 <= some["estimate_low"] < some["estimated_rate"] == 0.6 < some["estimate_high"] <= 0.7
    (every,) = records("review", checks, *decide(rows, *["correct", "wrong"] * 4))
    assert every["estimate_low"] == every["estimate_high"] == every["hallucination_rate"] == 0.4


def test_doubtful_decisions_are_refused(checks):
    rows = draw(checks, "all.csv")
    for chosen, decisions, message in (
        (rows, ["yes"], "line 3: the decision is 'yes'"),
        (rows, [""], "has no decisions"),
        ([{"id": "cell_0"}], ["wrong"], "no suspect cell has the id"),
        (rows[:1] * 2, ["wrong", "correct"], "the other way"),
    ):
        assert message in run("review", checks, *decide(chosen, *decisions), status=1).stderr


def test_a_newer_format_is_refused(checks):
    Path(checks).write_text(json.dumps(json.loads(Path(checks).read_text("utf-8")) | {"format": 2}))
    assert "Upgrade replay" in run("review", checks, "--out", "r.csv", status=1).stderr
