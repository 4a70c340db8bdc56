"""Objects on S3-compatible storage, read by ranges into memory. Nothing is written to disk."""

import errno
import glob
import io
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import lru_cache
from typing import Any, BinaryIO

from turnledger.errors import TurnledgerError
from turnledger.loading.streams import BLOCK_BYTES


@dataclass(frozen=True)
class S3Object:
    client: Any
    bucket: str
    key: str
    etag: str
    size: int
    modified_ns: int

    def open(self, mode: str = "rb", buffering: int = -1) -> BinaryIO:
        return io.BufferedReader(_RangeReader(self))


class _RangeReader(io.RawIOBase):
    def __init__(self, target: S3Object) -> None:
        self._target = target
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._target.size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._target.size:
            return 0
        number, start = divmod(self._position, BLOCK_BYTES)
        piece = memoryview(_block(self._target, number))[start : start + len(buffer)]
        buffer[: len(piece)] = piece
        self._position += len(piece)
        return len(piece)


# Recognising a file looks at its start several times.
@lru_cache(maxsize=8)
def _block(target: S3Object, number: int) -> bytes:
    from botocore.exceptions import BotoCoreError, ClientError

    span = f"bytes={number * BLOCK_BYTES}-{min(target.size, (number + 1) * BLOCK_BYTES) - 1}"
    try:
        # IfMatch refuses an object that was replaced since it was listed, rather than mix two versions.
        reply = target.client.get_object(Bucket=target.bucket, Key=target.key, Range=span, IfMatch=target.etag)
        return bytes(reply["Body"].read())
    except (BotoCoreError, ClientError) as error:
        raise OSError(errno.EIO, _cause(error)) from None


def _cause(error: Exception) -> str:
    """The library's own messages can quote a principal's ARN or a key."""
    return str((getattr(error, "response", None) or {}).get("Error", {}).get("Code") or type(error).__name__)


def list_objects(url: str, endpoint_url: str | None) -> Iterator[tuple[S3Object, tuple[str, ...]]]:
    """The objects that s3://bucket/key names as a file, folder or glob, each with its name relative to that."""
    try:
        import boto3
        from botocore.exceptions import BotoCoreError, ClientError
    except ImportError:
        raise TurnledgerError(f'{url}: reading S3 needs an extra. Install it: pip install "turnledger[s3]"') from None
    bucket, _, path = url.removeprefix("s3://").partition("/")
    pattern = path.rstrip("/").split("/") if path.strip("/") else []
    fixed = next((at for at, part in enumerate(pattern) if glob.has_magic(part)), len(pattern))
    try:
        client = boto3.Session().client("s3", endpoint_url=endpoint_url)
        for page in client.get_paginator("list_objects_v2").paginate(
            Bucket=bucket, Prefix=re.split(r"[*?\[]", path)[0]
        ):
            for listed in page.get("Contents", []):
                parts = listed["Key"].split("/")
                if parts[-1] and _matches(parts, pattern):
                    # The listing's time is in seconds. The tag tells apart two versions of one second.
                    fraction = zlib.crc32(listed["ETag"].encode()) % 10**9
                    modified_ns = int(listed["LastModified"].timestamp()) * 10**9 + fraction
                    found = S3Object(client, bucket, listed["Key"], listed["ETag"], listed["Size"], modified_ns)
                    yield found, tuple(parts[fixed:] or parts[-1:])
    except (BotoCoreError, ClientError, ValueError) as error:
        raise TurnledgerError(
            f"{url}: could not be listed ({_cause(error)}). Nothing was changed. Check the bucket, endpoint_url, "
            "and that the AWS credentials in the environment allow s3:ListBucket and s3:GetObject."
        ) from None


def _matches(parts: list[str], pattern: list[str]) -> bool:
    """As on disk, a pattern that names a folder takes all that is in it."""
    if not pattern:
        return True
    if pattern[0] == "**":
        return any(_matches(parts[skipped:], pattern[1:]) for skipped in range(len(parts) + 1))
    return bool(parts) and fnmatchcase(parts[0], pattern[0]) and _matches(parts[1:], pattern[1:])
