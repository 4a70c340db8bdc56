"""The read-only questions a user can ask of the ledger."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time
from difflib import get_close_matches
from typing import Any, Literal

import duckdb

from turnledger.errors import TurnledgerError, UsageError, did_you_mean
from turnledger.ledger import Connection, fetch_dicts, read_info, set_variable
from turnledger.resources import read_sql
from turnledger.results import Rows, Totals
from turnledger.settings import Settings
from turnledger.spark.storage import allow_parquet_views

Output = Literal["pandas", "arrow", "rows"]
Day = str | date | None
Moment = str | date | datetime | None

PERIODS = {
    "day": "day",
    "week": "cast(date_trunc('week', day) as date)",
    "month": "strftime(day, '%Y-%m')",
    "year": "year(day)",
}
DAILY_DIMENSIONS = ("workload", "team", "provider", "model", "service_tier", "region", "call_kind", "rate_source")
CALL_DIMENSIONS = (
    "conversation_ref", "stream", "turn_number", "task_ref", "estimator", "policy_version", "policy_mode", "decision",
    "fallback", "result", "error_class", "retry_count", "quality_anchor_status", "compaction_triggered", "log_format",
)  # fmt: skip
SHORT_NAMES = {"conversation": "conversation_ref", "task": "task_ref", "tier": "service_tier", "turn": "turn_number"}
SUMMED = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens", "output_tokens")


def fetch(connection: Connection, sql: str, parameters: object, output: Output) -> Any:
    if output not in ("pandas", "arrow", "rows"):
        raise UsageError(f"output={output!r} is not known. {did_you_mean(output, ['pandas', 'arrow', 'rows'])}")
    if output == "rows":
        cursor = connection.execute(sql, parameters)
        names = [column[0] for column in cursor.description]
        # A repeated name would lose a column as a JSON key.
        unique = [f"{name}_{names[:at].count(name)}" if name in names[:at] else name for at, name in enumerate(names)]
        return Rows(unique, cursor.fetchall())
    table: Any = connection.sql(sql, params=parameters).to_arrow_table()
    if output == "arrow":
        return table
    import pandas as pd

    # DuckDB's own `.df()` would turn money into floats, and pandas' default types a missing count into one.
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def parse_day(value: Day, name: str) -> date | None:
    try:
        return date.fromisoformat(value) if isinstance(value, str) else value
    except ValueError:
        raise UsageError(f"{name} {value!r} is not a date. Write it as 2026-08-12.") from None


def parse_as_of(value: Moment, settings: Settings) -> datetime | None:
    """A date means the end of that day, and a time with no zone is in the project's."""
    if value == "now":
        return datetime.now(settings.zone)
    if isinstance(value, str):
        try:
            value = date.fromisoformat(value) if len(value) <= 10 else datetime.fromisoformat(value)
        except ValueError:
            raise UsageError(f"as-of {value!r} is not a time. Write now, 2026-08-12 or 2026-08-12T09:30Z.") from None
    if value is None:
        return None
    moment = value if isinstance(value, datetime) else datetime.combine(value, time.max)
    return moment if moment.tzinfo else moment.replace(tzinfo=settings.zone)


def parse_month(value: str | None) -> str | None:
    if value is not None and not re.fullmatch(r"20\d\d-(0[1-9]|1[0-2])", value):
        raise UsageError(f"{value!r} is not a month. Write it as 2026-08.")
    return value


def spend_sql(by: str | Sequence[str]) -> str:
    """Takes the parameters since, until, workload and model, each of which may be null."""
    words = [word.strip().lower() for part in ([by] if isinstance(by, str) else by) for word in part.split(",")]
    names = list(dict.fromkeys(SHORT_NAMES.get(word, word) for word in words if word))
    known = [*PERIODS, *DAILY_DIMENSIONS, *CALL_DIMENSIONS]
    for name in names:
        if name not in known:
            raise UsageError(f"Spend cannot be grouped by {name!r}. {did_you_mean(name, known)}")
    entries = f"({read_sql('queries/spend_entries')})" if set(names) & set(CALL_DIMENSIONS) else "daily_spend"
    columns = [
        *(f"{PERIODS.get(name, name)} as {name}" for name in names),
        "cast(coalesce(sum(calls), 0) as bigint) as calls",
        *(f"cast(sum({name}) as bigint) as {name}" for name in SUMMED),
        "sum(cost) as cost",
        "cast(sum(unpriced_tokens) as bigint) as unpriced_tokens",
        "case when min(source) = max(source) then min(source) when count(source) > 0 then 'mixed' end as priced_by",
    ]
    return f"""
        select {", ".join(columns)}
        from (
            select *, nullif(rate_source, 'no_tokens') as source from {entries}
            where day between coalesce($since, day) and coalesce($until, day)
                and workload = coalesce($workload, workload) and model = coalesce($model, model)
        )
        {"group by all order by all" if names else ""}
    """


