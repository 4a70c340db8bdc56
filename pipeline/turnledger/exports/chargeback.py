"""Who pays what: each month's spend and shared costs by team and workload, in whole cents or yen."""

import json

from turnledger.errors import TurnledgerError
from turnledger.exports.writers import Table
from turnledger.formatting import currency_places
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
    prepare_chargeback(connection, settings)
    return connection.table("chargeback")


def choose_month(connection: Connection, month: str | None) -> None:
    set_variable(connection, "export_month", month)
    connection.execute(read_sql("exports/macros"))


def prepare_chargeback(connection: Connection, settings: Settings) -> None:
    """Makes the temporary table `chargeback`, for the month chosen."""
    chargeback = settings.chargeback
    _require_one_currency(settings)
    stated = [
        cost.model_dump(exclude={"currency"}) | {"spread_by": cost.spread_by or chargeback.spread_by}
        for cost in chargeback.shared
    ]
    set_variable(connection, "stated_costs", json.dumps(stated, default=lambda amount: f"{amount:f}"))
    set_variable(connection, "units_per_one", 10 ** currency_places(settings.currency))
    set_variable(connection, "bill_key", chargeback.spread_by)
    set_variable(connection, "spread_bills", chargeback.spread_bills)
    for step in ("owner_months", "shared_costs", "spread_keys"):
        connection.execute(f"create or replace temp table {step} as {read_sql(f'exports/{step}')}")
    if problems := fetch_dicts(connection, read_sql("exports/chargeback_problems")):
        lines = [PROBLEMS[row["problem"]].format(file=SETTINGS_FILE, **row) for row in problems]
        raise TurnledgerError("\n".join([*lines, "Nothing was written."]))
    connection.execute(f"create or replace temp table chargeback as {read_sql('exports/chargeback')}")


def _require_one_currency(settings: Settings) -> None:
    for cost in settings.chargeback.shared:
        if (currency := cost.currency or settings.rates_currency) != settings.currency:
            raise TurnledgerError(
                f"{SETTINGS_FILE}: the shared cost {cost.name!r} of {cost.month} is taken to be in {currency}, but the "
                f'chargeback is in {settings.currency}. State it in that, with currency = "{settings.currency}". '
                "Nothing was written."
            )
