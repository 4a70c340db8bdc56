"""Stretches of files, cut into records, as Arrow batches. Many small files share a batch, and no byte is copied."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from turnledger.loading.batches import FILE_ID, PLACE_FIELDS, Numbers, flags, integers, make_batch, problem_batch
from turnledger.loading.streams import BLOCK_BYTES

SCHEMA = pa.schema([*PLACE_FIELDS, ("record", pa.binary_view()), FILE_ID])
# Arrow's view of a record holds its first 4 bytes, or all of one of up to 12.
PREFIX_BYTES, INLINE_BYTES = 4, 12


@dataclass(frozen=True, slots=True)
class Stretch:
    data: bytes | memoryview
    starts: Numbers
    ends: Numbers
    lines: Numbers
    is_provisional: bool = False


@dataclass(frozen=True, slots=True)
class Unread:
    """In place of what could not be cut into records."""

    line: int
    problem: str
    is_provisional: bool = False


def as_batches(parts: Iterable[tuple[int, Stretch | Unread]], day_first: bool | None) -> Iterator[pa.RecordBatch]:
    """Each part comes with its file's id."""
    held: list[tuple[int, Stretch]] = []
    held_bytes = 0
    for file_id, part in parts:
        if isinstance(part, Stretch):
            held.append((file_id, part))
            held_bytes += len(part.data)
        if held and (held_bytes >= BLOCK_BYTES // 2 or isinstance(part, Unread)):
            yield _joined(held, day_first)
            held, held_bytes = [], 0
        if isinstance(part, Unread):
            ids = integers(np.array([file_id]))
            yield problem_batch(SCHEMA, part.line, part.problem, is_provisional=part.is_provisional, file_id=ids)
    if held:
        yield _joined(held, day_first)


def _joined(held: list[tuple[int, Stretch]], day_first: bool | None) -> pa.RecordBatch:
    stretches = [stretch for _, stretch in held]
    owners = np.repeat(np.arange(len(held)), [len(stretch.lines) for stretch in stretches])
    return make_batch(
        SCHEMA,
        np.concatenate([stretch.lines for stretch in stretches]),
        record=_views(stretches, owners),
        is_provisional=flags(np.array([stretch.is_provisional for stretch in stretches])[owners]),
        day_first=day_first,
        file_id=integers(np.array([file_id for file_id, _ in held])[owners]),
    )


def _views(stretches: list[Stretch], owners: Numbers) -> pa.Array:
    starts = np.concatenate([stretch.starts for stretch in stretches])
    sizes = np.concatenate([stretch.ends for stretch in stretches]) - starts
    cells = np.empty((len(starts), 4), np.int32)
    cells[:, 0], cells[:, 2], cells[:, 3] = sizes, owners, starts
    is_short = sizes <= INLINE_BYTES
    steps = np.arange(INLINE_BYTES if is_short.any() else PREFIX_BYTES)
    leading = np.concatenate(
        [np.frombuffer(each.data, np.uint8).take(each.starts[:, None] + steps, mode="clip") for each in stretches]
    )
    cells.view(np.uint8)[:, 4:8] = leading[:, :PREFIX_BYTES]
    if is_short.any():
        cells.view(np.uint8)[is_short, 4:] = leading[is_short] * (steps < sizes[is_short, None])
    buffers = [None, pa.py_buffer(cells), *(pa.py_buffer(stretch.data) for stretch in stretches)]
    return pa.Array.from_buffers(pa.binary_view(), len(starts), buffers)
