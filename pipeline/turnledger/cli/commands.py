"""The commands, their options and their exit codes."""

import os
import sys
from collections.abc import Callable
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
    "--as-of", metavar="WHEN", help='"Now" for alerts and statuses, as a date or a time. Default: the end of the data.'
)
refresh_option = click.option(
    "--refresh-list-prices", is_flag=True, help="Reprice list-priced usage from the installed price list."
)


def _project(path: str | None = None) -> "Project":
    from turnledger.project import Project

    return Project(path or click.get_current_context().meta.get("project"), progress=progress)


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


def _finish(result: Any, summary: list[str], style: str, loaded: "LoadResult | None" = None) -> None:
    progress.clear()
    output.print_result(result, summary, summaries.warnings(loaded) if loaded else [], style)
    if loaded and loaded.is_over_reject_limit:
        sys.exit(EXIT_REJECTS)


def _print_rows(rows: Any, style: str, as_table: Callable[[Any], str] = output.table) -> None:
    progress.clear()
    output.print_rows(rows, style, as_table)


@command
@click.argument("directory", required=False)
@format_option
def demo(directory: str | None, style: str) -> None:
    """Generate a synthetic project and its review.

    It goes in DIRECTORY or --project, by default ./turnledger-demo, which must be new, empty or an earlier demo.
    """
    project = _project(directory or click.get_current_context().meta.get("project", "turnledger-demo"))
    result = project.demo()
    _finish(
        result, ["This project is synthetic: its traffic was generated.", *summaries.run(result)], style, result.load
    )


@command
@click.argument("directory", required=False)
def init(directory: str | None) -> None:
    """Start a project with commented settings. Existing files are kept."""
    project = _project(directory)
    written = [f"Wrote {path}" for path in project.init()] or [f"{project.path} is a project already; nothing changed."]
    click.echo("\n".join([*written, "Next: turnledger run PATH"]))


@command
@click.argument("paths", nargs=-1)
@as_of_option
@refresh_option
@format_option
def run(paths: tuple[str, ...], as_of: str | None, refresh_list_prices: bool, style: str) -> None:
    """Load, reconcile, audit and render the review.

    PATHS are files, folders or globs; with none, the sources in turnledger.toml.

    \b
    turnledger run ~/.claude/projects
    turnledger run 'events/**/*.jsonl.gz' --as-of 2026-09-01
    """
    result = _project().run(paths, as_of=as_of, refresh_list_prices=refresh_list_prices)
    _finish(result, summaries.run(result), style, result.load)


@command
@click.argument("paths", nargs=-1)
@refresh_option
@format_option
def load(paths: tuple[str, ...], refresh_list_prices: bool, style: str) -> None:
    """Read, merge, price and store, without rendering.

    Naming a path that was unloaded brings it back.
    """
    result = _project().load(paths, refresh_list_prices=refresh_list_prices)
    _finish(result, summaries.load(result), style, result)


@command
@click.argument("path")
@format_option
def unload(path: str, style: str) -> None:
    """Take a file's or folder's facts out of the ledger.

    They stay out of later runs until `load` names the same path.
    """
    result = _project().unload(path)
    _finish(result, summaries.unload(result), style)


@command
@click.option("--by", multiple=True, metavar="NAMES", help="day, week, month, workload, model, team and more.")
@click.option("--since", metavar="DATE", help="The first day to include.")
@click.option("--until", metavar="DATE", help="The last day to include.")
@click.option("--workload", metavar="NAME", help="Only this workload.")
@click.option("--model", metavar="NAME", help="Only this model.")
@format_option
def spend(by: tuple[str, ...], style: str, **filters: Any) -> None:
    """Calls, tokens and cost, by any dimensions.

    \b
    turnledger spend --by day,model
    turnledger spend --by conversation_ref --since 2026-08-01 --format csv
    """
    _print_rows(_project().spend(by, output="rows", **filters), style)


@command
@click.argument("sql")
@as_of_option
@format_option
def query(sql: str, as_of: str | None, style: str) -> None:
    """Run read-only SQL on the views.

    \b
    turnledger query "select status, count(*), sum(net_saving) from compactions group by all"
    """
    _print_rows(_project().query(sql, as_of=as_of, output="rows"), style)


@command
@click.argument("month", required=False, metavar="[YYYY-MM]")
@as_of_option
def review(month: str | None, as_of: str | None) -> None:
    """Render a month's budget review, by default the latest."""
    path = _project().review(month, as_of=as_of)
    progress.clear()
    click.echo(path)


@command
@click.option("--open", "open_only", is_flag=True, help="Only the incidents that are still open.")
@as_of_option
@format_option
def alerts(open_only: bool, as_of: str | None, style: str) -> None:
    """List incidents: estimator bias, lost pairing, silent workloads."""
    _print_rows(_project().alerts(open_only=open_only, as_of=as_of, output="rows"), style, summaries.alerts_table)


@command
@click.argument("conversation")
@as_of_option
@format_option
def explain(conversation: str, as_of: str | None, style: str) -> None:
    """Show one conversation turn by turn, with the arithmetic."""
    project = _project()
    rows = project.explain(conversation, as_of=as_of, output="rows")
    _print_rows(rows, style, lambda rows: summaries.explanation(rows, project.settings.currency))


def main() -> None:
    # The product does no linear algebra, and starting BLAS threads slows every import of numpy.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        cli(prog_name="turnledger")
    except (TurnledgerError, OSError) as error:
        progress.clear()
        is_system = isinstance(error, OSError)
        click.echo(f"error: {error}{'. Fix that and run again; nothing was lost.' if is_system else ''}", err=True)
        sys.exit(EXIT_USAGE if isinstance(error, UsageError) else EXIT_FAILED)
