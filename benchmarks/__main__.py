"""python -m benchmarks: runs the jobs and prints their results as Markdown."""

import os
import platform
import secrets
import sys
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks import (
    bills,
    claude_code,
    events,
    files,
    guard,
    interfaces,
    readers,
    replay,
    review,
    scale,
    shapes,
    spark,
)
from benchmarks.bench import Bench, Options

# A job generates its input in bench.folder, measures commands on it, and checks their totals.
JOBS: dict[str, Callable[[Bench], None]] = {
    "events-small": events.run_small,
    "events": events.run_large,
    "interfaces": interfaces.run,
    "scale": scale.run,
    "shapes": shapes.run,
    "claude-code": claude_code.run,
    "readers": readers.run,
    "files": files.run,
    "bills": bills.run,
    "replay": replay.run,
    "review": review.run,
    "guard": guard.run,
    "spark": spark.run,
}
POSITIVE = click.IntRange(min=1)


@click.command(context_settings={"show_default": True})
@click.argument("jobs", nargs=-1, type=click.Choice(list(JOBS)))
@click.option("--events", default=1_000_000, type=POSITIVE, help="Cost events in the large input.")
@click.option("--small-events", default=10_000, type=POSITIVE, help="Cost events in the small input.")
@click.option("--scale-events", default=10_000_000, type=POSITIVE, help="Cost events in the scale job.")
@click.option("--shape-events", default=1_000_000, type=POSITIVE, help="Cost events in each awkward shape.")
@click.option("--transcript-mb", default=2000, type=POSITIVE, help="Megabytes of Claude Code transcripts.")
@click.option(
    "--transcripts",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A `projects` folder of real transcripts to copy up to that size, in place of generated ones.",
)
@click.option("--reader-calls", default=200_000, type=POSITIVE, help="Calls in each log of the readers job.")
@click.option("--tiny-files", default=100_000, type=POSITIVE, help="Tiny files in the files job.")
@click.option("--file-mb", default=5000, type=POSITIVE, help="Megabytes of the one large file in the files job.")
@click.option("--repeats", default=3, type=POSITIVE, help="Runs of each command.")
@click.option("--seed", default=lambda: secrets.randbelow(10**9), type=int, show_default="a fresh one")
@click.option(
    "--peers",
    type=click.Path(exists=True, file_okay=False, resolve_path=True, path_type=Path),
    help="A folder with ccusage and tokscale, or in which npm installed them. PATH is searched too.",
)
def main(jobs: tuple[str, ...], **given: Any) -> None:
    """Run the named jobs, by default all. Exits with 1 if any totals disagree."""
    options = Options(**given)
    click.echo(
        f"turnledger {version('turnledger')}, DuckDB {version('duckdb')}, Python {platform.python_version()}; "
        f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores; "
        f"seed {options.seed}; median of {options.repeats}"
    )
    disagreements = 0
    for job in jobs or JOBS:
        with TemporaryDirectory(prefix="turnledger-benchmark-") as folder:
            bench = Bench(Path(folder), options)
            JOBS[job](bench)
            click.echo("\n".join(["", *bench.notes]))
            disagreements += bench.disagreements
    sys.exit(1 if disagreements else 0)


if __name__ == "__main__":
    main()
