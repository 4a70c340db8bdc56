"""Runs one format's SQL and the shared checks over a stream of records, into the ledger's tables."""

import json
from collections.abc import Iterable, Mapping

import pyarrow as pa

from turnledger.ledger import Connection, set_variable
from turnledger.loading import stretches
from turnledger.loading.batches import FILE_ID, RECORD_NUMBER, Feed
from turnledger.loading.formats.base import Destination, Format
from turnledger.loading.formats.events import FACTS
from turnledger.loading.storing import Siding, store_facts, store_rows
from turnledger.resources import read_sql
from turnledger.results import LoadResult

SLICE_BYTES = 512 << 20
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
    siding: Siding,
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
        for name, structure in {"": log_format.json.structure, "paths": [], **log_format.json.structures}.items():
            set_variable(connection, f"structure_{name}".rstrip("_"), json.dumps(structure))
    feed_name, schema, reader, steps = _plan(log_format, is_json=is_json)
    if is_second_reader:
        feed_name, steps = "mixed_records", {"json_records": read_sql("sources/handed_over")} | steps
    # Facts only stream through DuckDB, so their slices can be longer.
    slice_bytes = SLICE_BYTES * (8 if log_format.destination is FACTS else 1)
    schema = schema.append(RECORD_NUMBER)
    feed = Feed(schema, batches)
    if not log_format.needs_whole_files:
        feed.is_full = lambda size: size >= slice_bytes or siding.is_full()
    connection.register(feed_name, feed)
    if log_format.gather:
        steps |= {"lines": read_sql(f"sources/{log_format.gather}"), "gathered": read_sql("loading/note_links")}
    steps["checked"] = _checked_sql(read_sql(f"sources/{reader}"), log_format.destination)
    # Not views, each of which would be bound once more.
    ctes = ",\n".join(f"{name} as (\n{sql})" for name, sql in steps.items())
    mixed_files: set[int] = set()
    while not feed.is_exhausted:
        if log_format.destination is FACTS:
            mixed_files |= store_facts(connection, feed, ctes, siding, result)
        else:
            store_rows(connection, feed, ctes, log_format.destination, result)
    if log_format.gather:
        connection.execute(read_sql("loading/forget_earlier_links"))
    connection.unregister(feed_name)
    return mixed_files


def _plan(log_format: Format, *, is_json: bool) -> tuple[str, pa.Schema, str, dict[str, str]]:
    """The feed's name and schema, the reader's file, and the steps between the two."""
    reader = log_format.json
    if is_json and reader:
        steps = {"entries": read_sql(f"sources/{reader.entries}")} if reader.entries else {}
        if reader.cells:
            steps = {"parsed_entries": steps["entries"], "entries": _as_entries("parsed_entries", reader.cells)}
        return "json_records", stretches.SCHEMA, reader.sql, steps
    from turnledger.loading.tables import schema_of

    assert log_format.table, "a table is recognised by its reader's columns"
    columns, steps = log_format.table.columns, {}
    if reader and reader.entries:
        cells = {name: f'"{name}"' if name in columns.names else "null::varchar" for name in reader.structure}
        steps["entries"] = _as_entries("table_records", cells)
    return "table_records", schema_of(columns).append(FILE_ID), log_format.table.sql, steps


def _as_entries(rows: str, cells: Mapping[str, str]) -> str:
    """Rows in the shape of parsed JSON, so that one reader serves both. A user's name is a plain word."""
    entry = ", ".join(f"'{name}': {cell}" for name, cell in cells.items())
    place = "file_id, line, record_number, is_provisional, day_first, is_unfinished, problem"
    return f"select {place}, {{{entry}}} as entry from {rows}"


def _checked_sql(reader: str, destination: Destination) -> str:
    # Of two columns with one name the first keeps it, so these stand in only for what the reader does not give.
    wanted = READER_COLUMNS | destination.record_columns
    blanks = ", ".join(f"null::{kind} as {name}" for name, kind in wanted.items())
    check = read_sql(f"loading/{destination.check}")
    return f"with records as (select *, {blanks} from (\n{reader})) select * from (\n{check})"
