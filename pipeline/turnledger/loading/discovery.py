"""From paths, folders and globs to files, and the private keys and public names they go by."""

from __future__ import annotations

import glob
import hashlib
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from turnledger.errors import TurnledgerError, UsageError
from turnledger.files import TEMP_SUFFIX
from turnledger.loading.streams import RawFile

if TYPE_CHECKING:
    from turnledger.loading.s3 import S3Object
    from turnledger.settings import Settings, Source

TOOL_FOLDERS = {".git", ".venv", "__pycache__", "node_modules"}
PROJECT_ENTRIES = re.compile(r"turnledger\.toml|(rates|budgets|exchange_rates)\.csv|ledger\.duckdb.*|out|airflow")
# Claude Code names a project's folder after its path (-home-alice-app, C--Users-alice); an address names a person.
PERSONAL_NAME = re.compile(r"^-|^[A-Za-z]--|@")
NEUTRAL_FOLDER = re.compile(r"projects|subagents|[0-9a-f-]{36}")


@dataclass(frozen=True)
class FoundFile:
    path: Path
    """Absolute, with links resolved, so that one file has one key."""
    parts: tuple[str, ...]
    """Its name relative to the source."""
    source: Source
    remote: S3Object | None = None

    def raw_file(self) -> RawFile:
        if self.remote:
            return RawFile(self.remote, self.remote.size, self.remote.modified_ns)
        status = self.path.stat()
        return RawFile(self.path, status.st_size, status.st_mtime_ns)


def find_project(path: str | os.PathLike[str] | None) -> Path:
    return Path(path or os.environ.get("TURNLEDGER_PROJECT") or ".").expanduser().resolve()


def absolute(path: str | os.PathLike[str], base: Path) -> Path:
    """An object on S3 goes by /s3:/bucket/key, which no folder is relative to."""
    if not os.fspath(path).strip():
        raise UsageError("A path is empty, perhaps from a variable that is not set. Write . for the current folder.")
    return Path(f"/{path}") if str(path).startswith("s3://") else base / Path(path).expanduser()


def is_pattern(path: Path) -> bool:
    return bool(re.search(r"[*?\[]", str(path))) and not path.exists()


def find_sources(paths: list[str], project_dir: Path, settings: Settings) -> tuple[list[FoundFile], list[str]]:
    """The files under `paths`, or with none the configured ones; and the configured sources that match nothing."""
    from turnledger.settings import Source  # Not above: a load with nothing new does without pydantic.

    configured: dict[Path, FoundFile] = {}
    empty_sources = []
    is_remote_wanted = not paths or any(path.startswith("s3://") for path in paths)
    for source in settings.sources:
        if source.path.startswith("s3://") and not is_remote_wanted:
            continue
        files = list(_find_files(source, project_dir, project_dir))
        empty_sources += [] if files else [source.path]
        # The first source that matches a file gives its overrides.
        configured = {found.path: found for found in files} | configured
    if not paths:
        return list(configured.values()), empty_sources
    named: dict[Path, FoundFile] = {}
    for path in paths:
        given = absolute(path, Path.cwd())
        files = list(_find_files(Source(path=path, endpoint_url=_endpoint_of(path, settings)), Path.cwd(), project_dir))
        if not files and not given.is_dir():
            raise TurnledgerError(f"{path}: no file matches this path. Nothing was changed. Check its spelling.")
        empty_sources += [] if files else [path]
        named.update({found.path: configured.get(found.path, found) for found in files})
    return list(named.values()), [path for path in empty_sources if path in paths]


def _endpoint_of(path: str, settings: Settings) -> str | None:
    """That of a configured source in the same bucket."""
    return next((s.endpoint_url for s in settings.sources if s.path.split("/")[:3] == path.split("/")[:3]), None)


def _find_files(source: Source, base: Path, project_dir: Path) -> Iterator[FoundFile]:
    if source.path.startswith("s3://"):
        from turnledger.loading.s3 import list_objects

        for remote, parts in list_objects(source.path, source.endpoint_url):
            yield FoundFile(absolute(f"s3://{remote.bucket}/{remote.key}", base), parts, source, remote)
    else:
        yield from (FoundFile(Path(path), parts, source) for path, parts in local_files(source.path, base, project_dir))


def local_files(pattern: str, base: Path, project_dir: Path) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Each file's resolved path, and its name relative to the pattern."""
    given = absolute(pattern, base)
    root = next(path for path in (given, *given.parents) if not is_pattern(path))
    matches = [given]
    if root != given:
        names = glob.glob(str(given.relative_to(root)), root_dir=root, recursive=True)  # noqa: PTH207
        matches = [root / name for name in sorted(names)]
    for match in matches:
        if match.is_dir():
            prefix = match.relative_to(root).parts
            yield from _walk(str(match.resolve()), prefix, str(project_dir))
        elif match.is_file() and (match == given or not _belongs_to_project(match.resolve(), project_dir)):
            yield str(match.resolve()), match.relative_to(root).parts or (match.name,)


def _belongs_to_project(path: Path, project_dir: Path) -> bool:
    return path.is_relative_to(project_dir) and bool(PROJECT_ENTRIES.fullmatch(path.parts[len(project_dir.parts)]))


def _walk(
    folder: str, parts: tuple[str, ...], project_dir: str, above: frozenset[str] = frozenset()
) -> Iterator[tuple[str, tuple[str, ...]]]:
    for entry in sorted(os.scandir(folder), key=lambda entry: entry.name):
        is_ours = entry.name.endswith(TEMP_SUFFIX) or (folder == project_dir and PROJECT_ENTRIES.fullmatch(entry.name))
        if is_ours or entry.name in TOOL_FOLDERS:
            continue
        path = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
        if entry.is_dir() and path != folder and path not in above:
            yield from _walk(path, (*parts, entry.name), project_dir, above | {folder})
        elif entry.is_file():
            yield path, (*parts, entry.name)


class PathKeys:
    """Keyed hashes of paths. Inside the project they are relative, so that the project can be moved."""

    def __init__(self, hash_key: str, project_dir: Path) -> None:
        self._secret = bytes.fromhex(hash_key)
        self._project_prefix = f"{project_dir}{os.sep}"
        self.of_folders = cache(self._of_folders)
        self._shown_part = cache(self._show_part)

    def _hash(self, text: str, size: int) -> str:
        return hashlib.blake2b(os.fsencode(text), key=self._secret, digest_size=size).hexdigest()

    def of_path(self, path: Path) -> str:
        return self._hash(f"{path}{os.sep}".removeprefix(self._project_prefix), 16)

    def _of_folders(self, folder: Path) -> list[str]:
        return [self.of_path(folder), *(self.of_folders(folder.parent) if folder.parent != folder else ())]

    def shown_name(self, parts: tuple[str, ...], *, folders_are_private: bool = False) -> str:
        folders = (self._shown_part(part, folders_are_private) for part in parts[:-1])
        return "/".join([*folders, self._show_part(parts[-1], is_private=False)])

    def _show_part(self, part: str, is_private: bool) -> str:
        if PERSONAL_NAME.search(part) or (is_private and not NEUTRAL_FOLDER.fullmatch(part)):
            return f"h_{self._hash(part, 6)}"
        return part if part.isprintable() else "".join(sign if sign.isprintable() else "?" for sign in part)
