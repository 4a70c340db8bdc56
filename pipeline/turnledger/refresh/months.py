"""Which months a build has changed, so that whoever reads summaries by month can pass over the others."""

import json
import secrets
from collections.abc import Collection, Iterable
from datetime import date

from turnledger.ledger import Connection, read_info, write_info
from turnledger.models import Model, models
from turnledger.refresh.stamps import digest


def note_changed_months(connection: Connection, days: Collection[date]) -> None:
    revisions = json.loads(read_info(connection).get("month_revisions", "{}"))
    revisions |= dict.fromkeys({f"{day:%Y-%m}" for day in days}, secrets.token_hex(8))
    write_info(connection, month_revisions=json.dumps(revisions, sort_keys=True))


def month_revisions(connection: Connection, months: Iterable[str]) -> dict[str, str]:
    """For each YYYY-MM, a text that changes whenever a traced row of that month or an earlier one may have."""
    info = read_info(connection)
    stamps, revisions = json.loads(info.get("stamps", "{}")), json.loads(info.get("month_revisions", "{}"))
    generations = [stamps[name]["generation"] for name in sorted(stamps.keys() & models()) if _is_traced(name)]
    # A Spark build makes every table anew, and stamps none.
    whole = generations if generations and "month_revisions" in info else info["reconciled"]
    return {month: digest([whole, *(found for of, found in revisions.items() if of <= month)]) for month in months}


def reads_only_traced_rows(connection: Connection, queries: dict[str, str]) -> set[str]:
    """The queries whose rows depend on nothing but the settings and what `month_revisions` follows."""
    tables = connection.execute("select table_name from duckdb_tables() where not temporary").fetchall()
    untraced = {name for (name,) in tables} - models().keys() - {"settings"} | {"clock"}
    readers = [Model(f"{name} query", "reports", sql) for name, sql in queries.items()]
    return {
        name
        for name, reader in zip(queries, readers, strict=True)
        if all(map(_is_traced, reader.tables)) and not reader.words & untraced
    }


def _is_traced(name: str) -> bool:
    """Other spans than calendar months can move while none of their days changes.

    A lookup that names no day is traced through the calls it governs, and a pruned month has none.
    """
    model = models()[name]
    return model.refresh in ("conversation", "day") or model.driver == "month_spans" or "day" in model.governs
