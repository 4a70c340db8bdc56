"""Streams files through their format's SQL and the shared checks into `facts` and `rejected_records`."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from copy import copy
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress, insert_rows, read_info, set_variable
from turnledger.loading.batches import FILE_ID, integers
from turnledger.loading.feeding import SLICE_BYTES, feed_format
from turnledger.loading.formats import FORMATS
from turnledger.loading.formats.base import squashed, text
from turnledger.loading.formats.events import EVENT_FIELDS
from turnledger.loading.json_records import JsonDocument, JsonLines
from turnledger.loading.manifest import FileEntry
from turnledger.loading.recognise import Recognised, sample
from turnledger.loading.storing import Siding, add_fields, open_siding
from turnledger.loading.streams import CUT_SHORT
from turnledger.loading.stretches import Stretch, Unread, as_batches
from turnledger.resources import read_sql
from turnledger.results import LoadResult
from turnledger.settings import Settings

CLOCK_SKEW = timedelta(minutes=10)
USUAL_LAYOUTS, LAYOUT_SAMPLE = 8, 200

Reads = list[tuple[FileEntry, Recognised]]


def read_files(
    connection: Connection, reads: Reads, settings: Settings, progress: Progress, result: LoadResult
) -> None:
    info, latest = read_info(connection), datetime.now(UTC) + CLOCK_SKEW
    for name, value in {
        "hash_key": info["hash_key"],
        "pruned_before": datetime.fromisoformat(info.get("pruned_before", "0001-01-01")),
        "cut_short": CUT_SHORT,
        "latest_utc": latest.replace(tzinfo=None),
        "latest_local": latest.astimezone(settings.zone).replace(tzinfo=None),
    }.items():
        set_variable(connection, name, value)
    connection.execute(read_sql("loading/macros") + "create temp table unlisted_names (file_id integer, name varchar)")
    set_variable(connection, "event_fields", list(EVENT_FIELDS))
    set_variable(connection, "squashed_fields", [squashed(name) for name in EVENT_FIELDS])

    with open_siding(connection) as siding:
        for group in _groups(reads):
            _read_group(connection, group, siding, settings, progress, result)
    connection.execute(read_sql("loading/store_dropped_fields"))


def _groups(reads: Reads) -> Iterable[Reads]:
    """The files that one statement can read together."""
    groups: dict[tuple[object, ...], Reads] = defaultdict(list)
    unsliced_bytes = 0
    for entry, recognised in reads:
        is_json = isinstance(recognised.records, JsonLines | JsonDocument)
        # Files that cannot be sliced are taken a slice's worth at a time.
        turn = unsliced_bytes // SLICE_BYTES if recognised.log_format.needs_whole_files else 0
        unsliced_bytes += entry.size_bytes if recognised.log_format.needs_whole_files else 0
        groups[id(recognised.log_format), is_json, str(recognised.options), turn].append((entry, recognised))
    return groups.values()


def _read_group(
    connection: Connection, group: Reads, siding: Siding, settings: Settings, progress: Progress, result: LoadResult
) -> None:
    first = group[0][1]
    log_format, is_json = first.log_format, isinstance(first.records, JsonLines | JsonDocument)
    for name, option in first.options.items():
        connection.execute(f"set variable {name} = ?::{'varchar' if name == 'workload_from' else 'boolean'}", [option])
    _expect_fields(connection, first)
    # Reading moves a file's place on, and its companion must start from the same one.
    unread = [(entry, replace(found, records=copy(found.records))) for entry, found in group]
    batches = _batches(group, settings, progress, result)
    mixed_files = feed_format(connection, log_format, batches, siding, result, is_json=is_json)
    if mixed_files and log_format.json and log_format.json.companion:
        mixed = [read for read in unread if read[0].file_id in mixed_files]
        batches, companion = _batches(mixed, settings, progress, LoadResult()), FORMATS[log_format.json.companion]
        feed_format(connection, companion, batches, siding, result, is_json=True, is_second_reader=True)
    if not is_json:
        _note_table_leftovers(connection, group, result)


def _expect_fields(connection: Connection, recognised: Recognised) -> None:
    """Prepares for the fields that the first records have. Records with others are read as well, more slowly."""
    records, layouts = recognised.records, []
    if recognised.log_format.name == "events" and isinstance(records, JsonLines | JsonDocument):
        found = Counter(map(tuple, filter(None, islice(sample(copy(records)), LAYOUT_SAMPLE))))
        layouts = [list(keys) for keys, _ in found.most_common(USUAL_LAYOUTS) if "".join(keys).isprintable()]
    fields = [name for name in EVENT_FIELDS if any(name in keys for keys in layouts)]
    connection.execute("set variable usual_keys = ?::varchar[][]", [layouts])
    set_variable(connection, "usual_structure", json.dumps(text("event_time", *fields)))
    if recognised.log_format.name == "events" and not isinstance(records, JsonLines | JsonDocument):
        fields = list(records.grids[0][0])
    add_fields(connection, {name.removesuffix("_actual") for name in (*fields, *recognised.log_format.fills)})


def _batches(reads: Reads, settings: Settings, progress: Progress, result: LoadResult) -> Iterator[pa.RecordBatch]:
    """The files of a group are all JSON or all tables."""
    parts = _parts(reads, settings, progress, result)
    if isinstance(reads[0][1].records, JsonLines | JsonDocument):
        return as_batches(parts, settings.day_first)
    return (batch.append_column(FILE_ID, integers(np.full(len(batch), file_id))) for file_id, batch in parts)


def _parts(reads: Reads, settings: Settings, progress: Progress, result: LoadResult) -> Iterator[tuple[int, Any]]:
    for entry, recognised in reads:
        records = recognised.records
        result.read_files += 1
        if isinstance(records, JsonLines | JsonDocument):
            parts: Iterable[Any] = records.stretches()
        else:
            parts = filter(len, records.batches(settings.day_first))
        try:
            for part in parts:
                progress(f"Reading file {result.read_files:,}, {entry.file}, line {_last_line(part):,}")
                yield entry.file_id, part
        except OSError as error:
            raise TurnledgerError(
                f"{entry.file}: reading failed ({error.strerror}). Nothing was changed. Run again when it is in place."
            ) from None
        reader = recognised.log_format.json
        if isinstance(records, JsonLines) and records.file.can_resume and reader and reader.can_resume:
            entry.resume_at_byte, entry.resume_at_line = records.next_byte, records.next_line
        else:
            entry.resume_at_byte = entry.resume_at_line = None


def _last_line(part: Stretch | Unread | pa.RecordBatch) -> int:
    if isinstance(part, Unread):
        return part.line
    return int(part.lines[-1] if isinstance(part, Stretch) else part["line"][-1].as_py())


def _note_table_leftovers(connection: Connection, reads: Reads, result: LoadResult) -> None:
    names = []
    for entry, recognised in reads:
        if not isinstance(recognised.records, JsonLines | JsonDocument):
            names += [{"file_id": entry.file_id, "name": name} for name in recognised.records.other_names]
            result.unknown_files += [f"{entry.file} (sheet {sheet})" for sheet in recognised.records.skipped_sheets]
    if names:
        insert_rows(connection, "unlisted_names", names)
