"""What `doctor` says of budgets.csv and exchange_rates.csv."""

from collections.abc import Iterator
from pathlib import Path

from turnledger.budgets.budget_file import read_budgets
from turnledger.budgets.exchange_file import read_exchange_rates
from turnledger.budgets.status import unknown_names
from turnledger.formatting import counted
from turnledger.inputs import BUDGETS_FILE
from turnledger.ledger import Connection, scratch_ledger
from turnledger.results import Check
from turnledger.settings import Settings


def check_file(path: Path, settings: Settings) -> Iterator[Check]:
    is_budgets = path.name == BUDGETS_FILE
    rows = []
    if path.exists():
        with scratch_ledger() as scratch:
            rows = (read_budgets if is_budgets else read_exchange_rates)(path, settings, scratch)
    valid = f"{path.name} is valid, with {counted(len(rows), 'row')}"
    if is_budgets:
        yield Check("budgets", "ok", f"{valid}." if path.exists() else f"No {path.name}: spend has no budget.")
    elif settings.rates_currency not in {settings.currency, *(row["currency"] for row in rows)}:
        pair = f"{settings.rates_currency},{settings.currency}"
        fix = f"Under the header date,from,to,rate add rows such as: 2026-08,{pair},RATE"
        yield Check("exchange rates", "problem", f"{path.name} has no rate for {pair.replace(',', ' to ')}.", fix)
    elif rows:
        yield Check("exchange rates", "ok", f"{valid} in use, through {max(row['last_day'] for row in rows)}.")


def check_names(connection: Connection) -> Iterator[Check]:
    for finding in unknown_names(connection):
        yield Check("budgets", "warning", finding, "Correct the name, unless its calls are still to come.")
