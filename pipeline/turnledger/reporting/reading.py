"""Runs the queries in sql/reports. Each returns a bounded number of rows for a page."""

from collections.abc import Collection
from datetime import date
from decimal import Decimal
from functools import cache

from turnledger.errors import AuditError
from turnledger.formatting import exact
from turnledger.ledger import Connection, fetch_dicts, read_info, set_variable
from turnledger.refresh.months import reads_only_traced_rows
from turnledger.reporting.figures import Figures, Owner, Row
from turnledger.reporting.palette import Palette
from turnledger.reporting.wording import CAUSES
from turnledger.resources import SQL_DIR, read_sql
from turnledger.settings import Settings

# A query without this line is not run for an owner's page, so a new one cannot leak by oversight.
FILTERED = "\n-- owners: filtered\n"
INDEX_QUERIES = ("totals", "incidents", "budget_headline")


class Reader:
    """Reads the whole ledger's pages, or one owner's."""

    def __init__(self, connection: Connection, settings: Settings, owner: Owner | None = None) -> None:
        self._connection, self._settings, self._owner = connection, settings, owner
        self._is_synthetic = bool(read_info(connection).get("synthetic"))
        self._palette = Palette()
        self._colours: dict[date, dict[str, int]] | None = None
        self.ledger = self._figures(self._run("ledger"), {})
        """What belongs to no month, and so to every page."""

    def months(self, month: str | None = None, only: Collection[str] | None = None) -> dict[str, Figures]:
        """By YYYY-MM, oldest first: every month with calls, or the one named. Each query makes one pass for all."""
        colours = self._enter(month, month)
        results = self._run("review", only)
        pages = {}
        for end in (totals["month_end"] for totals in results["totals"]):
            pages[f"{end:%Y-%m}"] = self._figures(dict(self.ledger.rows), colours[end])
        _deal(results, pages)
        if only is None:
            _check_parts_add_up(pages)
        return pages

    def outlines(self) -> dict[str, Figures]:
        """Every month, without the queries that can only change with its calls or an earlier month's."""
        queries = _queries("review")
        return self.months(only=queries.keys() - reads_only_traced_rows(self._connection, queries) | {*INDEX_QUERIES})

    def complete(self, outlines: dict[str, Figures]) -> None:
        if outlines:
            first = min(outlines)
            self._enter(first, max(outlines))
            _deal(self._run("review", _queries("review").keys() - outlines[first].rows), outlines)
            _check_parts_add_up(outlines)

    def add_details(self, figures: Figures) -> None:
        """What only single calls can tell, for the few conversations and workloads that the page names."""
        month = f"{figures.first('totals')['month_end']:%Y-%m}"
        self._enter(month, month)
        if named := figures.rows["conversations"]:
            figures.details["turns"] = self._turns(named)
            figures.details["levers"] = self._levers(figures.first("totals"))

    def _turns(self, named: list[Row]) -> list[Row]:
        connection = self._connection
        set_variable(connection, "named_workloads", [row["workload"] for row in named])
        set_variable(connection, "named_conversations", [row["conversation_ref"] for row in named])
        # One plain filter for each conversation lets DuckDB pass over other days and rows without reading them.
        one = "from stored_calls where day between ? and ? and workload = ? and conversation_ref = ?"
        connection.execute(
            f"create or replace temp table named_calls as {' union all '.join([one] * len(named))}",
            [row[name] for row in named for name in ("began_on", "ended_on", "workload", "conversation_ref")],
        )
        connection.execute(read_sql("reports/named_calls"))
        turns = fetch_dicts(connection, read_sql("reports/turns"))
        connection.execute("drop view temp.stored_calls; drop view temp.turn_parts")
        return turns

    def _levers(self, month: Row) -> list[Row]:
        """What replaying the costliest workloads would save. A replay cannot tell teams apart."""
        from turnledger.replay.decisions import best_levers

        own = "select workload from ranked_workloads where is_all_ours and place <= 3 order by place"
        workloads = [name for (name,) in self._connection.execute(own).fetchall()]
        return best_levers(self._connection, self._settings, month["first_day"], month["last_day"], workloads)

    def night(self) -> Figures:
        self._enter(None, None)
        for name in ("recent_spend", "recent_workloads"):
            self._connection.execute(f"create or replace temp table {name} as {read_sql(f'reports/{name}')}")
        rows = self._run("nightly")
        colours = self._palette.assign([row["workload"] for row in rows["workloads"] if row["series"]])
        return self._figures(self.ledger.rows | rows, colours)

    def _enter(self, first_month: str | None, last_month: str | None) -> dict[date, dict[str, int]]:
        """Points the queries at this owner and these months. Returns each month's colours."""
        connection, owner = self._connection, self._owner
        for kind in ("workload", "team"):
            name = owner.name if owner and owner.kind == kind else None
            connection.execute(f"set variable owner_{kind} = ?::varchar", [name])
        set_variable(connection, "review_from", date.fromisoformat(f"{first_month or '0001-01'}-01"))
        set_variable(connection, "review_until", date.fromisoformat(f"{last_month or '9999-01'}-01"))
        connection.execute(read_sql("reports/scope"))
        if self._colours is None:
            leaders = connection.execute(read_sql("reports/leaders")).fetchall()
            self._colours = {month_end: self._palette.assign(workloads) for month_end, workloads in leaders}
        return self._colours

    def _run(self, folder: str, only: Collection[str] | None = None) -> dict[str, list[Row]]:
        return {
            name: fetch_dicts(self._connection, sql) if self._owner is None or FILTERED in sql else []
            for name, sql in _queries(folder).items()
            if only is None or name in only
        }

    def _figures(self, rows: dict[str, list[Row]], colours: dict[str, int]) -> Figures:
        settings = self._settings
        return Figures(settings.currency, settings.timezone, self._is_synthetic, rows, colours, self._owner)


@cache
def _queries(folder: str) -> dict[str, str]:
    paths = sorted((SQL_DIR / "reports" / folder).glob("*.sql"))
    return {path.stem: path.read_text(encoding="utf-8") for path in paths}


def _deal(results: dict[str, list[Row]], pages: dict[str, Figures]) -> None:
    """Gives each month its rows, in an order of queries that does not depend on when each was run."""
    dealt = {month: {name: list[Row]() for name in results} for month in pages}
    for name, rows in results.items():
        for row in rows:
            if own := dealt.get(f"{row['month_end']:%Y-%m}"):
                own[name].append(row)
    for month, figures in pages.items():
        figures.rows = dict(sorted((figures.rows | dealt[month]).items()))


def _check_parts_add_up(pages: dict[str, Figures]) -> None:
    for month, figures in pages.items():
        parts = sum(part["cost"] for part in figures.rows["money_parts"])
        gap = (figures.first("totals")["cost"] or Decimal()) - parts
        if tie := figures.first("tie_out"):
            gap = gap or tie["billed_cost"] - tie["ledger_cost"] - sum(tie[cause] for cause in CAUSES)
        if gap:
            raise AuditError(
                f"The parts of {month}'s spend miss its total by {exact(gap)} {figures.currency}, so no page was "
                "published. This is a fault in turnledger, not in your data: please report it."
            )
