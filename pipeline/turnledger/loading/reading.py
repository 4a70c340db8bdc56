"""Streams files through their format's SQL and the shared checks into `facts` and `rejected_records`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress, fetch_dicts, read_info, set_variable, unlogged_fields
from turnledger.loading import json_records
from turnledger.loading.batches import Feed, integers
from turnledger.loading.formats import FORMATS
from turnledger.loading.formats.base import Destination, squashed
from turnledger.loading.formats.events import EVENT_FIELDS, FACTS
from turnledger.loading.json_records import JsonDocument, JsonLines
from turnledger.loading.manifest import FileEntry
from turnledger.loading.recognise import Recognised
from turnledger.loading.streams import CUT_SHORT
from turnledger.resources import read_sql
from turnledger.results import LoadResult
from turnledger.settings import Settings

SLICE_ROWS = 1_000_000
CLOCK_SKEW = timedelta(minutes=10)
# What any reader may add to its destination's columns.
READER_COLUMNS = {
    "day_first": "boolean",
    "dropped_names": "varchar[]",
    "is_unfinished": "boolean",
    "problem_field": "varchar",
}

Reads = list[tuple[FileEntry, Recognised]]


def read_files(
    connection: Connection, reads: Reads, settings: Settings, progress: Progress, result: LoadResult
) -> None:
    info, latest = read_info(connection), datetime.now(UTC) + CLOCK_SKEW
    for name, value in {
        "hash_key": info["hash_key"],
        "pruned_before": datetime.fromisoformat(info.get("pruned_before", "0001-01-01")),
        "cut_short": CUT_SHORT,
        "event_fields": list(EVENT_FIELDS),
        "squashed_fields": [squashed(name) for name in EVENT_FIELDS],
        "latest_utc": latest.replace(tzinfo=None),
        "latest_local": latest.astimezone(settings.zone).replace(tzinfo=None),
    }.items():
        set_variable(connection, name, value)
    connection.execute(read_sql("loading/macros"))

    by_reader: dict[tuple[str, bool], Reads] = defaultdict(list)
    for entry, recognised in reads:
        is_json = isinstance(recognised.records, JsonLines | JsonDocument)
        by_reader[recognised.log_format.name, is_json].append((entry, recognised))
    for (name, is_json), group in by_reader.items():
        log_format = FORMATS[name]
        for macros in log_format.macros:
            connection.execute(read_sql(f"loading/{macros}"))
        if is_json and log_format.json:
            set_variable(connection, "structure", json.dumps(log_format.json.structure))
            feed_name, schema, reader = "json_records", json_records.SCHEMA, log_format.json.sql
        else:
            from turnledger.loading.tables import schema_of

            assert log_format.table, "a table is recognised by its reader's columns"
            feed_name, schema, reader = "table_records", schema_of(log_format.table.columns), log_format.table.sql
        batches = _batches(group, settings, progress, result)
        feed = Feed(schema.append(pa.field("file_id", pa.int64())), batches, SLICE_ROWS)
        connection.register(feed_name, feed)
        _drain(connection, feed, read_sql(f"sources/{reader}"), log_format.destination, result)
        connection.unregister(feed_name)
        if not is_json:
            _note_table_leftovers(connection, group, result)


def _batches(reads: Reads, settings: Settings, progress: Progress, result: LoadResult) -> Iterator[pa.RecordBatch]:
    for entry, recognised in reads:
        records = recognised.records
        result.read_files += 1
        try:
            for batch in records.batches(settings.day_first):
                if batch.num_rows:
                    progress(f"Reading file {result.read_files:,}, {entry.file}, line {batch['line'][-1].as_py():,}")
                    yield batch.append_column("file_id", integers(np.full(batch.num_rows, entry.file_id)))
        except OSError as error:
            raise TurnledgerError(
                f"{entry.file}: reading failed ({error.strerror}). Nothing was changed. Run again when it is in place."
            ) from None
        if isinstance(records, JsonLines) and records.file.can_resume:
            entry.resume_at_byte, entry.resume_at_line = records.next_byte, records.next_line
        else:
            entry.resume_at_byte = entry.resume_at_line = None


def _drain(connection: Connection, feed: Feed, reader: str, destination: Destination, result: LoadResult) -> None:
    given = connection.sql(reader).columns
    wanted, check = READER_COLUMNS | destination.record_columns, read_sql(f"loading/{destination.check}")
    blanks = "".join(f", null::{kind} as {name}" for name, kind in wanted.items() if name not in given)
    connection.execute(f"create or replace temp view records as select *{blanks} from (\n{reader})")
    while not feed.is_exhausted:
        try:
            connection.execute(f"create or replace temp table checked_records as\n{check}")
        except (duckdb.DataError, duckdb.InvalidInputException) as error:
            # DuckDB's own message would quote the record.
            raise TurnledgerError(
                f"A record could not be read ({type(error).__name__}). Nothing was changed. This is a fault in "
                "turnledger: load the files one at a time to find it, and report it."
            ) from None
        if feed.error:
            raise feed.error
        if destination is FACTS and connection.execute("select 1 from pruned_prints limit 1").fetchall():
            result.already_pruned += connection.execute(read_sql("loading/leave_out_pruned")).fetchall()[0][0]
            result.late_records += connection.execute(read_sql("queries/late_records")).fetchall()[0][0]
        if destination is FACTS:
            _add_filled_fields(connection)
        connection.execute(read_sql(f"loading/store_{destination.table}") + read_sql("loading/store_rejects"))
        [counts] = fetch_dicts(connection, read_sql("queries/slice_counts"))
        for name, count in counts.items():
            setattr(result, name, getattr(result, name) + count)
        if counts["rejected"] and not result.first_rejects:
            result.first_rejects = fetch_dicts(connection, read_sql("queries/first_rejects"))
    connection.execute("drop table checked_records; drop view records")


def _add_filled_fields(connection: Connection) -> None:
    """Gives `facts` a column for each optional field that this slice is the first to fill."""
    if unlogged := unlogged_fields(connection):
        sql = "select count(columns(lambda name: name in getvariable('unlogged_fields'))) from checked_records"
        [counts] = fetch_dicts(connection, sql)
        for name in filter(counts.get, unlogged):
            connection.execute(f"alter table facts add column {name} {unlogged[name]}")
        unlogged_fields(connection)


def _note_table_leftovers(connection: Connection, reads: Reads, result: LoadResult) -> None:
    names = []
    for entry, recognised in reads:
        if not isinstance(recognised.records, JsonLines | JsonDocument):
            names += [{"file_id": entry.file_id, "name": name} for name in recognised.records.other_names]
            result.unknown_files += [f"{entry.file} (sheet {sheet})" for sheet in recognised.records.skipped_sheets]
    if names:
        connection.execute(
            "insert into dropped_fields select entry.file_id, plain_name(entry.name) from unnest(?) as given (entry) "
            "except select * from dropped_fields",
            [names],
        )
