import csv
import json
import shutil
from dataclasses import replace

import pytest

from replay import ReplayError, runs
from replay.demo import TASKS
from replay_harness.aids.gold_reviewer import review_by_gold
from replay_harness.aids.sheet import Reviewed, read_feedback, write_sheet
from tests.support.model_server import Reply
from tests.support.runs import LIGHTS, RESERVOIRS, cli, fickle, lines, run_scripted, trajectory


def table(task, rows):
    header = [column.title for column in task.columns]
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def save(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as file:
        csv.writer(file, **dialect).writerows(rows)


def learner(query, tools, model):
    """Knows one right row and a wrong one, and any that it is told of."""
    told = tools.briefing
    rows = [row for n, row in enumerate(LIGHTS.gold) if n == 0 or row[0] in told.hints]
    return table(LIGHTS, rows if told.struck else [*rows, ["Atlantis", *"1234"]])


def test_the_gold_reviewer_gives_names_within_its_budget_and_no_values():
    first, second, third, *_ = LIGHTS.gold
    reply = table(LIGHTS, [first, first, [second[0], *"????"], [*third[:4], "999"], ["Atlantis", *"1234"]])
    feedback = review_by_gold(LIGHTS, 0, reply, 2, hinted=[LIGHTS.gold[3][0]])
    assert [row[0] for row in feedback.struck] == [second[0], "Atlantis"]
    assert feedback.hints == [second[0], LIGHTS.gold[4][0]]


def test_each_round_with_the_gold_gains_and_is_labelled(demo_snapshot, tmp_path):
    options = {"snapshot": demo_snapshot, "agent": learner}
    runs.run([LIGHTS], out=tmp_path / "alone", **options)
    summary = runs.run([LIGHTS], out=tmp_path / "run", rounds=3, reviewer="gold", max_hints=2, **options)
    one, two, three = summary["rounds"]
    assert one["f1_by_item"] < two["f1_by_item"] < three["f1_by_item"]
    assert three["f1_by_item"] == summary["overall"]["figures"]["f1_by_item"]["avg"]
    assert [
        (each["assisted"], each["feedback"]["struck"], each["feedback"]["hints"]) for each in (one, two, three)
    ] == [
        (False, 0, 0),
        (True, 1, 2),
        (True, 0, 2),
    ]
    for name in ("responses.jsonl", "scores.jsonl", "summary.json", "summary.csv", "report.html"):
        assert "assisted" in (tmp_path / "run" / name).read_text("utf-8")
    comparison = runs.compare(tmp_path / "alone", tmp_path / "run")
    assert comparison["figures"]["f1_by_item"]["difference"] == three["gain"]["difference"]
    assert "assisted" in comparison["warnings"][0]
    assert runs.rescore(tmp_path / "run", snapshot=demo_snapshot) == summary
    assert runs.rerun(tmp_path / "run", **options).identical
    shutil.rmtree(tmp_path / "run" / "reviews")
    with pytest.raises(ReplayError, match=r"round-1\.jsonl is missing"):
        runs.rescore(tmp_path / "run", snapshot=demo_snapshot)


def test_a_model_is_told_the_feedback_and_a_failed_round_is_tried_again(demo_snapshot, tmp_path):
    def down_in_round_two(request):
        return Reply(500) if "审阅者" in request["messages"][1]["content"] else fickle(request)

    task = replace(RESERVOIRS, gold=[*RESERVOIRS.gold, ("子虚水库", "乌有县", "1234", "56", "78")])
    options = {"tasks": [task], "agent": "multi", "rounds": 2, "reviewer": "gold"}
    assert run_scripted(down_in_round_two, demo_snapshot, tmp_path, **options)[0]["overall"]["failed"] == 1
    summary, requests = run_scripted(fickle, demo_snapshot, tmp_path, **options)
    asked = requests[0]["messages"][1]["content"]
    assert trajectory(tmp_path, task)["response"] in asked and "- 子虚水库" in asked and "乌有县" not in asked
    assert summary["overall"]["figures"]["model_calls"]["avg"] == 2 * len(requests)
    assert runs.rerun(tmp_path, snapshot=demo_snapshot).identical


def test_a_person_reviews_two_rounds_with_one_command(demo_snapshot, tmp_path):
    sheet, out, web = tmp_path / "review.csv", tmp_path / "run", ("--snapshot", demo_snapshot.path)
    command = ("run", "--tasks", TASKS, "--task", RESERVOIRS.instance_id, "--model", "table-reader", *web)
    command += ("--rounds", 3, "--reviewer", sheet, "--out", out)
    assert "Paused after round 1" in cli(*command).output and not (out / "report.html").exists()
    assert "holds no feedback yet" in cli(*command).output
    rows = rows_of(sheet)
    name = RESERVOIRS.gold[0][0]
    wrong = next(row for row in rows if name in row[3])
    assert wrong[2] == "1.0"
    wrong[0] = "X"
    save(sheet, rows, "gb18030", delimiter=";")
    assert json.loads(cli(*command, "--json").stdout)["paused"]["round"] == 2
    fresh = rows_of(sheet)
    assert len(fresh) == len(rows) - 1 and name not in str(fresh)

    save(sheet, rows)
    assert "another run or round" in cli(*command).output
    fresh[1][0] = "ok"
    save(sheet, fresh)
    summary = json.loads(cli(*command, "--json").stdout)
    assert [each["feedback"]["struck"] for each in summary["rounds"]] == [0, 1, 0]
    assert not list(out.glob("trajectories/*round-3*"))

    sheet.unlink()
    assert json.loads(cli(*command, "--json").stdout) == summary and not sheet.exists()
    assert "identical" in cli("rerun", out, *web).output
    (out / "reviews" / "round-1.jsonl").write_text("")
    assert "differs" in cli("rerun", out, *web).output
    shutil.rmtree(out / "reviews")
    assert "lacks reviews/round-1.jsonl" in cli("rerun", out, *web).output


def test_table_reader_follows_a_hint(demo_snapshot, tmp_path):
    sheet, task = (
        tmp_path / "review.csv",
        replace(LIGHTS, query="Look up each of these: Saltmarrow Light. Columns: Lighthouse, Island"),
    )
    options = {"snapshot": demo_snapshot, "out": tmp_path / "run", "model": "table-reader"}
    runs.run([task], rounds=2, reviewer=sheet, **options)
    save(sheet, [*rows_of(sheet), ["", "Far Skerrin Light", *[""] * 7]])
    runs.run([task], rounds=2, reviewer=sheet, **options)
    assert "Far Skerrin" not in trajectory(tmp_path / "run")["response"]
    assert "Far Skerrin" in lines(tmp_path / "run" / "responses.jsonl")[0]["response"]


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (("--rounds", 2), "Add --reviewer"),
        (("--reviewer", "gold"), "Add --rounds 2"),
        (("--rounds", 2, "--reviewer", "review.xlsx"), "ends in .csv"),
        (("--rounds", 99, "--reviewer", "gold"), "20"),
        (("--max-hints", 3), "budget of --reviewer gold"),
        (("--min-confidence", 0.5), "Add --last-pass"),
        (("--last-pass", "drop", "--min-confidence", "nan"), "--min-confidence"),
    ],
)
def test_options_that_do_not_fit_are_refused_before_any_work(demo_snapshot, tmp_path, options, advice):
    given = ("--tasks", TASKS, "--model", "table-reader", "--snapshot", demo_snapshot.path, "--out", tmp_path / "run")
    result = cli("run", *given, *options)
    assert result.exit_code and advice in result.output and not (tmp_path / "run").exists()


