"""Reads how the budgets stand."""

from difflib import get_close_matches
from typing import Any

from turnledger import queries
from turnledger.budgets.billed import bill_excess
from turnledger.errors import TurnledgerError, UsageError
from turnledger.inputs import BUDGETS_FILE
from turnledger.ledger import Connection, fetch_dicts
from turnledger.resources import read_sql


def read_status(connection: Connection, month: str | None, output: queries.Output) -> Any:
    """One month's rows of budget_status, by default the month of `as_of`, with the total's spend as billed."""
    [(present, has_any)] = connection.execute(read_sql("budgets/month"), [month]).fetchall()
    if month and not has_any:
        raise TurnledgerError(f"The ledger has no calls and {BUDGETS_FILE} no row for {month}.")
    month = month or present
    # A bill does not say what it stood at on an earlier day.
    tie_sql = f"from ({read_sql('reports/review/tie_out')}) where strftime(month_end, '%Y-%m') = ?"
    ties = fetch_dicts(connection, f"{tie_sql} and getvariable('as_of') is null", [month])
    sql = (
        "select *, case when scope = 'total' then spend + ?::decimal(38, 18) end as billed_spend "
        "from budget_status where strftime(month, '%Y-%m') = ? "
        "order by scope <> 'total', scope, budget is null, spend desc, name"
    )
    return queries.fetch(connection, sql, [bill_excess(ties[0]) if ties else None, month], output)


def require_no_later_data(connection: Connection, month: str) -> None:
    """A review counts all its month's calls. With its budgets at an earlier day, it would show two spends."""
    [(as_of_day, last_day)] = connection.execute(
        "select as_of_day, (select max(last_day) from spend_spans where strftime(month, '%Y-%m') = ?) from clock",
        [month],
    ).fetchall()
    if last_day and as_of_day < last_day:
        raise UsageError(
            f"The review of {month} counts its calls through {last_day}, so it cannot be as of {as_of_day}. "
            f"For that day's spend and forecast: turnledger budget --as-of {as_of_day}"
        )


def unknown_names(connection: Connection) -> list[str]:
    """A sentence for each name in budgets.csv that the ledger has no calls under."""
    return [
        f"{BUDGETS_FILE}:{line}: the ledger has no calls of the {scope} {name!r}."
        + "".join(f" Did you mean {near}?" for near in get_close_matches(name, known or [], n=1))
        for line, scope, name, known in connection.execute(read_sql("budgets/unknown_names")).fetchall()
    ]
