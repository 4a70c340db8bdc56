"""Arrow batches on their way into DuckDB. Built from buffers, because `pyarrow.array` would import pandas."""

import sys
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

Numbers = NDArray[np.int64]

VECTOR_ROWS = 2048
MAX_BATCH_BYTES = 32 << 20

# What every record carries besides its content. `problem` rejects it before any reader sees it.
PLACE_FIELDS = [
    ("line", pa.int64()),
    ("is_provisional", pa.bool_()),
    ("is_unfinished", pa.bool_()),
    ("day_first", pa.bool_()),
    ("problem", pa.string()),
]
FILE_ID = pa.field("file_id", pa.int64())
# A feed whose schema ends with this field fills it with each record's place in its slice.
RECORD_NUMBER = pa.field("record_number", pa.int64())


def integers(values: Numbers) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(np.ascontiguousarray(values, np.int64))])


def flags(values: NDArray[np.bool_]) -> pa.Array:
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(np.packbits(values, bitorder="little"))])


def make_batch(schema: pa.Schema, lines: Numbers, **columns: Any) -> pa.RecordBatch:
    """A flag applies to every row, and a column that is not given is null."""
    given = {"line": integers(lines), "is_provisional": False} | columns
    count = len(lines)

    def column(field: pa.Field) -> pa.Array:
        value = given.get(field.name)
        if value is None:
            return pa.nulls(count, field.type)
        return flags(np.full(count, value)) if isinstance(value, bool) else value

    return pa.RecordBatch.from_arrays(list(map(column, schema)), schema=schema)


def problem_batch(schema: pa.Schema, line: int, problem: str, **columns: Any) -> pa.RecordBatch:
    text = problem.encode()
    buffers = [None, pa.py_buffer(np.array([0, len(text)], np.int32)), pa.py_buffer(text)]
    return make_batch(schema, np.array([line]), problem=pa.Array.from_buffers(pa.string(), 1, buffers), **columns)


def regroup(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Batches of whole vectors, since a reader's SQL costs a millisecond or two for each, however few its rows."""
    held: list[pa.RecordBatch] = []
    held_rows = held_bytes = 0
    for batch in batches:
        held_rows += batch.num_rows
        held_bytes += batch.get_total_buffer_size()
        if held_rows < VECTOR_ROWS and held_bytes < MAX_BATCH_BYTES:
            held.append(batch)
            continue
        spare = held_rows % VECTOR_ROWS if held_rows >= VECTOR_ROWS else 0
        yield pa.concat_batches([*held, batch[: batch.num_rows - spare]])
        held = [batch[-spare:]] if spare else []
        held_rows, held_bytes = spare, sum(rest.get_total_buffer_size() for rest in held)
    if held:
        yield pa.concat_batches(held)


class Feed:
    """Hands DuckDB the next slice of a stream of batches each time it is scanned.

    It offers only Arrow's C interface: given a pyarrow object, DuckDB imports pyarrow.dataset and pandas.
    """

    def __init__(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch], slice_rows: int = sys.maxsize) -> None:
        self._slice_rows = slice_rows
        self._schema = schema
        self._batches = regroup(batches)
        self.is_full: Callable[[int], bool] = lambda size: False
        """Given the slice's bytes so far, it may end the slice."""
        self.is_exhausted = False
        self.error: BaseException | None = None
        """What the stream raised. DuckDB would pass on only its text."""

    def _next_slice(self) -> Iterator[pa.RecordBatch]:
        rows = size = 0
        try:
            while not rows or (rows < self._slice_rows and not self.is_full(size)):
                batch = next(self._batches)
                rows += batch.num_rows
                size += batch.get_total_buffer_size()
                if RECORD_NUMBER in self._schema:
                    batch = batch.append_column(RECORD_NUMBER, integers(np.arange(rows - batch.num_rows, rows)))
                yield batch
        except StopIteration:
            self.is_exhausted = True
        except (Exception, KeyboardInterrupt) as error:
            self.error = error

    def __arrow_c_schema__(self) -> object:
        return self._schema.__arrow_c_schema__()

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return pa.RecordBatchReader.from_batches(self._schema, self._next_slice()).__arrow_c_stream__()
