"""A file's bytes as blocks of whole UTF-8 lines, in bounded memory."""

import codecs
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

import xxhash

if TYPE_CHECKING:
    from turnledger.loading.s3 import S3Object

BLOCK_BYTES = 4 << 20
HEAD_BYTES = 64 << 10
MAX_RECORD_BYTES = 64 << 20
MAX_UNPACKED_BYTES = 2 << 30
# A log that is truncated while its writer keeps its place starts with NULs. Text in UTF-32 starts with three at most.
PADDING = bytes(4)
TOO_LONG = f"is longer than the limit of {MAX_RECORD_BYTES >> 20} MiB; log usage without the content"
CUT_SHORT = "and the rest of the file were not read: it"


class UnreadableError(Exception):
    """A file, or the rest of one, cannot be read. The message completes "this file ..."."""


@dataclass(frozen=True)
class RawFile:
    path: "Path | S3Object"
    size: int
    """Bytes added after the file was looked at are left for the next load."""
    modified_ns: int = 0
    _checksum: list[str] = field(default_factory=list, compare=False)
    """Of the whole file, once something has read it from end to end."""

    @cached_property
    def _first_bytes(self) -> bytes:
        with self.path.open("rb", buffering=0) as stream:
            return stream.read(4)

    @property
    def is_gzipped(self) -> bool:
        return self._first_bytes.startswith(b"\x1f\x8b")

    @cached_property
    def _padding(self) -> int:
        """How many bytes of padding lead the file. Offsets count from after them."""
        size = 0
        for block in self._stored_blocks(0, self.size) if self._first_bytes == PADDING else ():
            size += len(block) - len(rest := block.lstrip(b"\0"))
            if rest:
                break
        return size

    def blocks(self, start: int = 0, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        if self.is_gzipped:
            return _without_padding(self._unpacked_blocks(block_bytes))
        start += self._padding
        blocks = self._stored_blocks(start, self.size, block_bytes)
        return blocks if start or self._checksum else self._summed(blocks)

    def _summed(self, blocks: Iterable[bytes]) -> Iterator[bytes]:
        digest = xxhash.xxh3_128()
        for block in blocks:
            digest.update(block)
            yield block
        self._checksum.append(digest.hexdigest())

    def _stored_blocks(self, start: int, end: int, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        with self.path.open("rb", buffering=0) as stream:
            stream.seek(start)
            while start < end and (block := stream.read(min(block_bytes, end - start))):
                start += len(block)
                yield block

    def _unpacked_blocks(self, block_bytes: int) -> Iterator[bytes]:
        block = bytearray()
        try:
            with self.path.open("rb") as stored, gzip.open(stored) as stream:
                # Small reads, so that all that precedes any damage is delivered.
                while piece := stream.read1(block_bytes):
                    block += piece
                    if len(block) >= block_bytes:
                        yield bytes(block)
                        block.clear()
        except (EOFError, gzip.BadGzipFile, zlib.error):
            yield bytes(block)
            raise UnreadableError("has gzip data that is cut short or damaged; copy the file again") from None
        yield bytes(block)

    def head(self) -> bytes:
        return next(self.blocks(block_bytes=HEAD_BYTES), b"")

    @cached_property
    def encoding(self) -> str:
        return json.detect_encoding(self.head() if self.is_gzipped or self._padding else self._first_bytes)

    def text_head(self) -> str:
        return self.head().decode(self.encoding, errors="replace")

    def utf8_blocks(self, start: int = 0, block_bytes: int = BLOCK_BYTES) -> Iterator[bytes]:
        blocks = self.blocks(start, block_bytes)
        if self.encoding == "utf-8":
            return blocks
        return (text.encode() for text in codecs.iterdecode(blocks, self.encoding, errors="replace"))

    @property
    def can_resume(self) -> bool:
        """Whether an offset into the text is an offset into the file."""
        return not self.is_gzipped and self.encoding == "utf-8"

    def seekable(self) -> BinaryIO:
        """For Parquet and xlsx. Unpacked in memory, because a temporary file would put their content on disk."""
        if not self.is_gzipped:
            return self.path.open("rb")
        unpacked = io.BytesIO()
        for block in self.blocks():
            if unpacked.tell() > MAX_UNPACKED_BYTES:
                raise UnreadableError(f"unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB; unzip it first")
            unpacked.write(block)
        unpacked.seek(0)
        return unpacked

    def checksum(self) -> str:
        return self._checksum[0] if self._checksum and isinstance(self.path, Path) else self.checksums(0)[1]

    def checksums(self, earlier_size: int) -> tuple[str, str]:
        """Of the first `earlier_size` bytes and of the whole, in one pass. They tell growth from rewriting."""
        if not isinstance(self.path, Path):
            # An object is replaced whole, and its tag saves downloading it twice.
            return self.path.etag, self.path.etag
        digest = xxhash.xxh3_128()
        found = []
        for start, end in ((0, min(earlier_size, self.size)), (earlier_size, self.size)):
            for block in self._stored_blocks(start, end, 1 << 18) if start < end else ():
                digest.update(block)
            found.append(digest.hexdigest())
        return found[0], found[1]


def _without_padding(blocks: Iterator[bytes]) -> Iterator[bytes]:
    first = next(blocks)
    if first.startswith(PADDING):
        first = next(filter(None, (block.lstrip(b"\0") for block in chain([first], blocks))), b"")
    yield first
    yield from blocks


@dataclass(frozen=True)
class Lines:
    data: bytes | memoryview | None
    """Whole lines, or None in place of one line that is too long to hold."""
    size: int
    is_ended: bool = True
    """False for a last line with no line end."""
    start: int = 0
    """Where `data` begins in the block that it is a view of."""


def whole_lines(blocks: Iterable[bytes]) -> Iterator[Lines]:
    held: list[bytes] = []
    held_bytes = 0
    for block in blocks:
        end = block.rfind(b"\n") + 1
        if end:
            first_end = block.find(b"\n") + 1
            if held_bytes:
                size = held_bytes + first_end
                yield Lines(b"".join([*held, block[:first_end]]) if size <= MAX_RECORD_BYTES else None, size)
            start = first_end if held_bytes else 0
            if whole := memoryview(block)[start:end]:
                yield Lines(whole, len(whole), start=start)
            held, held_bytes = [], 0
        held_bytes += len(block) - end
        if held_bytes <= MAX_RECORD_BYTES:
            held.append(block[end:])
    if held_bytes:
        yield Lines(b"".join(held) if held_bytes <= MAX_RECORD_BYTES else None, held_bytes, is_ended=False)
