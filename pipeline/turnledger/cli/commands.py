"""The commands that fill the ledger and question it."""

from typing import Any

import click

from turnledger.cli import summaries
from turnledger.cli.app import (
    as_of_option,
    command,
    current_project,
    finish,
    format_option,
    project_dir,
    refresh_option,
    show_rows,
)
from turnledger.formatting import counted


@command
@click.argument("directory", required=False)
@format_option
def demo(directory: str | None, style: str) -> None:
    """Generate a synthetic project and its review.

    It goes in DIRECTORY or --project, by default ./turnledger-demo, which must be new, empty or an earlier demo.
    """
    project = current_project(directory or click.get_current_context().meta.get("project", "turnledger-demo"))
    result = project.demo()
    note = "This project is synthetic: its traffic, its bad records and its unpriced model were generated."
    finish(result, [note, *summaries.run(result)], style, result.load)


@command
@click.argument("directory", required=False)
def init(directory: str | None) -> None:
    """Start a project with commented settings. Existing files are kept."""
    project = current_project(directory)
    written = [f"Wrote {path}" for path in project.init()] or [f"{project.path} is a project already; nothing changed."]
    click.echo("\n".join([*written, "Next: turnledger run PATH"]))


@command
@click.argument("paths", nargs=-1)
@as_of_option
@refresh_option
@click.option("--send", is_flag=True, help="Then email the incidents not yet sent.")
@format_option
def run(paths: tuple[str, ...], as_of: str | None, refresh_list_prices: bool, send: bool, style: str) -> None:
    """Load, reconcile, audit and render the review.

    PATHS are files, folders or globs; with none, the sources in turnledger.toml.

    \b
    turnledger run ~/.claude/projects
    turnledger run 'events/**/*.jsonl.gz' --as-of 2026-09-01
    """
    project = current_project()
    result = project.run(paths, as_of=as_of, refresh_list_prices=refresh_list_prices)
    try:
        finish(result, summaries.run(result), style, result.load)
    finally:
        # Also after too many rejects. A mail failure's exit code then replaces theirs.
        if send:
            click.echo(f"Sent {counted(len(project.send_alerts(as_of=as_of).sent), 'email')}.", err=True)


@command
@click.argument("paths", nargs=-1)
@click.option("--reconcile", is_flag=True, help="Also build and audit every view, as `run` does before it renders.")
@refresh_option
@format_option
def load(paths: tuple[str, ...], reconcile: bool, refresh_list_prices: bool, style: str) -> None:
    """Read, merge, price and store, without rendering.

    Naming a path that was unloaded brings it back.
    """
    from turnledger.loading.receipts import Receipt

    # Asked here too, because importing the project takes longer than all the rest.
    repeated = None if refresh_list_prices else Receipt(project_dir(), paths, reconcile=reconcile).recall()
    result = repeated or current_project().load(paths, reconcile=reconcile, refresh_list_prices=refresh_list_prices)
    finish(result, summaries.load(result), style, result)


@command
@click.argument("path")
@format_option
def unload(path: str, style: str) -> None:
    """Take a file's or folder's facts out of the ledger.

    They stay out of later runs until `load` names the same path.
    """
    result = current_project().unload(path)
    finish(result, summaries.unload(result), style)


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
    show_rows(current_project().spend(by, output="rows", **filters), style)


@command
@click.argument("sql")
@as_of_option
@format_option
def query(sql: str, as_of: str | None, style: str) -> None:
    """Run read-only SQL on the views.

    \b
    turnledger query "select status, count(*), sum(net_saving) from compactions group by all"
    """
    show_rows(current_project().query(sql, as_of=as_of, output="rows"), style)


@command
@click.argument("conversation")
@as_of_option
@format_option
def explain(conversation: str, as_of: str | None, style: str) -> None:
    """Show one conversation turn by turn, with the arithmetic."""
    project = current_project()
    rows = project.explain(conversation, as_of=as_of, output="rows")
    show_rows(rows, style, lambda rows: summaries.explanation(rows, project.settings.currency))
