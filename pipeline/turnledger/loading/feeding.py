"""Runs one format's SQL and the shared checks over a stream of records, into the ledger's tables."""

import json
import sys
from collections.abc import Iterable, Mapping

import duckdb
import pyarrow as pa

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, fetch_dicts, set_variable, unlogged_fields
from turnledger.loading import json_records
from turnledger.loading.batches import RECORD_NUMBER, Feed
from turnledger.loading.formats.base import Destination, Format
from turnledger.loading.formats.events import FACTS
from turnledger.resources import read_sql
from turnledger.results import LoadResult

SLICE_ROWS = 1_000_000
FOR_COMPANION = "belongs to another reader"
# What any reader may add to its destination's columns.
READER_COLUMNS = {
    "day_first": "boolean",
    "dropped_names": "varchar[]",
    "is_unfinished": "boolean",
    "problem_field": "varchar",
}


def feed_format(
    connection: Connection,
    log_format: Format,
    batches: Iterable[pa.RecordBatch],
    result: LoadResult,
    *,
    is_json: bool,
    is_second_reader: bool = False,
) -> set[int]:
    """Returns the files that also hold records for the format's companion."""
    connection.execute("".join(read_sql(f"loading/{macros}") for macros in log_format.macros))
    set_variable(connection, "log_format", log_format.name)
    set_variable(connection, "for_companion", FOR_COMPANION)
    if log_format.json:
        connection.execute("set variable idle_mark = ?::varchar", [log_format.json.idle_mark])
        for name, structure in {"": log_format.json.structure, **log_format.json.structures}.items():
            set_variable(connection, f"structure_{name}".rstrip("_"), json.dumps(structure))
    feed_name, schema, reader, views = _plan(log_format, is_json=is_json)
    if is_second_reader:
        feed_name, views = "mixed_records", {"json_records": read_sql("sources/handed_over")}
    # Where a record depends on those above it, the reader must see whole files. DuckDB spills what does not fit.
    slice_rows = sys.maxsize if log_format.json and not log_format.json.can_resume and log_format.gather else SLICE_ROWS
    feed = Feed(schema.append(pa.field("file_id", pa.int64())).append(RECORD_NUMBER), batches, slice_rows)
    connection.register(feed_name, feed)
    for name, sql in views.items():
        connection.execute(f"create temp view {name} as\n{sql}")
    mixed_files = _drain(connection, feed, read_sql(f"sources/{reader}"), log_format, result)
    connection.execute("".join(f"drop view {name};" for name in views))
    connection.unregister(feed_name)
    return mixed_files


def _plan(log_format: Format, *, is_json: bool) -> tuple[str, pa.Schema, str, dict[str, str]]:
    """The feed's name and schema, the reader's file, and the views between the two."""
    reader = log_format.json
    if is_json and reader:
        views = {"entries": read_sql(f"sources/{reader.entries}")} if reader.entries else {}
        if reader.cells:
            views = {"json_cells": views["entries"], "entries": _as_entries("json_cells", reader.cells)}
        return "json_records", json_records.SCHEMA, reader.sql, views
    from turnledger.loading.tables import schema_of

    assert log_format.table, "a table is recognised by its reader's columns"
    columns, views = log_format.table.columns, {}
    if reader and reader.entries:
        cells = {name: f'"{name}"' if name in columns.names else "null::varchar" for name in reader.structure}
        views["entries"] = _as_entries("table_records", cells)
    return "table_records", schema_of(columns), log_format.table.sql, views


def _as_entries(rows: str, cells: Mapping[str, str]) -> str:
    """Rows in the shape of parsed JSON, so that one reader serves both. A user's name is a plain word."""
    entry = ", ".join(f"'{name}': {cell}" for name, cell in cells.items())
    place = "file_id, line, record_number, is_provisional, day_first, is_unfinished, problem"
    return f"select {place}, {{{entry}}} as entry from {rows}"


def scan(connection: Connection, feed: Feed, sql: str) -> int:
    """Runs a statement that reads the feed. Returns how many rows it wrote."""
    # DuckDB would move each `where` ahead of the parsing that it tests, and so parse a record again for each mention.
    # It also takes a feed for one row, and would hold all of it to join it to a small table.
    connection.execute("set disabled_optimizers = 'filter_pushdown, join_order, build_side_probe_side'")
    try:
        [(written,)] = connection.execute(sql).fetchall()
    except (duckdb.DataError, duckdb.InvalidInputException) as error:
        # DuckDB's own message would quote the record.
        raise TurnledgerError(
            f"A record could not be read ({type(error).__name__}). Nothing was changed. This is a fault in "
            "turnledger: load the files one at a time to find it, and report it."
        ) from None
    connection.execute("reset disabled_optimizers")
    if feed.error:
        raise feed.error
    return int(written)


