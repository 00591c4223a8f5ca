import shlex
from dataclasses import asdict
from math import isfinite
from pathlib import Path
from typing import TYPE_CHECKING

import click

from replay.cli.options import json_option
from replay.cli.output import counted, note, print_json, print_text, program
from replay.cli.progress import show_progress
from replay_archive.errors import ReplayError

if TYPE_CHECKING:
    from replay_archive.capture import CaptureOptions, Result


@click.command("capture", context_settings={"show_default": True})
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option(
    "--out",
    type=click.Path(path_type=Path, dir_okay=False),
    metavar="FILE",
    help="A .warc.gz or .warc.zst file. An earlier capture in it is continued.",
)
@click.option("--depth", type=click.IntRange(0, 1000), metavar="N", default=0, help="Follow links within each site.")
@click.option("--requisites", is_flag=True, help="Also fetch each page's images, style sheets and scripts.")
@click.option("--max-links", type=int, metavar="N", default=10_000, help="The most links and requisites to follow.")
@click.option("--misses", is_flag=True, help="From logs and runs, take only the URLs that the snapshot could not show.")
@click.option("--rate", type=float, metavar="N", default=2, help="Requests a second to one host; 0 for no limit.")
@click.option("--concurrency", type=int, metavar="N", default=16, help="Requests at once, over all hosts.")
@click.option("--timeout", type=float, metavar="SECONDS", default=60, help="The limit on one request, body included.")
@click.option("--max-size", type=click.FloatRange(1e-6, 100), metavar="MB", default=30, help="The limit on one body.")
@click.option("--retries", type=int, metavar="N", default=2, help="Further tries after a passing fault.")
@click.option("--contact", metavar="URL", default="", help="How site owners can reach you; sent in the user agent.")
@click.option("--allow-private", is_flag=True, help="Also fetch from loopback, private and link-local addresses.")
@click.option("--dry-run", is_flag=True, help="List the URLs found in the inputs, and fetch nothing.")
@json_option
def command(
    inputs: tuple[str, ...],
    out: Path | None,
    depth: int,
    requisites: bool,
    max_links: int,
    misses: bool,
    rate: float,
    concurrency: int,
    timeout: float,
    max_size: float,
    retries: int,
    contact: str,
    allow_private: bool,
    dry_run: bool,
    as_json: bool,
) -> None:
    """Fetch live pages into a WARC file.

    An INPUT is a URL, or a file or folder with URLs in it: a list, a table, tasks, answers, a run or a request
    log; - is standard input. Run the same command again to resume, or to retry what failed.

    \b
    Examples:
      replay capture urls.txt --out crawl.warc.gz
      replay capture https://example.com/docs/ --depth 2 --requisites --out docs.warc.gz
      replay capture runs/first --misses --out misses.warc.gz
    """
    from replay_archive.capture import CaptureOptions
    from replay_harness.harvest import harvest

    if out is None and not dry_run:
        raise click.UsageError("Give --out FILE.warc.gz, or --dry-run to list the URLs only.")
    options = CaptureOptions(
        depth=depth,
        requisites=requisites,
        max_links=max_links,
        rate=rate,
        concurrency=concurrency,
        timeout=timeout,
        max_bytes=round(max_size * 1e6) if isfinite(max_size) else 0,
        retries=retries,
        contact=contact,
        allow_private=allow_private,
    )
    found = harvest(inputs, misses_only=misses)
    for line in found.notes:
        note(line)
    if not found.urls and not misses:
        raise ReplayError("There is no URL to capture. Give URLs, or a file with one URL a line.")
    if dry_run or out is None:
        _list(found.urls, as_json)
    else:
        _report(_capture(found.urls, out, options), out, as_json)


def _list(urls: list[str], as_json: bool) -> None:
    from replay_archive.capture.addresses import admit

    for admitted in map(admit, urls):
        if not isinstance(admitted, str):
            note(f"{admitted.outcome}: {admitted.url}: {admitted.reason}")
        elif as_json:
            print_json({"url": admitted})
        else:
            print_text(admitted)


def _capture(urls: list[str], out: Path, options: "CaptureOptions") -> "list[Result]":
    from replay_archive.capture import Capturer

    try:
        with Capturer(out, options) as capturer, show_progress() as on_progress:
            if capturer.dropped_bytes:
                note(f"Resuming {out}: dropped {counted(capturer.dropped_bytes, 'byte')} of an unfinished record.")
            return capturer.capture(urls, on_progress=lambda done, known: on_progress("Capturing", done, known))
    except KeyboardInterrupt:
        raise ReplayError(f"Interrupted. {out} holds every finished page; run the command again to go on.") from None


def _report(results: "list[Result]", out: Path, as_json: bool) -> None:
    from replay_archive.capture import Outcome, count_outcomes

    counts = count_outcomes(results)
    failures = [result for result in results if not result.ok and result.outcome is not Outcome.NOT_FOLLOWED]
    for failure in failures:
        note(f"{failure.outcome}: {failure.url}: {failure.reason}")
    if left := counts[Outcome.NOT_FOLLOWED]:
        note(f"Left {counted(left, 'link')} unfollowed; raise --max-links and run again to go on.")
    if as_json:
        print_json({"path": str(out), **counts, "failures": list(map(asdict, failures))})
    else:
        tally = ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count)
        print_text(f"{out}: {counted(len(results), 'URL')}" + (f" ({tally})." if tally else "."))
    if any(result.ok for result in results):
        if not as_json:
            print_text(f"Next: {program()} index {shlex.quote(str(out))}")
    elif results:
        raise ReplayError("No page could be captured; the reasons are listed above.")
