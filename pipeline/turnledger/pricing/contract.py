"""rates.csv, as a spreadsheet saves it or a person types it, to exact dated rates. Every problem is reported."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from typing import Any

from turnledger.ledger import Connection, write_info
from turnledger.loading import tables
from turnledger.loading.formats.base import Columns
from turnledger.pricing.price_list import list_provider
from turnledger.pricing.rate_columns import (
    COLUMNS,
    FEES,
    RATE_COLUMNS,
    REMARK,
    UNIT,
    USUAL_HEADER,
    split_header,
    without_unit,
)
from turnledger.settings import Settings
from turnledger.sheets import CURRENCY_SIGN, is_foreign, read_sheet, refuse

AMOUNT = re.compile(
    r"(?P<before>[A-Z]{3}|US\$|[$€£¥])?\s*(?P<digits>[\d.,]+(?:[eE][-+]?\d\d?)?)\s*(?P<after>[A-Z]{3}|[$€£¥])?"
)
OTHER_UNIT = re.compile(r"(?i)(?:per|/)\s*(?:(?:1\s*k|k|1[,. ]?000|thousand)\b(?![,. ]?000)(?:\s*tokens)?|token\b)")
ALWAYS, FOREVER = datetime(1970, 1, 1, tzinfo=UTC), datetime(9000, 1, 1, tzinfo=UTC)


@dataclass
class Row:
    line: int
    key: dict[str, Any]
    valid_from: datetime
    valid_until: datetime | None
    rates: dict[str, Decimal | None]


def read_contract(path: Path, settings: Settings, connection: Connection) -> Iterator[dict[str, Any]]:
    """Rows for contract_rates."""
    problems: list[tuple[int, str]] = []
    cells = _read_cells(path, settings, connection, problems)
    numbers = " ".join(row[name] or "" for row in cells for name in RATE_COLUMNS)
    marks = {mark for mark in ".," if re.search(rf"\d[{mark}](\d{{1,2}}|\d{{4,}})\b|\b0[{mark}]\d", numbers)}
    rows = [row for row_cells in cells if (row := _parse_row(row_cells, marks, settings, problems))]
    rows = _close_ranges(rows, settings, problems)
    refuse(path, problems)
    for row in rows:
        dates = {"line": row.line, "valid_from": row.valid_from, "valid_until": row.valid_until or FOREVER}
        for token_class, rate in row.rates.items():
            yield row.key | dates | {"token_class": token_class, "per_million": None if rate is None else f"{rate:f}"}


def _read_cells(
    path: Path, settings: Settings, connection: Connection, problems: list[tuple[int, str]]
) -> list[dict[str, Any]]:
    wanted = Columns(COLUMNS, lambda names: "model" in names, "valid_from", without_unit)
    sheet = read_sheet(path, wanted, USUAL_HEADER, "loading/contract_cells", settings, connection)
    lines = sheet.lines[: tables.HEADER_SEARCH_ROWS]
    line = next((number for number, text in enumerate(lines, start=1) if split_header(text)), 0)
    write_info(connection, rates_header=lines[line - 1] if line else "")  # Advice follows the file's own layout.
    problems += _other_units(sheet.lines, line, settings)
    problems += [(line or 1, _unknown_column(name)) for name in sheet.other_names if not REMARK.search(name)]
    return sheet.rows


def _other_units(lines: list[str], header_line: int, settings: Settings) -> Iterator[tuple[int, str]]:
    """Titles, comments or the header saying that the rates are not what they would be read as."""
    for line, text in enumerate(lines, start=1):
        if line == header_line and (header := split_header(text)):
            for cell in next(csv.reader([text], delimiter=header[0], skipinitialspace=True)):
                if (unit := UNIT.search(cell.strip())) and _is_foreign(unit["currency"], settings):
                    yield line, _other_currency("the column", cell.strip(), settings)
        elif line < header_line or text.lstrip('" ').startswith("#"):
            if (unit := OTHER_UNIT.search(text)) and not re.search("(?i)search|request|call|fee", text):
                yield (
                    line,
                    f"the remark says {unit[0]!r}, but rates are per million tokens. Convert them, or correct it.",
                )
            signs = CURRENCY_SIGN.findall(text)
            if signs and all(_is_foreign(sign, settings) for sign in signs):
                yield line, _other_currency("the remark's", signs[0], settings)


def _is_foreign(sign: str | None, settings: Settings) -> bool:
    return is_foreign(sign, settings.rates_currency)


def _unknown_column(name: str) -> str:
    near = get_close_matches(name.lower(), COLUMNS, n=1, cutoff=0.5)
    return (
        f"the column {name!r} is not known, and rates are per million tokens. "
        + (f"Did you mean {near[0]}? " if near else f"The columns are {', '.join(COLUMNS)}. ")
        + "If it is a remark, put 'note' in its name."
    )


def _parse_row(
    cells: dict[str, Any], marks: set[str], settings: Settings, problems: list[tuple[int, str]]
) -> Row | None:
    if cells["problem"]:
        problems.append((cells["line"], f"the row {cells['problem']}."))
        return None
    wrong = [f"{problem}." for problem in cells["cell_problems"]]
    if _is_foreign(cells["currency"], settings):
        wrong.append(_other_currency("currency", cells["currency"], settings))
    rates: dict[str, Decimal | None] = {}
    for name in RATE_COLUMNS:
        try:
            rate = _parse_amount(name, cells[name], marks, settings)
            rates[FEES.get(name, name)] = rate * 1000 if rate and name in FEES else rate
        except ValueError as error:
            wrong.append(str(error))
    # Under a header with a misspelt column every row may seem empty; that is one problem, reported already.
    if not wrong and all(rate is None for rate in rates.values()):
        if any(problem.startswith("the column") for _, problem in problems):
            return None
        wrong.append("the row has no rate. Fill in at least one, or delete the row.")
    problems += [(cells["line"], problem) for problem in wrong]
    if wrong:
        return None
    if rates["reasoning"] is None:
        rates["reasoning"] = rates["output"]
    key = {name: cells[name] for name in ("model", "provider", "service_tier", "region", "above_tokens")}
    key["provider"] = key["provider"] and (list_provider(key["provider"]) or key["provider"])
    return Row(cells["line"], key, cells["from_at"] or ALWAYS, cells["until_at"], rates)


def _other_currency(name: str, text: str, settings: Settings) -> str:
    return f"{name} {text!r} is not in {settings.rates_currency}. Convert it, or set currency in turnledger.toml."


def _parse_amount(name: str, text: str | None, marks: set[str], settings: Settings) -> Decimal | None:
    """`marks` holds the decimal marks that the file's unambiguous numbers use."""
    if text is None or text.lower() in ("n/a", "na"):
        return None
    found = AMOUNT.fullmatch(text)
    if not found or not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?", found["digits"]):
        raise ValueError(f"{name} {text!r} is not a rate. Write a number such as 3.75, 0 if free, or leave it blank.")
    if _is_foreign(found["before"], settings) or _is_foreign(found["after"], settings):
        raise ValueError(_other_currency(name, text, settings))
    grouped = re.fullmatch(r"[1-9]\d{0,2}([.,])\d{3}", found["digits"])
    if grouped and marks != {grouped[1]} and (grouped[1] == "," or "," in marks):
        raise ValueError(f"{name} {text!r} could be thousands or a decimal. Drop the mark, or add a fourth decimal 0.")
    rate = Decimal(found["digits"].replace(",", "."))
    if rate >= 10**8:
        raise ValueError(f"{name} {text!r} is too large for a rate. Check its unit.")
    # A spreadsheet's formula leaves float noise such as 0.30000000000000004.
    return round(rate, 12)


