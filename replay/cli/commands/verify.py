from pathlib import Path

import click

from replay.cli.options import json_option, snapshot_option
from replay.cli.output import counted, note, print_json, print_text
from replay.cli.progress import show_progress

_LISTED = 20


@click.command("verify")
@snapshot_option
@json_option
def command(snapshot_path: Path, as_json: bool) -> None:
    """Check every hash of a snapshot, and its probe queries.

    \b
    Example:
      replay verify --snapshot data/snapshot
    """
    from replay_index.manifest import read_manifest
    from replay_index.verify import find_faults

    manifest = read_manifest(snapshot_path)
    with show_progress() as on_progress:
        faults = find_faults(snapshot_path, on_progress)
    if as_json:
        print_json({"snapshot_id": manifest.snapshot_id, "ok": not faults, "faults": faults})
    elif not faults:
        checked = f"{counted(manifest.facts.captures, 'capture')} and {len(manifest.probes)} probe queries"
        print_text(f"{snapshot_path} is whole: {checked} match snapshot {manifest.snapshot_id}.")
    for fault in faults[:_LISTED]:
        note(f"Fault: {fault}")
    if faults:
        raise click.ClickException(f"{snapshot_path} has {counted(len(faults), 'fault')}. Copy or build it again.")
