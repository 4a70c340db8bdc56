"""Writing files so that a reader, or a crash, sees the old content or the new and never a part."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from turnledger.errors import TurnledgerError

TEMP_SUFFIX = ".turnledger-tmp"
LOCK_FILE = ".turnledger.lock"


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as beside:
        beside.write_bytes(content)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A name beside `path` to write to. Once that is done and on disk, it takes the place of `path`."""
    beside = path.with_name(f".{path.name}.{secrets.token_hex(4)}{TEMP_SUFFIX}")
    try:
        yield beside
        with beside.open("r+b") as file:
            os.fsync(file.fileno())
        beside.replace(path)
    finally:
        beside.unlink(missing_ok=True)


@contextmanager
def writing_folder(folder: Path, wait_seconds: float) -> Iterator[None]:
    """Makes the folder and keeps other writers out, so any temporary file in it is a dead run's and can go."""
    from filelock import FileLock, Timeout

    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / LOCK_FILE, timeout=wait_seconds):
            for stale in folder.glob(f".*{TEMP_SUFFIX}"):
                stale.unlink()
            yield
    except Timeout:
        raise TurnledgerError(
            f"Another run is still writing to {folder} after {wait_seconds:g} s. "
            "Run again when it is done, or raise wait_seconds in turnledger.toml."
        ) from None
    except OSError as error:
        raise TurnledgerError(
            f"{error.filename2 or error.filename or folder}: could not be written ({error.strerror}). The ledger is "
            f"unharmed and no file is half-written. Check that {folder} is a folder you may write to and that the "
            "disk has room, then run again."
        ) from None
