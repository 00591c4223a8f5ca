from pathlib import Path

import click

from replay.cli.options import json_option, snapshot_argument
from replay.cli.output import counted, print_result, program

_PAGE_LINES = 14


@click.command("demo")
@click.option(
    "--out",
    type=click.Path(path_type=Path, file_okay=False),
    default=Path("data/demo"),
    show_default=True,
    metavar="DIR",
    help="Where the demo's files go.",
)
@json_option
def command(out: Path, as_json: bool) -> None:
    """Build the bundled fictional web, and show what an agent sees in it.

    \b
    Example:
      replay demo --out /tmp/replay-demo
    """
    from replay.demo import EXAMPLE_QUERIES, write_warc
    from replay_index.build.pipeline import build_snapshot
    from replay_index.snapshot import Snapshot
    from replay_index.tools import Renderer

    built = build_snapshot(write_warc(out / "demo.warc.gz"), out / "snapshot", workers=1, strict=True)
    snapshot = Snapshot(built.path)
    lines = [f"Built {built.path}: {counted(built.pages, 'page')} of a fictional web."]
    for language, query in EXAMPLE_QUERIES.items():
        lines += [f"\n== search: {query}\n", Renderer(language).hits(query, snapshot.search(query, 2))]
    page = snapshot.page(snapshot.search(EXAMPLE_QUERIES["en"], 1)[0].url)
    lines += [f"\n== open: {page.url}\n", *Renderer().page(page).split("\n")[:_PAGE_LINES], "…"]
    lines.append(f"\nNext: {program()} serve{snapshot_argument(built.path)}")
    print_result({"snapshot_id": snapshot.id, "pages": built.pages}, "\n".join(lines), as_json)
