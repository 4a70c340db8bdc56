"""The commands that can send email."""

import click

from turnledger.cli import summaries
from turnledger.cli.app import as_of_option, command, current_project, format_option, progress, show_rows


@command
@click.argument("month", required=False, metavar="[YYYY-MM]")
@as_of_option
def review(month: str | None, as_of: str | None) -> None:
    """Render a month's budget review, by default the latest."""
    path = current_project().review(month, as_of=as_of)
    progress.clear()
    click.echo(path)


@command
@click.option("--open", "open_only", is_flag=True, help="Only the incidents that are still open.")
@as_of_option
@format_option
def alerts(open_only: bool, as_of: str | None, style: str) -> None:
    """List incidents: estimator bias, lost pairing, silent workloads."""
    show_rows(current_project().alerts(open_only=open_only, as_of=as_of, output="rows"), style, summaries.alerts_table)