def _close_ranges(rows: list[Row], settings: Settings, problems: list[tuple[int, str]]) -> list[Row]:
    """A row holds until the next one for its key. Returns the rows without exact repeats."""

    def day(moment: datetime) -> str:
        local = moment.astimezone(settings.zone).replace(tzinfo=None)
        return "the start" if moment == ALWAYS else str(local).removesuffix(" 00:00:00")

    by_key: dict[tuple[Any, ...], dict[tuple[Any, ...], Row]] = defaultdict(dict)
    for row in rows:
        if row.valid_until and row.valid_until <= row.valid_from:
            problems.append((row.line, "valid_until is not after valid_from. It is the first day without this rate."))
        by_key[tuple(row.key.values())].setdefault((row.valid_from, row.valid_until, *row.rates.values()), row)
    for distinct in by_key.values():
        for earlier, later in pairwise(sorted(distinct.values(), key=lambda row: (row.valid_from, row.line))):
            start, until = day(later.valid_from), earlier.valid_until or later.valid_from
            both = f"this row and line {earlier.line}, both for {later.key['model']},"
            gap = later.valid_from - until
            if earlier.valid_from == later.valid_from:
                problems.append((later.line, f"{both} hold from {start}. Delete one, or give it a later valid_from."))
            elif timedelta(hours=25) >= gap != timedelta(0):
                cause = f"overlap from {start}" if gap < timedelta(0) else f"leave {day(until)} without a rate"
                fix = f"valid_until is the first day without a rate: set it to {start} on line {earlier.line}"
                problems.append((later.line, f"{both} {cause}. {fix}, or leave it blank."))
            earlier.valid_until = until
    return [row for distinct in by_key.values() for row in distinct.values()]
