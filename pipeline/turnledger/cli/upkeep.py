"""The commands that close months, and that take data out of the ledger: exports and retention."""

import click

from turnledger.cli.app import as_of_option, command, current_project, finish, format_option, progress
from turnledger.formatting import counted, money


@command
@click.argument("month", metavar="YYYY-MM")
@click.option("--if-tied", is_flag=True, help="Leave the month open unless it ties to its bills within tolerance.")
@click.option("--reopen", is_flag=True, help="Open a closed month again. This is recorded.")
@click.option("--reason", metavar="TEXT", help="Why it is reopened, for the record.")
@format_option
def close(month: str, if_tied: bool, reopen: bool, reason: str | None, style: str) -> None:
    """Freeze a whole month and its review.

    Late events and corrected rates then show as restatements in the next open month.
    """
    result = current_project().close(month, reopen=reopen, reason=reason, if_tied=if_tied)
    cost = money(result.cost, result.currency)
    summary = {
        "closed": f"Closed {month} at {cost}.",
        "already_closed": f"{month} was closed already, at {cost}. Nothing was changed.",
        "left_open": f"{month} was left open.",
        "reopened": f"Reopened {month}, which was closed at {cost}.",
    }[result.outcome]
    finish(result, [summary, *result.notes, *(f"Not tied to the bill: {why}." for why in result.not_tied)], style)


@command
@click.argument("kind", type=click.Choice(["chargeback", "focus", "xlsx", "parquet", "dispute"]))
@click.option(
    "--out",
    metavar="PATH",
    help="The file, whose ending chooses the format; for parquet, a folder. Default: in out/. "
    "Every run refreshes out/parquet once it exists.",
)
@click.option("--month", metavar="YYYY-MM", help="This month only. Default: every month. Not for parquet.")
@as_of_option
def export(kind: str, out: str | None, month: str | None, as_of: str | None) -> None:
    """Write a chargeback, or the ledger for other tools.

    \b
    chargeback  What each team and workload pays, shared costs included (.csv, .xlsx, .parquet)
    focus       Usage as FOCUS 1.2, costed at the ledger's rates (.csv, .parquet)
    xlsx        The summary views, a sheet each
    parquet     Every view, for a BI tool, which would block the nightly run if it held the ledger open
    dispute     The overcharges on the bills (CSV)
    """
    paths = current_project().export(kind, out, month=month, as_of=as_of)
    progress.clear()
    click.echo("\n".join(map(str, paths)))
    if kind == "focus" and len(paths) > 1:
        click.echo(f"warning: usage with no rate is not in {paths[0].name}; it is listed in {paths[1].name}", err=True)


@command
@click.option("--conversation", metavar="REF", help="Erase this one conversation, whatever its age.")
@click.option(
    "--as-of", metavar="WHEN", help="Count the period back from a date or `now`. Default: the end of the data."
)
@click.option("--dry-run", is_flag=True, help="Only say what would be pruned.")
@format_option
def prune(conversation: str | None, as_of: str | None, dry_run: bool, style: str) -> None:
    """Replace old conversations by their daily totals.

    Does nothing unless turnledger.toml sets `days` under [retention]. It cannot be undone, and changes no amount.
    """
    project = current_project()
    result = project.prune(conversation=conversation, as_of=as_of, dry_run=dry_run)
    what = f"{counted(result.calls, 'call')} in {counted(result.conversations, 'conversation')}"
    summary = f"{'Would prune' if dry_run else 'Pruned'} {what}"
    summary += f" that ended before {result.before}." if result.before else "."
    if result.calls:
        summary += f" Their cost, {money(result.cost, project.settings.currency)}, stays in the daily totals."
    if conversation is None and project.settings.retention.days is None:
        summary = "Nothing was pruned: no period is set. To set one, put `days` under [retention] in turnledger.toml."
    finish(result, [summary], style)
