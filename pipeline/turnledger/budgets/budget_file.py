"""budgets.csv, as a spreadsheet saves it or a person types it. Every problem is reported."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from turnledger.ledger import Connection
from turnledger.loading.formats.base import Columns, squashed
from turnledger.settings import Settings
from turnledger.sheets import CURRENCY_SIGN, Problems, Sheet, is_foreign, read_sheet, refuse

NAMES = ("month", "workload", "team", "amount", "currency")
USUAL_HEADER = "month,workload,amount"
SYNONYMS = {"period": "month", "date": "month", "budget": "amount", "budgetamount": "amount", "monthlybudget": "amount"}
# The ending of "Amount (EUR)" or "budget_usd".
UNIT = re.compile(r"(?i)[\s_(\[]*(?:in\s)?(" + CURRENCY_SIGN.pattern.replace(r"\b", "") + r")[)\]]?$")
SCALE = re.compile(r"(?i)\b(?:thousands|millions|[kt](?:usd|eur|gbp))\b|(?<![\d,.])['’]?000s?\b|[$€£]\s?k\b|\bk[$€£]")
# A budget for one of these would be taken for the whole workload's.
NARROWER = ("model", "provider", "region")
EVERYTHING = "*"


def _column(cell: str) -> str:
    name = UNIT.sub("", cell)
    return SYNONYMS.get(squashed(name), name)


COLUMNS = Columns(NAMES, lambda names: "month" in names and "amount" in names, "month", _column)


def read_budgets(path: Path, settings: Settings, connection: Connection) -> list[dict[str, Any]]:
    """Rows for the lookup `budgets`."""
    sheet = read_sheet(
        path, COLUMNS, f"{USUAL_HEADER} (one row per month)", "budgets/budget_cells", settings, connection
    )
    header_line, header = _header(sheet)
    problems: Problems = [(header_line, problem) for problem in _column_problems(sheet.other_names, header)]
    stated = []
    for line, text in enumerate(sheet.lines, start=1):
        if line == header_line:
            signs = [unit[1] for cell in header if (unit := UNIT.search(cell))]
        elif line < header_line or text.lstrip('" ').startswith("#"):
            signs = CURRENCY_SIGN.findall(text)
            if scale := SCALE.search(text):
                problems.append((line, f"the remark says {scale[0]!r}, but amounts are whole. Write them out in full."))
        else:
            continue
        if signs and all(is_foreign(sign, settings.currency) for sign in signs):
            problems.append((line, _other_currency(signs[0], settings)))
        stated += signs
    has_names = bool({"workload", "team"} & {squashed(cell) for cell in header})
    seen: dict[tuple[Any, ...], int] = {}
    for row in sheet.rows:
        wrong = list(_row_problems(row, settings, has_names=has_names))
        for name in ("workload", "team"):
            row[name] = None if row[name] == EVERYTHING else row[name]
        key = (row["month"], *(row[name] and squashed(row[name]) for name in ("workload", "team")))
        if not wrong and seen.setdefault(key, row["line"]) != row["line"]:
            name = row["workload"] or row["team"] or "the total"
            wrong.append(f"{name} has a budget for {row['month']:%Y-%m} on line {seen[key]} too. Keep one row.")
        problems += [(row["line"], problem) for problem in wrong]
    unlabelled = [row for row in sheet.rows if not (stated or row["currency"] or row["amount_currency"])]
    if unlabelled and settings.currency != settings.rates_currency:
        either = f"the amounts could be in {settings.currency} or {settings.rates_currency}. Budgets are in the first:"
        problems.append((header_line, f'{either} say so with the header "amount ({settings.currency})".'))
    refuse(path, problems)
    return [row | {"amount": f"{row['amount']:f}"} for row in sheet.rows]


def _header(sheet: Sheet) -> tuple[int, list[str]]:
    for line, text in enumerate(sheet.lines, start=1):
        cells = [cell.strip('" \ufeff\xa0') for cell in re.split(r"[,;\t|]", text)]
        if COLUMNS.is_header([squashed(_column(cell)) for cell in cells]):
            return line, cells
    return 1, list(NAMES)


def _column_problems(other_names: list[str], header: list[str]) -> Iterator[str]:
    """Other columns are remarks, unless one may say whose budget a row is."""
    missing = [name for name in ("workload", "team") if name not in map(squashed, header)]
    for name in other_names:
        if squashed(name) in NARROWER:
            yield f"the column {name!r} is not known: a budget is for a workload or a team. Add the rows up by those."
        elif near := get_close_matches(name.lower(), missing, n=1, cutoff=0.75):
            yield f"the column {name!r} is not known. Did you mean {near[0]}?"
        elif len(missing) == 2 and not re.search("(?i)note|comment|remark", name):
            yield f"the column {name!r} is not known. Name it workload or team, or put 'note' in its name."


def _row_problems(row: dict[str, Any], settings: Settings, *, has_names: bool) -> Iterator[str]:
    if row["problem"]:
        yield f"the row {row['problem']}."
        return
    yield from row["cell_problems"]
    if has_names and row["workload"] is None and row["team"] is None:
        yield f"the row names no workload or team. Fill one in, or write {EVERYTHING} for a budget for all spend."
    signs = [sign for sign in (row["currency"], row["amount_currency"]) if sign]
    if foreign := [sign for sign in signs if is_foreign(sign, settings.currency)]:
        yield _other_currency(foreign[0], settings)


def _other_currency(sign: str, settings: Settings) -> str:
    return f"{sign!r} is not {settings.currency}, the currency of the reports. Convert the budgets to it."
