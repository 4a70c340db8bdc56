"""Arrow batches on their way into DuckDB. Built from buffers, because `pyarrow.array` would import pandas."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from turnledger.loading.streams import BLOCK_BYTES

Numbers = NDArray[np.int64]

# What every record carries besides its content. `problem` rejects it before any reader sees it.
PLACE_FIELDS = [
    ("line", pa.int64()),
    ("is_provisional", pa.bool_()),
    ("is_unfinished", pa.bool_()),
    ("day_first", pa.bool_()),
    ("problem", pa.string()),
]
# A feed whose schema ends with this field fills it with each record's place in its slice.
RECORD_NUMBER = pa.field("record_number", pa.int64())


def integers(values: Numbers) -> pa.Array:
    return pa.Array.from_buffers(pa.int64(), len(values), [None, pa.py_buffer(np.ascontiguousarray(values, np.int64))])


def flags(value: bool | None, count: int) -> pa.Array:
    if value is None:
        return pa.nulls(count, pa.bool_())
    return pa.Array.from_buffers(
        pa.bool_(), count, [None, pa.py_buffer((b"\xff" if value else b"\0") * (count // 8 + 1))]
    )


def slices(data: bytes | memoryview, bounds: Numbers, kind: pa.DataType) -> pa.Array:
    """The pieces of `data` between neighbouring bounds, without copying them."""
    return pa.Array.from_buffers(
        kind, len(bounds) - 1, [None, pa.py_buffer(bounds.astype(np.int32)), pa.py_buffer(data)]
    )


def make_batch(schema: pa.Schema, lines: Numbers, **columns: Any) -> pa.RecordBatch:
    """A flag applies to every row, and a column that is not given is null."""
    given = {"line": integers(lines), "is_provisional": False} | columns
    count = len(lines)
    arrays = [
        pa.nulls(count, field.type) if value is None else flags(value, count) if isinstance(value, bool) else value
        for field in schema
        for value in [given.get(field.name)]
    ]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def problem_batch(schema: pa.Schema, line: int, problem: str, **columns: Any) -> pa.RecordBatch:
    text = problem.encode()
    return make_batch(schema, np.array([line]), problem=slices(text, np.array([0, len(text)]), pa.string()), **columns)


def regroup(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Joins the batches of small files, since DuckDB pays a fixed cost for each."""
    held: list[pa.RecordBatch] = []
    held_bytes = 0
    for batch in batches:
        size = batch.get_total_buffer_size()
        if size >= BLOCK_BYTES // 2:
            yield batch
            continue
        held.append(batch)
        held_bytes += size
        if held_bytes >= BLOCK_BYTES or len(held) >= 2048:
            yield pa.concat_batches(held)
            held, held_bytes = [], 0
    if held:
        yield pa.concat_batches(held)


class Feed:
    """Hands DuckDB the next slice of a stream of batches each time it is scanned.

    It offers only Arrow's C interface: given a pyarrow object, DuckDB imports pyarrow.dataset and pandas.
    """

    def __init__(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch], slice_rows: int) -> None:
        self._schema = schema
        self._batches = regroup(batches)
        self._slice_rows = slice_rows
        self.is_exhausted = False
        self.error: BaseException | None = None
        """What the stream raised. DuckDB would pass on only its text."""

    def _next_slice(self) -> Iterator[pa.RecordBatch]:
        rows = 0
        try:
            while rows < self._slice_rows:
                batch = next(self._batches)
                rows += batch.num_rows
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
