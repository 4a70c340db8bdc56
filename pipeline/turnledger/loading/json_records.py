"""Cuts JSON Lines and JSON documents into records with their true line numbers. DuckDB parses the records.

DuckDB's own JSON reader skips blank lines, so it cannot say where a bad record is, and it cannot resume a file.
"""

import io
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

import numpy as np

from turnledger.loading.batches import Numbers
from turnledger.loading.streams import (
    BLOCK_BYTES,
    CUT_SHORT,
    HEAD_BYTES,
    MAX_RECORD_BYTES,
    TOO_LONG,
    RawFile,
    UnreadableError,
    whole_lines,
)
from turnledger.loading.stretches import Stretch, Unread


def _positions(data: bytes | memoryview, character: str) -> Numbers:
    return np.flatnonzero(np.frombuffer(data, np.uint8) == ord(character))


def _line_bounds(data: bytes | memoryview, start: int) -> Numbers:
    """Twice as quick as comparing every byte. A stream over the whole block shares it, where a view would be copied."""
    stream = io.BytesIO(data.obj if isinstance(data, memoryview) else data)
    stream.seek(start)
    bounds = np.fromiter(chain([0], map(len, stream)), np.int64).cumsum()
    return bounds if bounds[-1] == len(data) else bounds[:-1]


@dataclass
class JsonLines:
    file: RawFile
    next_byte: int = 0
    next_line: int = 1
    """With next_byte, the start of the first line not yet read to its end."""

    def stretches(self, block_bytes: int = BLOCK_BYTES) -> Iterator[Stretch | Unread]:
        try:
            for lines in whole_lines(self.file.utf8_blocks(self.next_byte, block_bytes)):
                if lines.data is None:
                    count = 1
                    yield Unread(self.next_line, TOO_LONG, not lines.is_ended)
                else:
                    bounds = _line_bounds(lines.data, lines.start)
                    count = len(bounds) - 1
                    numbers = np.arange(self.next_line, self.next_line + count)
                    yield Stretch(lines.data, bounds[:-1], bounds[1:], numbers, not lines.is_ended)
                if lines.is_ended:
                    self.next_byte += lines.size
                    self.next_line += count
        except UnreadableError as error:
            yield Unread(self.next_line, f"{CUT_SHORT} {error}")

    def texts(self) -> Iterator[bytes]:
        """Record by record, for a look at the first few."""
        with suppress(UnreadableError):
            for lines in whole_lines(self.file.utf8_blocks(self.next_byte, HEAD_BYTES)):
                yield from io.BytesIO(lines.data or b"\n")


@dataclass
class JsonDocument:
    """Objects in an array or one after another, on any number of lines; at depth 1, inside a wrapping object."""

    file: RawFile
    depth: int

    def stretches(self, block_bytes: int = BLOCK_BYTES) -> Iterator[Stretch | Unread]:
        rest, line, depth = b"", 1, 0
        try:
            for block in self.file.utf8_blocks(block_bytes=block_bytes):
                data = rest + block
                starts, ends = _object_bounds(data, self.depth - depth)
                if len(ends):
                    line_ends = _positions(data, "\n")
                    # An object after a colon is a field of the wrapper, such as its metadata.
                    text = np.frombuffer(data, np.uint8)
                    kept = np.flatnonzero(
                        (text[starts - 1] != ord(":")) & (text[starts - 2] != ord(":")) | (starts < 2)
                    )
                    if len(kept):
                        yield Stretch(data, starts[kept], ends[kept], line + np.searchsorted(line_ends, starts[kept]))
                    line += int(np.searchsorted(line_ends, ends[-1]))
                    data, depth = data[ends[-1] :], self.depth
                rest = data
                if len(rest) > MAX_RECORD_BYTES:
                    raise UnreadableError(f"has a record that is never closed or {TOO_LONG}")
            if depth + _braces(rest)[1][-1:].sum() != 0 or (b"{" in rest and not self.depth):
                raise UnreadableError("has a quote or brace that is never closed; repair it or export it again")
        except UnreadableError as error:
            line += rest.count(b"\n", 0, max(0, rest.find(b"{")))
            yield Unread(line, f"{CUT_SHORT} {error}")

    def texts(self) -> Iterator[bytes]:
        for part in self.stretches(16 * HEAD_BYTES):
            if isinstance(part, Stretch):
                yield from (bytes(part.data[start:end]) for start, end in zip(part.starts, part.ends, strict=True))


def _braces(data: bytes) -> tuple[Numbers, Numbers]:
    """Where the braces outside strings are, and the depth after each."""
    plain = data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
    places = np.union1d(_positions(plain, "{"), _positions(plain, "}"))
    places = places[np.searchsorted(_positions(plain, '"'), places) % 2 == 0]
    return places, np.cumsum(np.where(np.frombuffer(plain, np.uint8)[places] == ord("{"), 1, -1))


def _object_bounds(data: bytes, depth: int) -> tuple[Numbers, Numbers]:
    places, depths = _braces(data)
    before = np.concatenate([[0], depths])[:-1]
    ends = places[(before == depth + 1) & (depths == depth)] + 1
    return places[(before == depth) & (depths == depth + 1)][: len(ends)], ends