@pytest.fixture
def edited(demo_snapshot, tmp_path):
    """Lines 1 and 5 are the queries of two answers, each with three rows."""
    replies = {name: f"| =Name |\n|---|\n| {name}1 |\n| {name}2 |\n| {name}3 |" for name in "ab"}
    answers, path = [Reviewed(name, 0, 1, "=1+1", reply) for name, reply in replies.items()], tmp_path / "sheet.csv"
    write_sheet(path, [line for answer in answers for line in answer.lines(demo_snapshot)])
    assert not any(cell.startswith("=") for row in rows_of(path) for cell in row)

    def read(edit):
        save(path, edit(rows_of(path)))
        return [([cells[0] for cells in each.struck], each.hints) for each in read_feedback(path, answers)[0]]

    return read


def marked(rows, line, strike="", hint=""):
    return [[strike, hint, *row[2:]] if n == line else row for n, row in enumerate(rows)]


def own_line(hint, task=""):
    return ["", hint, "", "", "", "", task, "", ""]


@pytest.mark.parametrize(
    ("edit", "expected"),
    [
        (lambda rows: marked(rows, 3, " Ｘ ", "甲\n乙"), [(["a2"], ["甲", "乙"]), ([], [])]),
        (lambda rows: marked(marked(rows, 5, "TRUE"), 7, "ok"), [([], []), (["b1", "b3"], [])]),
        (lambda rows: rows[:2] + rows[3:], [(["a1"], []), ([], [])]),
        (lambda rows: marked(rows[:5], 2, "x"), [(["a1"], []), ([], [])]),
        (lambda rows: [*rows[:5], own_line("Mu"), *rows[5:]], [([], ["Mu"]), ([], [])]),
        (lambda rows: [rows[0], own_line("Mu", "b"), *rows[:0:-1]], [([], []), ([], ["Mu"])]),
        (lambda rows: [["My review"], [], *(row[::-1] for row in marked(rows, 8, "x"))], [([], []), (["b3"], [])]),
    ],
)
def test_the_ways_in_which_people_edit_a_sheet(edited, edit, expected):
    assert edited(edit) == expected


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda rows: marked(rows, 2, "maybe"), "line 3: `strike` is 'maybe'"),
        (lambda rows: marked([rows[0], rows[2]], 1, "x"), "filtered copy"),
        (lambda rows: [rows[0], *rows[:0:-1], own_line("Mu")], "which answer this hint is for"),
        (lambda rows: marked([*rows, own_line("")], 9, "x"), "has no id"),
        (lambda rows: marked(rows, 2, hint="a" * 3000), "limits on hints"),
        (lambda rows: [row[:-1] for row in rows], "no column 'id'"),
    ],
)
def test_an_unclear_sheet_is_refused_with_the_cause(edited, edit, cause):
    with pytest.raises(ReplayError, match=cause):
        edited(edit)
