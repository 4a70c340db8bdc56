"""Tables as CSV, Parquet or a workbook. Each file is whole or not there, and no name becomes a formula."""

import csv
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from datetime import date, datetime
from decimal import Decimal
from io import BytesIO
from itertools import chain, islice
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyRelation

from turnledger.errors import TurnledgerError
from turnledger.files import replacing
from turnledger.formatting import as_cell_text, exact

Table = DuckDBPyRelation
SHEET_ROWS = 1_048_575  # Excel's limit, less the header.
ROWS_MEASURED = 200  # For the width of a sheet's columns.


def csv_cell(value: object) -> object:
    if isinstance(value, Decimal):
        return exact(value)
    return as_cell_text(value) if isinstance(value, str) else value


def write_table(path: Path, name: str, table: Table, cell: Callable[[object], object] = csv_cell) -> Path:
    """In the format that the path ends in."""
    if path.suffix.lower() == ".xlsx":
        return write_workbook(path, {name: table})
    if path.suffix.lower() != ".parquet":
        return write_csv(path, table, cell)
    import pyarrow.parquet

    with _writing(path) as beside:
        pyarrow.parquet.write_table(table.to_arrow_table(), beside)
    return path


def write_csv(path: Path, table: Table, cell: Callable[[object], object] = csv_cell) -> Path:
    with _writing(path) as beside, beside.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(table.columns)
        writer.writerows(map(cell, row) for row in table.iter_rows())
    return path


def write_workbook(path: Path, sheets: Mapping[str, Table]) -> Path:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    row_counts = {name: len(table) for name, table in sheets.items()}
    for name, count in row_counts.items():
        if count > SHEET_ROWS:
            raise TurnledgerError(
                f"{path}: {name} has {count:,} rows, and a sheet holds {SHEET_ROWS:,}. Nothing was written. "
                "Export one month at a time with --month, or use: turnledger export parquet"
            )
    content = BytesIO()
    with _writing(path) as beside:
        try:
            with Workbook(content, {"constant_memory": True, "remove_timezone": True}) as book:
                for name, table in sheets.items():
                    _add_sheet(book, name, table, row_counts[name])
        except FileCreateError as error:
            raise error.args[0] from None
        beside.write_bytes(content.getvalue())
    return path


def _add_sheet(book: Any, name: str, table: Table, row_count: int) -> None:
    sheet = book.add_worksheet(name)
    bold = book.add_format({"bold": True, "bottom": 1})
    formats = {
        kind: book.add_format({"num_format": pattern})
        for kind, pattern in (
            (int, "#,##0"),
            (Decimal, "#,##0.00####"),
            (float, "0.0000"),
            (date, "yyyy-mm-dd"),
            (datetime, "yyyy-mm-dd hh:mm:ss"),
        )
    }
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, row_count, len(table.columns) - 1)
    rows = table.iter_rows()
    first_rows = list(islice(rows, ROWS_MEASURED))
    for column, title in enumerate(table.columns):
        widest = max(len(str(csv_cell(row[column]))) for row in [table.columns, *first_rows])
        sheet.set_column(column, column, min(widest + 4, 60))
        sheet.write_string(0, column, title, bold)
    for number, row in enumerate(chain(first_rows, rows), 1):
        for column, value in enumerate(row):
            if isinstance(value, str | list):
                _write_text(sheet, number, column, value if isinstance(value, str) else ", ".join(value))
            elif value is not None:
                sheet.write(number, column, value, formats.get(type(value)))


def _write_text(sheet: Any, row: int, column: int, text: str) -> None:
    if text.startswith("<r>") and text.endswith("</r>"):
        # XlsxWriter takes such a string for its own markup and copies it unescaped. In pieces, it is escaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:])
    else:
        sheet.write_string(row, column, text)


@contextmanager
def _writing(path: Path) -> Iterator[Path]:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as beside:
            yield beside
    except OSError as error:
        raise TurnledgerError(
            f"{path}: could not be written ({error.strerror or error}). No file is half-written. Check that no "
            "program has it open, that you may write to its folder and that the disk has room, then run again."
        ) from None
