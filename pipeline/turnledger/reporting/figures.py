"""Everything a page shows, read from sql/reports. Each query returns a bounded number of rows per page."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Any

from turnledger.errors import AuditError
from turnledger.formatting import exact
from turnledger.ledger import Connection, fetch_dicts, read_info
from turnledger.reporting.palette import Palette
from turnledger.resources import SQL_DIR, read_sql
from turnledger.settings import Settings

Row = dict[str, Any]
BILL_CAUSES = ("rate", "unlogged_usage", "unbilled_usage", "timing", "rounding", "non_token", "unexplained")


@dataclass
class Figures:
    """One page's figures. Equal figures give equal bytes, which is how a run knows what not to render."""

    currency: str
    timezone: str
    is_synthetic: bool
    rows: dict[str, list[Row]]
    """By the name of the query's file."""
    colours: dict[str, int] = field(default_factory=dict)
    """Workloads that have a colour of their own, in series order."""
    signed_page: bytes | None = field(default=None, repr=False)
    """The review of a closed month, as it was rendered then."""

    def first(self, query: str) -> Row:
        return next(iter(self.rows.get(query, [])), {})


def read_ledger_figures(connection: Connection, settings: Settings) -> Figures:
    """What belongs to no month, and so to every page."""
    names = ("rejects", "unread_files", "dropped_fields")
    rows = {name: fetch_dicts(connection, read_sql(f"reports/{name}")) for name in names}
    return Figures(settings.currency, settings.timezone, bool(read_info(connection).get("synthetic")), rows)


def read_months(connection: Connection, ledger: Figures, palette: Palette) -> dict[str, Figures]:
    """By YYYY-MM, oldest first. Each query in sql/reports/review covers all months in one pass."""
    _store(connection, "ranked_workloads")
    results = _run_folder(connection, "review")
    months: dict[date, dict[str, list[Row]]] = {
        totals["month_end"]: {name: [] for name in results} for totals in results["totals"]
    }
    for name, rows in results.items():
        for row in rows:
            if row["month_end"] in months:
                months[row["month_end"]][name].append(row)
    figures = {f"{end:%Y-%m}": _page_figures(ledger, rows, palette) for end, rows in months.items()}
    for month, page in figures.items():
        _check_parts_add_up(month, page)
    return figures


def read_night(connection: Connection, ledger: Figures, palette: Palette) -> Figures:
    _store(connection, "recent_spend")
    _store(connection, "recent_workloads")
    return _page_figures(ledger, _run_folder(connection, "nightly"), palette)


def _store(connection: Connection, name: str) -> None:
    connection.execute(f"create or replace temp table {name} as {read_sql(f'reports/{name}')}")


def _run_folder(connection: Connection, folder: str) -> dict[str, list[Row]]:
    names = sorted(path.stem for path in (SQL_DIR / "reports" / folder).glob("*.sql"))
    return {name: fetch_dicts(connection, read_sql(f"reports/{folder}/{name}")) for name in names}


def _page_figures(ledger: Figures, rows: dict[str, list[Row]], palette: Palette) -> Figures:
    colours = palette.assign([row["workload"] for row in rows["workloads"] if row["series"]])
    return Figures(ledger.currency, ledger.timezone, ledger.is_synthetic, ledger.rows | rows, colours)


def _check_parts_add_up(month: str, figures: Figures) -> None:
    gap = (figures.first("totals")["cost"] or Decimal()) - sum(part["cost"] for part in figures.rows["money_parts"])
    if tie := figures.first("tie_out"):
        gap = gap or tie["billed_cost"] - tie["ledger_cost"] - sum(tie[cause] for cause in BILL_CAUSES)
    if gap:
        raise AuditError(
            f"The parts of {month}'s spend miss its total by {exact(gap)} {figures.currency}, so no page was "
            "published. This is a fault in turnledger, not in your data: please report it."
        )
