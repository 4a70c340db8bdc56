"""The command that shows budgets."""

from typing import Any

import click

from turnledger.cli.app import as_of_option, command, current_project, format_option, show_rows
from turnledger.cli.output import table
from turnledger.formatting import counted, currency_places, money
from turnledger.results import Rows

AMOUNTS = {
    "budget": "budget",
    "actual": "actual",
    "forecast": "forecast",
    "low": "forecast_low",
    "high": "forecast_high",
}


@command
@click.argument("month", required=False, metavar="[YYYY-MM]")
@as_of_option
@format_option
def budget(month: str | None, as_of: str | None, style: str) -> None:
    """Show spend against budgets.csv, with the month-end forecast.

    By default for the latest month. Teams and workloads overlap, so do not add their rows up.

    \b
    turnledger budget --as-of 2026-09-15
    """
    project = current_project()
    rows = project.budget(month, as_of=as_of, output="rows")
    show_rows(rows, style, lambda rows: _budget_table(rows, project.settings.currency))


def _billed_notes(total: dict[str, Any], currency: str) -> list[str]:
    from turnledger.budgets.billed import is_across

    budget, billed = total["budget"], total["billed_spend"]
    covers_all = budget is not None and total["actual"] == total["spend"]
    if billed is None or not covers_all or not is_across(budget, total["spend"], billed):
        return []
    spend, gap = money(billed, currency), money(abs(billed - budget), currency)
    return [f"As billed, all spend is {spend}, {gap} {'over' if billed > budget else 'under'} its budget."]


def _budget_table(rows: Rows, currency: str) -> str:
    from turnledger.budgets.wording import STATUSES, owner_name

    if not rows.rows:
        return "The ledger has no calls by then."
    statuses = [dict(zip(rows.columns, row, strict=True)) for row in rows.rows]
    total = statuses[0]
    amounts = {heading: name for heading, name in AMOUNTS.items() if not (total["is_whole"] and "forecast" in name)}
    lines = []
    for row in statuses:
        if row["budget"] is None:
            row |= {"actual": row["spend"]} | {
                name: row[f"spend_{name}"] for name in row if name.startswith("forecast")
            }
        figures = [row[name] for name in amounts.values()]
        caveat = ", some unpriced" if row["unpriced_tokens"] and row["actual"] is not None else ""
        lines.append((row["scope"], owner_name(row), *figures, row["runs_out_on"], STATUSES[row["status"]] + caveat))
    days = f", days {total['from_day'].day} to {total['through_day'].day}" if total["through_day"] else ""
    notes = [] if total["is_whole"] else ["The forecast and its 80% range are modelled, and need a week of data."]
    notes += [
        f"{owner_name(row)}: another {money(row['unbudgeted'], currency)} is under no budget, and not in its row."
        for row in statuses
        if row["unbudgeted"]
    ]
    if total["unpriced_tokens"]:
        notes.append(f"Spend leaves out {counted(total['unpriced_tokens'], 'unpriced token')}.")
    notes += _billed_notes(total, currency)
    if total["budget"] is None:
        notes.append("To set budgets, add rows of month,workload,amount (or team) to budgets.csv.")
    body = table(Rows(["scope", "name", *amounts, "runs_out_on", "status"], lines), places=currency_places(currency))
    return "\n".join([f"{total['month']:%Y-%m}{days}, in {currency}.", "", body, "", *notes]).rstrip()
