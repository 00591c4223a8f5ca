"""Options that several commands share, so that they are spelled alike everywhere."""

from pathlib import Path

import click

DEFAULT_SNAPSHOT = Path("data/snapshot")

snapshot_option = click.option(
    "--snapshot",
    "snapshot_path",
    type=click.Path(path_type=Path),
    metavar="DIR",
    envvar="REPLAY_SNAPSHOT",
    default=DEFAULT_SNAPSHOT,
    help=f"The snapshot to use.  [default: $REPLAY_SNAPSHOT, then {DEFAULT_SNAPSHOT}]",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines on stdout, and nothing else.")
