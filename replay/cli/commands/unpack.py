import shlex
from pathlib import Path

import click

from replay.cli.options import DEFAULT_SNAPSHOT, json_option, snapshot_argument
from replay.cli.output import counted, print_result, program
from replay.cli.progress import show_progress


@click.command("unpack", context_settings={"show_default": True})
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    default=DEFAULT_SNAPSHOT,
    help="Becomes the snapshot; runs go in its runs/.",
)
@click.option("--max-gb", type=float, metavar="N", default=50, help="The limit on the unpacked size.")
@json_option
def command(file: Path, out: Path, max_gb: float, as_json: bool) -> None:
    """Unpack and verify a file that `replay pack` wrote.

    \b
    Example:
      replay unpack study.tar.zst --out study
    """
    from replay_index.packs import unpack
    from replay_index.verify import RUNS_FOLDER

    if not 0 < max_gb <= 1e6:
        raise click.UsageError(f"--max-gb is {max_gb}; give a number above 0, up to 1,000,000.")
    with show_progress() as on_progress:
        contents = unpack(file, out, round(max_gb * 1e9), on_progress)
    runs = [str(out / RUNS_FOLDER / name) for name in contents.runs]
    steps = [f"rerun {shlex.quote(run)} --out {shlex.quote(f'rerun-{Path(run).name}')}" for run in runs] or ["info"]
    lines = [
        f"Unpacked and verified a snapshot and {counted(len(runs), 'run')} in {out}.",
        f"Snapshot id: {contents.snapshot_id}",
        *(f"Next: {program()} {step}{snapshot_argument(out)}" for step in steps),
    ]
    print_result({"snapshot_id": contents.snapshot_id, "path": str(out), "runs": runs}, "\n".join(lines), as_json)
