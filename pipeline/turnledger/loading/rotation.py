"""Follows a log to its new name. Most rotations need no help, since the copies merge; these two kinds do:
a last row that was read cut short, and records that were unloaded."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress

import xxhash

from turnledger.ledger import Connection
from turnledger.loading.discovery import FoundFile, PathKeys
from turnledger.loading.manifest import FileEntry
from turnledger.loading.streams import RawFile, UnreadableError


def find_rotations(
    connection: Connection,
    keys: PathKeys,
    before: dict[str, FileEntry],
    vacated: set[str],
    fresh: list[tuple[FileEntry, FoundFile]],
) -> Iterator[tuple[FileEntry, FileEntry]]:
    """Pairs each `fresh` file with the entry, as it was, whose content it starts with.

    That entry is in the same folder, and its path is gone or is among the `vacated` ones, which hold something else.
    """
    cut = {
        file_id
        for (file_id,) in connection.execute("select distinct file_id from facts where is_provisional").fetchall()
    }
    by_folder: dict[str, list[FileEntry]] = defaultdict(list)
    for entry in before.values():
        if entry.unloaded_by or (entry.file_id in cut and entry.resume_at_byte is None):
            by_folder[entry.folder_keys[0]].append(entry)
    left: dict[str, list[FileEntry]] = {}
    for entry, found in fresh:
        folder = entry.folder_keys[0]
        if folder not in by_folder or found.remote:
            continue
        if folder not in left:
            present = {keys.of_path(path) for path in found.path.parent.iterdir()} - vacated
            left[folder] = [old for old in by_folder[folder] if old.path_key not in present]
        starts = _start_checksums(found.raw_file(), sorted({old.size_bytes for old in left[folder]}))
        yield from ((entry, old) for old in left[folder] if old.file_id != entry.file_id and old.checksum in starts)


def _start_checksums(file: RawFile, sizes: list[int]) -> set[str]:
    """Of the first so many bytes, unpacked: rotation often compresses."""
    digest, done, found = xxhash.xxh3_128(), 0, set()
    with suppress(UnreadableError):
        for block in file.blocks() if sizes else ():
            while sizes and sizes[0] - done <= len(block):
                length = sizes.pop(0) - done
                digest.update(block[:length])
                found.add(digest.hexdigest())
                block, done = block[length:], done + length
            if not sizes:
                break
            digest.update(block)
            done += len(block)
    return found
