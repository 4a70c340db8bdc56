"""Results as a table, JSON or CSV. Standard output gets the data alone."""

import csv
import dataclasses
import json
import math
import sys
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import Any

import click

from turnledger.formatting import as_cell_text, exact, rounded
from turnledger.results import Rows

TABLE_PLACES = 4


def print_rows(rows: Rows, style: str, as_table: Callable[[Rows], str]) -> None:
    if style == "json":
        click.echo(_to_json([dict(zip(rows.columns, map(_finite, row), strict=True)) for row in rows.rows]))
    elif style == "csv":
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerows([_csv_cell(value) for value in row] for row in [rows.columns, *rows.rows])
    else:
        click.echo(as_table(rows))


def print_result(result: Any, summary: list[str], warnings: list[str], style: str) -> None:
    for warning in warnings:
        click.echo(f"warning: {warning}", err=True)
    click.echo("\n".join(summary), err=style != "table")
    if style != "table":
        flat = _flatten(dataclasses.asdict(result))
        print_rows(Rows(list(flat), [tuple(flat.values())]), style, table)


def _flatten(fields: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in fields.items():
        flat |= _flatten(value) if name in ("load", "totals") else {name: value}
    return flat


def _finite(value: Any) -> Any:
    return None if isinstance(value, float) and not math.isfinite(value) else value


def _plain(value: Any) -> str:
    if isinstance(value, Decimal):
        return exact(value)
    return value.isoformat() if isinstance(value, date) else str(value)


def _to_json(value: Any) -> str:
    return json.dumps(value, default=_plain, ensure_ascii=False)


def _csv_cell(value: Any) -> str:
    if isinstance(value, str):
        return as_cell_text(value)
    if isinstance(value, list | dict | bool):
        return _to_json(value)
    return "" if value is None else _plain(value)


def _table_cell(column: str, value: Any, places: int) -> str:
    if isinstance(value, Decimal):
        return rounded(value, places)
    if isinstance(value, float):
        return f"{value:,.{TABLE_PLACES}f}"
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if type(value) is int and column != "year":
        return f"{value:,}"
    text = "-" if value is None else _to_json(value) if isinstance(value, list | dict | bool) else _plain(value)
    return text if text.isprintable() else "".join(c if c.isprintable() else " " for c in text)


def table(rows: Rows, places: int = TABLE_PLACES) -> str:
    """Numbers to the right. A dash is a value that is unknown or does not apply."""
    cells = [
        [_table_cell(column, value, places) for column, value in zip(rows.columns, row, strict=True)]
        for row in rows.rows
    ]
    widths = [max(map(len, column)) for column in zip(rows.columns, *cells, strict=True)]
    is_number = [any(type(row[at]) in (int, float, Decimal) for row in rows.rows) for at in range(len(widths))]
    lines = [
        "  ".join(
            text.rjust(width) if right else text.ljust(width)
            for text, width, right in zip(line, widths, is_number, strict=True)
        ).rstrip()
        for line in [rows.columns, ["-" * width for width in widths], *cells]
    ]
    return "\n".join(lines if cells else [*lines, "(no rows)"])
