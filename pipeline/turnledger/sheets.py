"""What the tables that people keep beside the ledger share: reading their cells, their currency, their errors."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, fetch_dicts, set_variable
from turnledger.loading import tables
from turnledger.loading.batches import Feed
from turnledger.loading.formats.base import Columns
from turnledger.loading.streams import RawFile, UnreadableError
from turnledger.resources import read_sql
from turnledger.settings import Settings

SYMBOLS = {"$": ("USD", "CAD", "AUD", "NZD", "SGD"), "US$": ("USD",), "€": ("EUR",), "£": ("GBP",), "¥": ("JPY", "CNY")}
CURRENCY_SIGN = re.compile(r"\b(?:USD|EUR|GBP|JPY|CHF|CAD|AUD|CNY|INR|SEK|NOK|DKK|PLN|BRL|SGD|NZD)\b|[$€£¥]")
MAX_BYTES = 50 << 20
MAX_PROBLEMS_SHOWN = 20

Problems = list[tuple[int, str]]


@dataclass
class Sheet:
    rows: list[dict[str, Any]]
    other_names: list[str]
    """The columns of the header that are not known."""
    lines: list[str]
    """The start of the file, for its titles, comments and header."""


def read_sheet(
    path: Path, columns: Columns, usual_header: str, query: str, settings: Settings, connection: Connection
) -> Sheet:
    """The rows that the SQL file `query` makes of the file's cells, which it sees as `sheet_cells`."""
    file = RawFile(path, path.stat().st_size)
    if file.size > MAX_BYTES:
        raise TurnledgerError(f"{path.name} is over the limit of {MAX_BYTES >> 20} MB. Keep only the table in it.")
    try:
        table = tables.find_table(file, columns)
        if table is None and re.search(r"(?m)^\s*[^#\s]", file.text_head()):
            raise UnreadableError(f"has no header row, or one that lacks a column. Start it with: {usual_header}")
        batches = list(table.batches(settings.day_first)) if table else []
    except UnreadableError as error:
        raise TurnledgerError(f"{path.name}: {error}. Nothing was changed.") from None
    connection.execute(read_sql("loading/macros") + read_sql("loading/bill_macros"))
    set_variable(connection, "timezone", settings.timezone)
    connection.register("sheet_cells", Feed(tables.schema_of(columns), batches, slice_rows=MAX_BYTES))
    try:
        rows = fetch_dicts(connection, read_sql(query))
    finally:
        connection.unregister("sheet_cells")
    return Sheet(rows, table.other_names if table else [], file.text_head().splitlines())


def is_foreign(sign: str | None, currency: str) -> bool:
    return sign is not None and currency not in SYMBOLS.get(sign, (sign.upper(),))


def refuse(path: Path, problems: Iterable[tuple[int, str]]) -> None:
    """Raises one error for all the problems, if there are any."""
    texts = [f"{path.name}:{line}: {problem}" for line, problem in sorted(problems)]
    if texts:
        more = [f"... and {len(texts) - MAX_PROBLEMS_SHOWN:,} more"] if len(texts) > MAX_PROBLEMS_SHOWN else []
        raise TurnledgerError("\n".join([*texts[:MAX_PROBLEMS_SHOWN], *more, "Nothing was changed."]))