def require_known(connection: Connection, **filters: str | None) -> None:
    """A misspelt filter would read as no spend."""
    for column, name in filters.items():
        if name is not None:
            known = [value for (value,) in connection.execute(f"select distinct {column} from daily_spend").fetchall()]
            if name not in known:
                near = get_close_matches(name, known, n=1)
                advice = f"Did you mean {near[0]}?" if near else f"List them with: turnledger spend --by {column}"
                raise TurnledgerError(f"The ledger has no {column} {name!r}. {advice}")


def run_user_query(connection: Connection, sql: str, output: Output) -> Any:
    try:
        statements = connection.extract_statements(sql)
        if len(statements) != 1 or statements[0].type not in (
            duckdb.StatementType.SELECT,
            duckdb.StatementType.EXPLAIN,
        ):
            raise TurnledgerError("query runs exactly one read-only statement, such as: select * from calls limit 10")
        allow_parquet_views(connection)
        # A read-only connection could still write files, or fetch an extension.
        connection.execute("set enable_external_access = false")
        return fetch(connection, sql, None, output)
    except (duckdb.ProgrammingError, duckdb.DataError, duckdb.PermissionException, duckdb.NotSupportedError) as error:
        raise TurnledgerError(f"The query failed: {error}") from None


def stored_reference(connection: Connection, reference: str) -> str | None:
    """A reference as the ledger would hold it: itself, or its keyed hash."""
    connection.execute(read_sql("loading/macros"))
    set_variable(connection, "hash_key", read_info(connection)["hash_key"])
    [(stored,)] = connection.execute("select to_reference($1::varchar)", [reference]).fetchall()
    return None if stored is None else str(stored)


def find_conversation(connection: Connection, reference: str) -> str:
    """The stored reference for one given as it was logged, as it is shown, or by a start that only one has."""
    stored = stored_reference(connection, reference)
    for condition in ("conversation_ref = $1", "starts_with(conversation_ref, $1) and length($1) >= 8"):
        sql = f"select distinct conversation_ref from priced_calls where {condition} limit 2"
        if len(found := connection.execute(sql, [stored]).fetchall()) == 1:
            return str(found[0][0])
    raise TurnledgerError(
        "No single conversation has that reference. List them with: turnledger spend --by conversation_ref"
    )


def read_totals(connection: Connection, settings: Settings) -> Totals:
    [totals] = fetch_dicts(connection, read_sql("queries/totals"))
    missing = fetch_dicts(connection, "select * from missing_rates order by rate_source desc, tokens desc, model")
    from turnledger.pricing.price_list import installed_version

    versions = connection.execute("select distinct list_version from list_models where list_model is not null")
    is_older = any(version != installed_version() for (version,) in versions.fetchall())
    totals |= {"currency": settings.currency, "rates_currency": settings.rates_currency}
    return Totals(missing_rates=missing, has_older_list_prices=is_older, **totals)


AT_STAKE = (
    "Overcharges come to {}; see: turnledger export dispute",
    "Of that, {} is an overcharge only if the usage report was not filtered by key or project.",
    "Spend may lack {}: Codex threads with equal counts are taken for copies, as their parent is not loaded.",
)


def read_notes(connection: Connection, settings: Settings) -> list[str]:
    """What a run says of bills, budgets and closed months."""
    from turnledger.budgets.status import unknown_names
    from turnledger.formatting import money
    from turnledger.reporting.wording import EXPORT_PROBLEMS

    faulty = connection.execute(
        "select distinct file, problem from bill_exports where problem is not null order by all"
    )
    notes = [f"The bill {file} {EXPORT_PROBLEMS[problem]}." for file, problem in faulty.fetchall()]
    left_out = "select file, sum(amount) from bill_conflicts join files using (file_id) group by file order by file"
    for file, amount in connection.execute(left_out).fetchall():
        at_stake = f" If it is another account's, the bill lacks {money(amount, settings.currency)}." if amount else ""
        notes.append(f"The bill {file} disagrees with another and is left out.{at_stake}")
    [stakes] = connection.execute(read_sql("queries/amounts_at_stake")).fetchall()
    notes += [
        sentence.format(money(amount, settings.currency))
        for sentence, amount in zip(AT_STAKE, stakes, strict=True)
        if amount
    ]
    notes += unknown_names(connection)
    restated = read_sql("reports/open_restatements")
    return notes + [
        f"{month:%Y-%m} changed by {money(amount, settings.currency)} after closing: restated in {booked_in:%Y-%m}."
        for month, booked_in, amount in connection.execute(restated).fetchall()
    ]
