"""Refreshes the summaries of calls: those with a row per day, and those whose rows each span some days."""

from collections.abc import Collection, Iterator
from datetime import date

from turnledger.models import Model, models
from turnledger.refresh import slices
from turnledger.refresh.shadows import SliceRunner
from turnledger.refresh.tables import Tables


def among(days: Collection[date]) -> str:
    """A condition on `day`. The range lets DuckDB pass over the rest of a table without reading it."""
    if not days:
        return "false"
    listed = ", ".join(f"'{day}'" for day in sorted(days))
    return f"day between '{min(days)}' and '{max(days)}' and day in ({listed})"


class Days:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._connection = tables.connection
        self._cuts: dict[str, list[date]] = {}

    def refresh(self, model: Model, days: Collection[date] | None) -> None:
        """With no days given, makes the table anew."""
        (self._refresh_spans if model.driver else self._refresh_days)(model, days)

    def _refresh_days(self, model: Model, days: Collection[date] | None) -> None:
        stale = "true" if days is None else among(days)
        if days is not None:
            self._connection.execute(f"delete from {model.name} where {stale}")
        for number, batch in enumerate(self._batches(stale, "day")):
            with self._runner() as runner:
                self._narrow(runner, model, f"{stale} and {batch}")
                self._store(runner, model, f"{stale} and {batch}", is_new=days is None and number == 0)

    def _refresh_spans(self, model: Model, days: Collection[date] | None) -> None:
        """Keeps the rows whose span is still one of the driving table's, unchanged, and covers none of the days."""
        connection, driver = self._connection, model.driver
        columns = connection.table(driver).columns
        is_same = " and ".join(f"spans.{column} is not distinct from {model.name}.{column}" for column in columns)
        due = f"from ledger.{driver} as spans"
        if days is not None:
            connection.execute(
                f"delete from {model.name} where not exists ({due} where {is_same}) "
                "or exists (from unnest(?::date[]) as stale (day) where stale.day between first_day and last_day)",
                [sorted(days)],
            )
            due += f" anti join ledger.{model.name} on {is_same}"
        for number, batch in enumerate(self._batches("true" if days is None else among(days), "first_day")):
            with self._runner() as runner:
                runner.shadow(driver, f"{due} where {batch}", is_copy=True)
                spanned = connection.execute(
                    f"select distinct unnest(generate_series(first_day, last_day, interval 1 day))::date from {driver}"
                ).fetchall()
                if spanned or (days is None and number == 0):
                    self._narrow(runner, model, among([day for (day,) in spanned]))
                    self._store(runner, model, "true", is_new=days is None and number == 0)

    def _runner(self) -> SliceRunner:
        return SliceRunner(self._connection, self._tables.progress, self._tables.current)

    def _narrow(self, runner: SliceRunner, model: Model, condition: str) -> None:
        if condition != "true and true":
            for name in sorted(model.tables):
                if models()[name].refresh in ("conversation", "day") and "day" in self._connection.table(name).columns:
                    runner.shadow(name, f"from ledger.{name} where {condition}")

    def _store(self, runner: SliceRunner, model: Model, condition: str, *, is_new: bool) -> None:
        runner.build(model.reads)
        self._tables.progress(f"Building {model.name}")
        target = f"create or replace table {model.name} as" if is_new else f"insert into ledger.{model.name}"
        self._connection.execute(f"{target} from (\n{model.sql}\n) where {condition}")

    def _batches(self, stale: str, column: str) -> Iterator[str]:
        """Conditions that divide all days into runs, each with few enough stale calls to be summed in memory."""
        if stale not in self._cuts:
            cuts = self._connection.execute(
                f"""
                select min(day) from (
                    select day, (sum(count(*)) over (order by day) - 1) // {2 * slices.SLICE_FACTS} as batch
                    from stored_calls where {stale} group by day
                ) group by batch order by batch offset 1
                """
            ).fetchall()
            self._cuts[stale] = [day for (day,) in cuts]
        starts = ["true", *(f"{column} >= '{day}'" for day in self._cuts[stale])]
        ends = [*(f" and {column} < '{day}'" for day in self._cuts[stale]), ""]
        return (start + end for start, end in zip(starts, ends, strict=True))
