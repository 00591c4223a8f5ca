"""`python -m replay.demo FILE` writes the bundled web as a WARC file."""

from pathlib import Path

import click

from replay.demo import write_warc


@click.command()
@click.argument("file", type=click.Path(path_type=Path, dir_okay=False))
def main(file: Path) -> None:
    """Write the bundled web to FILE, such as demo.warc.gz."""
    write_warc(file)


if __name__ == "__main__":
    main()
