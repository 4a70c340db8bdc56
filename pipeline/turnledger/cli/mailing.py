"""The commands that can send email, and the one that checks the set-up."""

import dataclasses
import sys
from textwrap import indent

import click

from turnledger.cli import summaries
from turnledger.cli.app import (
    EXIT_FAILED,
    as_of_option,
    command,
    current_project,
    finish,
    format_option,
    progress,
    show_rows,
)
from turnledger.errors import UsageError
from turnledger.formatting import counted
from turnledger.results import Check, MailResult, Rows

dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Write the emails to out/outbox/ as .eml files. Nothing is sent or recorded."
)


def _mail_summary(result: MailResult, dry_run: bool) -> list[str]:
    if dry_run:
        return [f"Would send {counted(len(result.files), 'email')}.", *map(str, result.files)]
    return [f"Sent {counted(len(result.sent), 'email')}.", *(f"  {subject}" for subject in result.sent)]


@command
@click.argument("month", required=False, metavar="[YYYY-MM]")
@as_of_option
@click.option("--workload", metavar="NAME", help="A page of this workload alone, for its owner.")
@click.option("--team", metavar="NAME", help="A page of this team alone.")
@click.option("--send", is_flag=True, help="Email it to review_to, unless they have it with the same figures.")
@dry_run_option
def review(
    month: str | None, as_of: str | None, workload: str | None, team: str | None, send: bool, dry_run: bool
) -> None:
    """Render a month's budget review, by default the latest.

    \b
    turnledger review 2026-08 --send
    turnledger review --team Legal
    """
    if (send or dry_run) and (workload, team) != (None, None):
        raise click.UsageError("--send mails the whole review to review_to. Render an owner's page without it.")
    project = current_project()
    if send or dry_run:
        lines = _mail_summary(project.send_review(month, as_of=as_of, dry_run=dry_run), dry_run)
    else:
        lines = [str(project.review(month, workload=workload, team=team, as_of=as_of))]
    progress.clear()
    click.echo("\n".join(lines))


@command
@click.argument("alert_id", required=False)
@click.option("--open", "open_only", is_flag=True, help="Only the incidents that are still open.")
@click.option("--send", is_flag=True, help="Email the incidents and resolutions not yet sent.")
@dry_run_option
@click.option("--silence", metavar="ID", help="Hold this incident's emails.")
@click.option("--until", metavar="DATE", help="The last day of the silence.")
@as_of_option
@format_option
def alerts(
    alert_id: str | None,
    open_only: bool,
    send: bool,
    dry_run: bool,
    silence: str | None,
    until: str | None,
    as_of: str | None,
    style: str,
) -> None:
    """List, show, email or silence incidents.

    An incident is estimator bias, lost pairing, a silent workload, a serious policy finding, a gap to the bill, a
    budget's overrun or a spike in spend. With ALERT_ID, shows one as its email tells it.

    \b
    turnledger alerts --send --as-of now
    turnledger alerts --silence ALERT_ID --until 2026-09-30
    """
    project, is_sending = current_project(), send or dry_run
    if (silence is None) != (until is None):
        raise UsageError("--silence and --until go together: turnledger alerts --silence ID --until 2026-09-30")
    if sum(map(bool, (alert_id, is_sending, silence is not None))) > 1:
        raise UsageError("Give only one of ALERT_ID, --send and --silence. --send emails all that is unsent.")
    if silence is not None and until is not None:
        project.silence(silence, until=until)
        progress.clear()
        click.echo(f"Emails about {silence} are held through {until}, and no longer.", err=style != "table")
    elif is_sending:
        result = project.send_alerts(as_of=as_of, dry_run=dry_run)
        finish(result, _mail_summary(result, dry_run), style)
    elif alert_id:
        text = project.describe_alert(alert_id, as_of=as_of)
        rows = project.alerts(as_of=as_of, output="rows")
        show_rows(Rows(rows.columns, [row for row in rows.rows if row[0] == alert_id]), style, lambda _: text)
    else:
        show_rows(project.alerts(open_only=open_only, as_of=as_of, output="rows"), style, summaries.alerts_table)


def _check_lines(checks: list[Check]) -> str:
    lines = []
    for check in checks:
        text = f"{check.subject}: {check.finding}" + (f"\nFix: {check.fix}" if check.fix else "")
        lines.append(f"{check.status:9}{indent(text, ' ' * 9).lstrip()}")
    problems, warnings = (sum(check.status == status for check in checks) for status in ("problem", "warning"))
    return "\n".join([*lines, "", f"{counted(problems, 'problem')}, {counted(warnings, 'warning')}."])


@command
@format_option
def doctor(style: str) -> None:
    """Check the settings, sources, rates, ledger and mail server.

    Changes nothing and sends nothing. Exits with 1 if there is a problem.
    """
    checks = current_project().doctor()
    columns = [column.name for column in dataclasses.fields(Check)]
    show_rows(Rows(columns, [dataclasses.astuple(check) for check in checks]), style, lambda _: _check_lines(checks))
    if any(check.status == "problem" for check in checks):
        sys.exit(EXIT_FAILED)
