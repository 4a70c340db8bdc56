"""Stores the plain lines of a large file of cost events in one pass, through the usual reader and checks.

The usual way parses every listed field and holds each slice, to sort out rejects and unknown names. A large log mostly
has neither, and uses few fields, so those lines can go straight to `facts`. Any other line is left for the usual way.
"""

import json
from collections.abc import Iterable, Iterator
from copy import copy
from itertools import islice

import numpy as np
import pyarrow as pa

from turnledger.ledger import Connection, set_variable
from turnledger.loading import json_records
from turnledger.loading.batches import Feed, Numbers
from turnledger.loading.feeding import FOR_COMPANION, add_fields, define_records, scan
from turnledger.loading.formats.base import text
from turnledger.loading.formats.events import EVENT_FIELDS, FACTS
from turnledger.loading.json_records import JsonLines
from turnledger.loading.manifest import FileEntry
from turnledger.loading.recognise import SAMPLE_RECORDS, Recognised, sample
from turnledger.resources import read_sql

MIN_BYTES = 32 << 20


def plain_fields(connection: Connection, recognised: Recognised) -> list[str]:
    """The fields that the file's first records use, or none where the shortcut does not apply."""
    lines = recognised.records
    if (
        recognised.log_format.name != "events"
        or not isinstance(lines, JsonLines)
        or lines.file.size - lines.next_byte < MIN_BYTES
        or connection.execute("select 1 from pruned_prints limit 1").fetchall()
    ):
        return []
    names = {name for record in islice(sample(copy(lines)), SAMPLE_RECORDS) for name in record}
    return [name for name in EVENT_FIELDS if name in names] if names <= set(EVENT_FIELDS) else []


def store_plain_lines(
    connection: Connection, entry: FileEntry, fields: list[str], batches: Iterable[pa.RecordBatch]
) -> tuple[int, Numbers | None]:
    """Returns how many lines were stored and, unless that was all of them, which."""
    offered = 0

    def counted() -> Iterator[pa.RecordBatch]:
        nonlocal offered
        for batch in batches:
            offered += batch.num_rows
            yield batch

    [(last_fact_id,)] = connection.execute("select coalesce(max(fact_id), 0) from facts").fetchall()
    # With only these fields listed, a line that has another counts as having a dropped name.
    for name, value in {
        "structure": json.dumps(text(*fields)),
        "event_fields": fields,
        "squashed_fields": [""],
        "for_companion": FOR_COMPANION,
        "last_fact_id": last_fact_id,
        "file_version": entry.file_version,
    }.items():
        set_variable(connection, name, value)
    add_fields(connection, {name.removesuffix("_actual") for name in fields})
    feed = Feed(json_records.SCHEMA.append(pa.field("file_id", pa.int64())), counted(), slice_rows=1 << 62)
    connection.register("json_records", feed)
    define_records(connection, read_sql("sources/events_json"), FACTS)
    connection.execute(f"create temp view checked_lines as\n{read_sql('loading/check_records')}")
    stored = scan(connection, feed, read_sql("loading/store_plain_lines"))
    connection.execute("drop view checked_lines; drop view records")
    connection.unregister("json_records")
    if stored == offered:
        return stored, None
    lines = connection.execute("select line from facts where fact_id > ? order by line", [last_fact_id]).fetchnumpy()
    return stored, np.asarray(lines["line"])
