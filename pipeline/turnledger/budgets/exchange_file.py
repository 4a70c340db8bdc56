"""exchange_rates.csv, as a spreadsheet saves it or a person types it, to the days that each rate holds."""

from calendar import monthrange
from collections import defaultdict
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any

from turnledger.ledger import Connection
from turnledger.loading.formats.base import Columns, squashed
from turnledger.settings import Settings
from turnledger.sheets import Problems, read_sheet, refuse

Row = dict[str, Any]

USUAL_HEADER = "date,from,to,rate"
SYNONYMS = {
    "day": "date", "month": "date", "validfrom": "date", "from": "from_currency", "base": "from_currency",
    "to": "to_currency", "quote": "to_currency", "exchangerate": "rate",
}  # fmt: skip
NEEDED = ("date", "from_currency", "to_currency", "rate")
COLUMNS = Columns(
    (*NEEDED, "valid_until"),
    lambda names: all(squashed(name) in names for name in NEEDED),
    "date",
    lambda cell: SYNONYMS.get(squashed(cell), cell),
)
DAY = timedelta(days=1)
# Long enough for a weekly rate, or a daily one over Easter. Past it, a rate that was not updated is missing.
HOLDS_FOR = timedelta(days=7)
LARGEST_MOVE = 5


def read_exchange_rates(path: Path, settings: Settings, connection: Connection) -> list[Row]:
    """Rows for the lookup `exchange_rates`: what one unit of each other currency is in the reporting one."""
    header = f"{USUAL_HEADER} (2026-08-12,USD,EUR,0.92 says that 1 USD is 0.92 EUR)"
    sheet = read_sheet(path, COLUMNS, header, "budgets/exchange_cells", settings, connection)
    problems: Problems = []
    quotes: dict[str, dict[date, Row]] = defaultdict(dict)
    for row in sheet.rows:
        wrong = [f"the row {row['problem']}."] if row["problem"] else row["cell_problems"]
        problems += [(row["line"], problem) for problem in wrong]
        others = {row["from_currency"], row["to_currency"]} - {settings.currency}
        if wrong or len(others) != 1 or row["from_currency"] == row["to_currency"]:
            continue
        [currency] = others
        row["rate"] = round(row["rate"] if currency == row["from_currency"] else 1 / row["rate"], 12)
        first = quotes[currency].setdefault(row["first_day"], row)
        if (first["rate"], first["valid_until"]) != (row["rate"], row["valid_until"]):
            clash = f"{currency} has another rate for {row['first_day']} on line {first['line']}. Keep one row."
            problems.append((row["line"], clash))
    rates = [
        rate
        for currency, by_day in quotes.items()
        for rate in _periods(currency, [by_day[day] for day in sorted(by_day)], problems)
    ]
    refuse(path, problems)
    return rates


def _periods(currency: str, rows: list[Row], problems: Problems) -> Iterator[Row]:
    for earlier, later in pairwise(rows):
        if max(earlier["rate"], later["rate"]) > LARGEST_MOVE * min(earlier["rate"], later["rate"]):
            move = f"the rate of {currency} is over {LARGEST_MOVE} times that on line {earlier['line']}, or under"
            problems.append((later["line"], f"{move} a fifth of it. Check the decimal mark, and from and to."))
    # A spreadsheet turns 2026-08 into 2026-08-01.
    is_monthly = all(row["first_day"].day == 1 for row in rows)
    for row, next_day in zip(rows, [*(row["first_day"] for row in rows[1:]), date.max], strict=True):
        day = row["first_day"]
        span = DAY * monthrange(day.year, day.month)[1] if is_monthly or row["is_month"] else HOLDS_FOR
        last_day = min(row["valid_until"] or day + span, next_day) - DAY
        yield {
            "currency": currency,
            "first_day": day,
            "last_day": last_day,
            "rate": f"{row['rate']:f}",
            "line": row["line"],
        }
