"""Runs a statement over a feed of records, and files what comes out: facts, bill rows, rejects and unlisted names."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

import duckdb
import numpy as np
import pyarrow as pa
from duckdb.func import ARROW, SPECIAL

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, fetch_dicts, insert_rows, set_variable, unlogged_fields
from turnledger.loading.batches import Feed, integers
from turnledger.loading.formats.base import Destination
from turnledger.loading.formats.events import FACTS
from turnledger.resources import read_sql
from turnledger.results import LoadResult

# They wait outside DuckDB's memory limit, so a slice ends once it has this many. A link is a fifth of a record's size.
MAX_WAITING, LINKS_TO_A_RECORD = 200_000, 5
# DuckDB would move each `where` ahead of the parsing that it tests, and so parse a record again for each mention.
# A join's condition that was pulled up would then stay up, leaving a cross product.
# And it takes a feed for one row, so it would hold all of it to join it to a small table.
UNWANTED_OPTIMIZERS = "filter_pushdown, filter_pullup, join_order, build_side_probe_side"


class Siding:
    """Takes from a running statement what cannot go straight to `facts`, until it has ended."""

    def __init__(self) -> None:
        self.batches: list[pa.RecordBatch] = []
        self.links: list[pa.RecordBatch] = []
        self.names: set[str] = set()
        self.numbered = 0
        self._numbering = Lock()

    def is_full(self) -> bool:
        links = sum(map(len, self.links)) // LINKS_TO_A_RECORD
        return sum(map(len, self.batches)) + links + len(self.names) >= MAX_WAITING

    def set_aside(self, records: pa.ChunkedArray) -> pa.Array:
        self.batches += map(pa.RecordBatch.from_struct_array, records.chunks)
        return pa.nulls(len(records), pa.bool_())

    def note_link(self, links: pa.ChunkedArray) -> pa.Array:
        self.links += map(pa.RecordBatch.from_struct_array, links.chunks)
        return pa.nulls(len(links), pa.bool_())

    def next_number(self, rows: pa.ChunkedArray) -> pa.Array:
        """Numbers a slice's records as they stream past. A sequence would keep the statement to one thread."""
        with self._numbering:
            self.numbered += len(rows)
            return integers(np.arange(self.numbered - len(rows), self.numbered))

    def note_names(self, texts: pa.ChunkedArray) -> pa.Array:
        """Each text is a file's id and one record's unlisted names, with NUL between them."""
        self.names.update(texts.unique().to_pylist())
        return pa.nulls(len(texts), pa.bool_())


@contextmanager
def open_siding(connection: Connection) -> Iterator[Siding]:
    siding = Siding()
    functions = dict.fromkeys([siding.set_aside, siding.note_link, siding.note_names], "boolean")
    functions[siding.next_number] = "bigint"
    for function, returns in functions.items():
        connection.create_function(
            function.__name__, function, None, returns, type=ARROW, null_handling=SPECIAL, side_effects=True
        )
    yield siding
    for function in functions:
        connection.remove_function(function.__name__)


def _hand_back(connection: Connection, name: str, batches: list[pa.RecordBatch], sql: str) -> None:
    connection.register(name, feed := Feed(batches[0].schema, batches))
    scan(connection, feed, sql)
    connection.unregister(name)
    batches.clear()


def scan(connection: Connection, feed: Feed, sql: str) -> int:
    """Runs a statement that reads the feed. Returns how many rows it wrote."""
    connection.execute(f"set disabled_optimizers = '{UNWANTED_OPTIMIZERS}'")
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


def store_rows(connection: Connection, feed: Feed, steps: str, destination: Destination, result: LoadResult) -> None:
    """Stores one slice of anything but facts. Its `steps` end in `checked`."""
    scan(connection, feed, f"create temp table checked_records as with {steps} from checked")
    _store_checked(connection, destination, result)


def store_facts(connection: Connection, feed: Feed, steps: str, siding: Siding, result: LoadResult) -> set[int]:
    """Stores one slice, whose `steps` end in `checked`. Returns its files that hold another reader's records too."""
    connection.execute(read_sql("loading/begin_slice"))
    siding.numbered = 0
    route = read_sql("loading/route_facts").replace("\nwith ", f"\nwith {steps},\n", 1)
    result.records += scan(connection, feed, route)
    rows = (text.split("\0") for text in siding.names)
    insert_rows(connection, "unlisted_names", ({"file_id": row[0], "name": name} for row in rows for name in row[1:]))
    siding.names.clear()
    if siding.links:
        _hand_back(connection, "links", siding.links, read_sql("loading/store_span_links"))
    if not siding.batches:
        return set()
    _hand_back(connection, "waiting", siding.batches, "create temp table checked_records as from waiting")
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


def _store_checked(connection: Connection, destination: Destination, result: LoadResult) -> None:
    connection.execute(read_sql(f"loading/store_{destination.table}") + read_sql("loading/store_rejects"))
    [counts] = fetch_dicts(connection, read_sql("queries/slice_counts"))
    for name, count in counts.items():
        setattr(result, name, getattr(result, name) + count)
    if counts["rejected"] and not result.first_rejects:
        result.first_rejects = fetch_dicts(connection, read_sql("queries/first_rejects"))
    connection.execute("drop table checked_records")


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
    if "notes" in missing:
        missing["notes"] += " using compression uncompressed"  # Mostly ids, as in `request_id`.
    if added := [f"alter table facts add column {name} {kind};" for name, kind in missing.items() if name in names]:
        connection.execute("".join(added))
        unlogged_fields(connection)
    set_variable(connection, "fact_columns", connection.table("facts").columns)
