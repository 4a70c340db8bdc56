"""Streams files through their format's SQL and the shared checks into `facts` and `rejected_records`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import duckdb
import numpy as np
import pyarrow as pa

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress, fetch_dicts, read_info, set_variable
from turnledger.loading import json_records
from turnledger.loading.batches import Feed, integers
from turnledger.loading.formats import EVENT_FIELDS, FORMATS, squashed
from turnledger.loading.json_records import JsonDocument, JsonLines
from turnledger.loading.manifest import FileEntry
from turnledger.loading.recognise import Recognised, event_columns
from turnledger.loading.streams import CUT_SHORT
from turnledger.resources import read_sql
from turnledger.results import LoadResult
from turnledger.settings import Settings

SLICE_ROWS = 1_000_000
CLOCK_SKEW = timedelta(minutes=10)
# What a reader may give beside the cost-event fields. Whatever it leaves out is null.
RECORD_COLUMNS = dict.fromkeys(EVENT_FIELDS, "varchar") | {
    "day_first": "boolean",
    "dropped_names": "varchar[]",
    "is_unfinished": "boolean",
    "problem_field": "varchar",
    "is_provider_id": "boolean",
    "is_marker": "boolean",
    "pass_number": "integer",
    "pass_count": "integer",
}

Reads = list[tuple[FileEntry, Recognised]]


def read_files(
    connection: Connection, reads: Reads, settings: Settings, progress: Progress, result: LoadResult
) -> None:
    latest = datetime.now(UTC) + CLOCK_SKEW
    for name, value in {
        "hash_key": read_info(connection)["hash_key"],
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
        set_variable(connection, "structure", json.dumps(log_format.structure))
        schema = json_records.SCHEMA if is_json else event_columns().schema
        feed = Feed(
            schema.append(pa.field("file_id", pa.int64())), _batches(group, settings, progress, result), SLICE_ROWS
        )
        reader = read_sql(f"sources/{log_format.json_reader if is_json else 'events_table'}")
        _drain(connection, "json_records" if is_json else "table_records", feed, reader, result)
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


def _drain(connection: Connection, feed_name: str, feed: Feed, reader: str, result: LoadResult) -> None:
    connection.register(feed_name, feed)
    given = connection.sql(reader).columns
    blanks = "".join(f", null::{kind} as {name}" for name, kind in RECORD_COLUMNS.items() if name not in given)
    connection.execute(f"create or replace temp view records as select *{blanks} from (\n{reader})")
    while not feed.is_exhausted:
        try:
            connection.execute(f"create or replace temp table checked_records as\n{read_sql('loading/check_records')}")
        except (duckdb.DataError, duckdb.InvalidInputException) as error:
            # DuckDB's own message would quote the record.
            raise TurnledgerError(
                f"A record could not be read ({type(error).__name__}). Nothing was changed. This is a fault in "
                "turnledger: load the files one at a time to find it, and report it."
            ) from None
        if feed.error:
            raise feed.error
        connection.execute(read_sql("loading/store_records"))
        [(stored, rejected, cut_short)] = connection.execute(
            "select count(*) - count(reject_reason), count(reject_reason), count(*) filter (prefix(reject_reason, ?)) "
            "from checked_records where not is_unfinished",
            [CUT_SHORT],
        ).fetchall()
        result.cut_short_files += cut_short
        result.records += stored
        result.rejected += rejected
        if rejected and not result.first_rejects:
            result.first_rejects = fetch_dicts(connection, read_sql("queries/first_rejects"))
    connection.execute("drop table checked_records; drop view records")
    connection.unregister(feed_name)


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
