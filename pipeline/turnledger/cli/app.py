"""What all commands share: the group, common options, and exit codes."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from turnledger.cli import output, summaries
from turnledger.cli.progress import ProgressLine
from turnledger.errors import TurnledgerError, UsageError

if TYPE_CHECKING:
    from turnledger.project import Project
    from turnledger.results import LoadResult

EXIT_FAILED, EXIT_USAGE, EXIT_REJECTS = 1, 2, 3

progress = ProgressLine()


def _remember_project(context: click.Context, _option: click.Parameter, path: str | None) -> None:
    if path is not None:
        context.meta["project"] = path


# Accepted before the command and after it.
project_option = click.option(
    "--project",
    metavar="DIR",
    expose_value=False,
    callback=_remember_project,
    help="The project's folder. Default: TURNLEDGER_PROJECT, else the current one.",
)
format_option = click.option(
    "--format",
    "style",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    help="How to print the result. JSON and CSV keep every digit.",
)
as_of_option = click.option(
    "--as-of",
    metavar="WHEN",
    help="Judge alerts and statuses at a date, a time or `now`. Default: the end of the data.",
)
refresh_option = click.option(
    "--refresh-list-prices", is_flag=True, help="Reprice list-priced usage from the installed price list."
)


def project_dir() -> Path:
    from turnledger.loading.discovery import find_project

    return find_project(click.get_current_context().meta.get("project"))


def current_project(path: str | None = None) -> "Project":
    from turnledger.project import Project

    return Project(path or project_dir(), progress=progress)


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="turnledger")
@project_option
def cli() -> None:
    """What your LLM conversations cost, and why.

    \b
    turnledger demo                      a sample project and its review
    turnledger run ~/.claude/projects    your own logs, in the current folder

    Exit codes: 0 done; 1 failed, nothing lost; 2 wrong usage; 3 done, but over 1% of the records were rejected.
    """


def command(function: Callable[..., None]) -> click.Command:
    return cli.command()(project_option(function))


def finish(result: Any, summary: list[str], style: str, loaded: "LoadResult | None" = None) -> None:
    progress.clear()
    output.print_result(result, summary, summaries.warnings(loaded) if loaded else [], style)
    if loaded and loaded.is_over_reject_limit:
        sys.exit(EXIT_REJECTS)


def show_rows(rows: Any, style: str, as_table: Callable[[Any], str] = output.table) -> None:
    progress.clear()
    output.print_rows(rows, style, as_table)


def tune_process() -> None:
    # The product does no linear algebra, and starting BLAS threads slows every import of numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports create many objects and free none; at the default threshold, collecting slows every start.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # Nor is there any point in collecting on the way out.
    bytes(30 << 20)  # Once glibc has freed this much, it keeps the blocks of a log instead of faulting each in anew.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")  # Looking for them reads every installed package's metadata.


def main() -> None:
    tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        cli(prog_name="turnledger")
    except (TurnledgerError, OSError) as error:
        progress.clear()
        is_system = isinstance(error, OSError)
        click.echo(f"error: {error}{'. Fix that and run again; nothing was lost.' if is_system else ''}", err=True)
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILED)
