"""Usage in the columns of FOCUS 1.2, the FinOps Foundation's format for cost data."""

from datetime import datetime
from decimal import Decimal
from functools import lru_cache
from pathlib import Path

from turnledger.errors import TurnledgerError
from turnledger.exports.writers import csv_cell, write_csv, write_table
from turnledger.ledger import Connection
from turnledger.models import models
from turnledger.resources import read_sql


def export_focus(connection: Connection, path: Path) -> list[Path]:
    """FOCUS has no way to say that a cost is unknown, so unpriced usage goes in a second file."""
    connection.execute(read_sql("exports/list_price_inputs"))
    connection.execute(f"create temp table rate_offers as {models()['rate_offers'].sql}")
    connection.execute(f"create temp table focus_rows as {read_sql('exports/focus_rows')}")
    if faults := connection.execute(read_sql("exports/focus_faults")).fetchall():
        raise TurnledgerError(
            f"The FOCUS rows failed their check: {'; '.join(fault for (fault,) in faults)}. Nothing was written. "
            "This is a fault in turnledger; please report it."
        )
    unpriced = connection.sql(read_sql("exports/focus_unpriced"))
    unpriced_path = path.with_name(f"{path.name}.unpriced.csv")
    # In this order, a run that is cut short never leaves an incomplete export without its second file.
    others = [write_csv(unpriced_path, unpriced)] if len(unpriced) else []
    connection.execute("set timezone = 'UTC'")
    write_table(path, "focus", connection.sql("select * from focus_rows order by all"), _cell)
    if not others:
        unpriced_path.unlink(missing_ok=True)
    return [path, *others]


@lru_cache(maxsize=10_000, typed=True)  # Most cells repeat one of a few names, days and prices.
def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%dT%H:%M:%SZ}"
    text = csv_cell(value)
    # Readers that infer types would take a column of whole amounts for integers.
    return f"{text}.0" if isinstance(value, Decimal) and "." not in str(text) else text
