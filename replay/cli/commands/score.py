"""`replay score`"""

import sys
from collections.abc import Callable, Sequence
from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

from replay.cli.judge_options import JudgeSettings, judge_options, report_failures
from replay.cli.options import json_option, tasks_option
from replay.cli.output import note, print_json

if TYPE_CHECKING:
    from replay_harness.answers import Response
    from replay_harness.scoring import Scoring
    from replay_harness.scoring.differences import Difference
    from replay_harness.scoring.summary import Summary, Trial


@click.command()
@tasks_option(required=True)
@click.option(
    "--responses",
    "responses_path",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    help="JSON Lines or CSV of instance_id, trial_idx and response.",
)
@click.option(
    "--scoring",
    type=click.Choice(["strict", "widesearch"]),
    default="strict",
    show_default=True,
    help="strict is safe as a reward; widesearch gives the benchmark's own figures, quirks included.",
)
@click.option(
    "--today", type=click.DateTime(["%Y-%m-%d"]), metavar="DATE", help="The day from which widesearch completes dates."
)
@click.option("--strip-citations", is_flag=True, help="Take citations out for widesearch, as strict always does.")
@click.option("--cells", is_flag=True, help="Show the cells that are not correct, and why; with --json, every cell.")
@click.option("--diff", is_flag=True, help="Show the cells on which the two modes differ.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Write the scores, every cell and the summary here, as CSV and JSON.",
)
@judge_options
@click.option(
    "--workers", type=click.IntRange(1, 256), default=8, show_default=True, help="Answers with the judge at one time."
)
@json_option
def command(
    task_source: str,
    responses_path: Path,
    scoring: "Scoring",
    today: datetime | None,
    strip_citations: bool,
    cells: bool,
    diff: bool,
    out: Path | None,
    judge_settings: JudgeSettings | None,
    workers: int,
    as_json: bool,
) -> None:
    """Score answers against gold tables.

    \b
    Examples:
      replay score --tasks tasks.jsonl --responses answers.jsonl --cells
      replay score --tasks widesearch/ --responses answers.jsonl --scoring widesearch --today 2025-08-12
      replay score --tasks widesearch/ --responses answers.jsonl --judge qwen3 --judge-url http://localhost:8000/v1
    """
    from replay_harness.answers import read_responses
    from replay_harness.scoring import score_reply
    from replay_harness.scoring.differences import differences
    from replay_harness.scoring.export import write_differences, write_scores
    from replay_harness.scoring.summary import Trial, summarise
    from replay_harness.tasks import load_tasks

    tasks = load_tasks(task_source, warn=note)
    responses = read_responses(responses_path, tasks, warn=note)
    judge = judge_settings.judge() if judge_settings else None
    day = _day(today) if diff or scoring == "widesearch" else None

    def score_all(mode: "Scoring") -> list[Trial]:
        def score_one(response: "Response") -> Trial:
            instance_id, trial_idx, reply = response
            task = tasks[instance_id]
            score = score_reply(reply, task, scoring=mode, judge=judge, today=day, strip_citations=strip_citations)
            return Trial(instance_id, trial_idx, score)

        return _in_threads(score_one, responses, workers) if judge else list(map(score_one, responses))

    trials = score_all(scoring)
    differing = None
    if diff:
        strict, upstream = (trials, score_all("widesearch")) if scoring == "strict" else (score_all("strict"), trials)
        differing = [differences(ours.score, theirs.score) for ours, theirs in zip(strict, upstream, strict=True)]
    summary = summarise(trials, tasks)
    if out:
        settings = {
            "today": day and day.isoformat(),
            "strip_citations": strip_citations or scoring == "strict",
            "judge_options": judge and judge.options,
        }
        write_scores(out, trials, summary, settings)
        write_differences(out, trials, differing)
    report_failures(judge)
    _warn_of_gaps(summary)
    if as_json:
        _print_records(trials, differing, cells=cells)
    else:
        _print_tables(trials, differing, summary, cells=cells)


def _day(today: datetime | None) -> date:
    if today:
        return today.date()
    day = date.today()
    note(f"widesearch completes dates from today's. To get these figures again, add --today {day}.")
    return day


def _in_threads(score: Callable[["Response"], "Trial"], responses: Sequence["Response"], workers: int) -> list["Trial"]:
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(workers)
    scored = pool.map(score, responses)
    try:
        with click.progressbar(
            scored, len(responses), "Scoring", hidden=not sys.stderr.isatty(), file=sys.stderr
        ) as bar:
            return list(bar)
    finally:
        pool.shutdown(cancel_futures=True)


def _warn_of_gaps(summary: "Summary") -> None:
    if unanswered := summary["unanswered"]:
        note(f"Tasks without a response, which are in no figure: {len(unanswered)}, such as {unanswered[0]}.")
    if len(counts := summary["trials"]) > 1:
        note(f"Tasks have from {counts[0]} to {counts[-1]} trials, so Max and Min mix different N.")


def _print_records(
    trials: Sequence["Trial"], differing: Sequence[Sequence["Difference"]] | None, *, cells: bool
) -> None:
    for n, trial in enumerate(trials):
        record = trial.to_dict(cells=cells)
        print_json(record | {"differences": [cell._asdict() for cell in differing[n]]} if differing else record)


def _print_tables(
    trials: Sequence["Trial"], differing: Sequence[Sequence["Difference"]] | None, summary: "Summary", *, cells: bool
) -> None:
    from replay.cli.score_tables import print_cells, print_differences, print_summary

    for n, trial in enumerate(trials):
        if cells:
            print_cells(trial)
        if differing:
            print_differences(trial, differing[n])
    print_summary(summary, trials)
