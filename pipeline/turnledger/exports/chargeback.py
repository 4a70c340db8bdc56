"""Who pays what: each month's spend and shared costs by team and workload, in whole cents."""

import json

from turnledger.errors import TurnledgerError
from turnledger.exports.writers import Table, fetch_table
from turnledger.ledger import Connection, fetch_dicts, set_variable
from turnledger.resources import read_sql
from turnledger.settings import SETTINGS_FILE, Settings

PROBLEMS = {
    "other_currency": "{month} was closed in {name}, which is no longer the project's currency. "
    "Export the other months with --month, or reopen it.",
    "no_calls": "{name!r} cannot be spread over {month}, which has no calls. "
    "Correct its month in {file}, or export another with --month.",
    "unpriced": "{name!r} cannot be spread by cost over {month}, because some of that month's usage has no price. "
    'Add the rates to rates.csv (and reopen the month if it is closed), or set spread_by = "tokens" in {file}.',
    "empty_key": "{name!r} cannot be spread by {spread_by} over {month}, because that key sums to nothing. "
    "Choose another spread_by for it, or under [chargeback], in {file}.",
}


def chargeback_table(connection: Connection, settings: Settings) -> Table:
    chargeback = settings.chargeback
    stated = [cost.model_dump() | {"spread_by": cost.spread_by or chargeback.spread_by} for cost in chargeback.shared]
    set_variable(connection, "stated_costs", json.dumps(stated, default=lambda amount: f"{amount:f}"))
    set_variable(connection, "bill_key", chargeback.spread_by)
    set_variable(connection, "spread_bills", chargeback.spread_bills)
    for step in ("owner_months", "shared_costs", "spread_keys"):
        connection.execute(f"create temp table {step} as {read_sql(f'exports/{step}')}")
    if problems := fetch_dicts(connection, read_sql("exports/chargeback_problems")):
        lines = [PROBLEMS[row["problem"]].format(file=SETTINGS_FILE, **row) for row in problems]
        raise TurnledgerError("\n".join([*lines, "Nothing was written."]))
    return fetch_table(connection, read_sql("exports/chargeback"))