def _checked_sql(reader: str, destination: Destination) -> str:
    """The reader's records, checked. Not a view, which would be bound once more."""
    # Of two columns with one name the first keeps it, so these stand in only for what the reader does not give.
    wanted = READER_COLUMNS | destination.record_columns
    blanks = ", ".join(f"null::{kind} as {name}" for name, kind in wanted.items())
    check = read_sql(f"loading/{destination.check}")
    return f"with records as (select *, {blanks} from (\n{reader})) select * from (\n{check})"


def _drain(connection: Connection, feed: Feed, reader: str, log_format: Format, result: LoadResult) -> set[int]:
    destination = log_format.destination
    checked = _checked_sql(reader, destination)
    steps = f"checked as ({checked})"
    if log_format.gather:
        gather, links = read_sql(f"sources/{log_format.gather}"), read_sql("loading/store_span_links")
        steps = f"gathered as materialized (\n{gather}), linked as (\n{links}), {steps}"
    mixed_files: set[int] = set()
    while True:
        if destination is FACTS:
            mixed_files |= _store_facts(connection, feed, steps, result)
        else:
            scan(connection, feed, f"create or replace temp table checked_records as\n{checked}")
            _store_checked(connection, destination, result)
        if feed.is_exhausted:
            break
    if log_format.gather:
        connection.execute(read_sql("loading/forget_earlier_links"))
    connection.execute("drop table checked_records")
    return mixed_files


def _store_checked(connection: Connection, destination: Destination, result: LoadResult) -> None:
    connection.execute(read_sql(f"loading/store_{destination.table}") + read_sql("loading/store_rejects"))
    [counts] = fetch_dicts(connection, read_sql("queries/slice_counts"))
    for name, count in counts.items():
        setattr(result, name, getattr(result, name) + count)
    if counts["rejected"] and not result.first_rejects:
        result.first_rejects = fetch_dicts(connection, read_sql("queries/first_rejects"))


def _store_facts(connection: Connection, feed: Feed, steps: str, result: LoadResult) -> set[int]:
    """Stores one slice. Returns the files in it that also hold another reader's records."""
    connection.execute(read_sql("loading/begin_slice"))
    route = read_sql("loading/route_facts").replace("\nwith ", f"\nwith {steps},\n", 1)
    result.records += scan(connection, feed, route)
    if not connection.execute("select 1 from checked_records limit 1").fetchall():
        return set()
    handed_over = "from checked_records where reject_reason = getvariable('for_companion')"
    mixed_files = {file_id for (file_id,) in connection.execute(f"select distinct file_id {handed_over}").fetchall()}
    if mixed_files:
        connection.execute(f"delete {handed_over}")
    if connection.execute("select 1 from pruned_prints limit 1").fetchall():
        result.already_pruned += connection.execute(read_sql("loading/leave_out_pruned")).fetchall()[0][0]
        result.late_records += connection.execute(read_sql("queries/late_records")).fetchall()[0][0]
    _add_filled_fields(connection)
    _store_checked(connection, FACTS, result)
    return mixed_files


def _add_filled_fields(connection: Connection) -> None:
    """Gives `facts` a column for each optional field that this slice is the first to fill."""
    if unlogged_fields(connection):
        sql = "select count(columns(lambda name: name in getvariable('unlogged_fields'))) from checked_records"
        [counts] = fetch_dicts(connection, sql)
        add_fields(connection, set(filter(counts.get, counts)))


def add_fields(connection: Connection, names: set[str]) -> None:
    """Gives `facts` a column for each of these that is an optional field it lacks."""
    # A record with audio input always has a count of cached audio.
    names |= {"cached_audio_tokens"} if "audio_input_tokens" in names else set()
    missing = unlogged_fields(connection)
    if added := [f"alter table facts add column {name} {kind};" for name, kind in missing.items() if name in names]:
        connection.execute("".join(added))
        unlogged_fields(connection)
    set_variable(connection, "fact_columns", connection.table("facts").columns)
