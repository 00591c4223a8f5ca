"""`replay rerun`"""

from pathlib import Path

import click

from replay.cli.options import json_option, snapshot_option
from replay.cli.output import note, print_result, printable

IDENTICAL = "The re-run is identical, byte for byte."


@click.command()
@click.argument("run", type=click.Path(file_okay=False, path_type=Path))
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="RUN2",
    help="Keep the re-run here.  [default: a temporary folder]",
)
@snapshot_option
@click.option(
    "--agent",
    "own_agent",
    metavar="NAME",
    help="For a run by a user's own agent, its code: FILE.py:FUNCTION or MODULE:FUNCTION.",
)
@click.option("--workers", default=1, show_default=True, metavar="N", help="Trials at one time.")
@json_option
def command(
    run: Path, out: Path | None, snapshot_path: Path, own_agent: str | None, workers: int, as_json: bool
) -> None:
    """Execute a run again from its tapes, and check that every result is the same.

    It needs no key and no network. If a result differs, it shows the first difference and exits with status 1.

    \b
    Example:
      replay rerun runs/qwen3 --snapshot data/snapshot --out runs/qwen3-again
    """
    from replay.cli.run_output import show_run_progress, summary_text
    from replay.runs import rerun
    from replay_harness.agents.plugins import load_agent

    agent = load_agent(own_agent) if own_agent else None
    with show_run_progress() as on_progress:
        result = rerun(
            run, snapshot=snapshot_path, out=out, agent=agent, workers=workers, on_progress=on_progress, warn=note
        )
    if not result.identical or result.summary is None:
        raise click.ClickException(printable(f"The re-run differs. {result.difference}"))
    print_result(result.summary, f"{summary_text(result.summary)}\n{IDENTICAL}", as_json)
    if as_json:
        note(IDENTICAL)
