"""Answers a `load` that would find nothing new, without importing DuckDB or opening the ledger.

A receipt holds what the last load would say if it were repeated, and a hash of all that this depends on.
"""

import hashlib
import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

from turnledger import typed_json
from turnledger.errors import TurnledgerError
from turnledger.files import replacing
from turnledger.loading.discovery import PROJECT_ENTRIES, local_files
from turnledger.results import LoadResult, Totals

# Whoever opens the ledger for writing deletes it.
RECEIPT_FILE = "ledger.duckdb.receipt"


class Receipt:
    def __init__(self, project_dir: Path, names: Sequence[str], *, reconcile: bool) -> None:
        self._project_dir = project_dir
        self._path = project_dir / RECEIPT_FILE
        self._names = list(names)
        self._reconcile = reconcile

    def recall(self) -> LoadResult | None:
        """None unless a load would change nothing. Whatever is amiss is left for that load to report."""
        try:
            kept = typed_json.loads(self._path.read_text(encoding="utf-8"))
            if kept["ledger"] == self._ledger_stamp() and kept["inputs"] == self.inputs_stamp:
                return LoadResult(**kept["result"] | {"totals": Totals(**kept["result"]["totals"])})
        except (OSError, ValueError, LookupError, TypeError):
            pass
        return None

    def keep(self, stamp: str | None, result: LoadResult) -> None:
        """`stamp` dates from before the load, so that a file that changed during it is looked at again."""
        # A file may become readable without changing. And a file just read may be called empty only this once.
        is_said_once = result.read_files and (result.empty_files or any("(sheet " in f for f in result.unknown_files))
        if stamp is None or result.unreadable_files or is_said_once:
            return
        repeated = LoadResult(
            unchanged_files=result.read_files + result.unchanged_files,
            unknown_files=result.unknown_files,
            empty_files=result.empty_files,
            unfinished_files=result.unfinished_files,
            unloaded_files=result.unloaded_files,
            empty_sources=result.empty_sources,
            totals=result.totals,
        )
        with suppress(OSError), replacing(self._path) as beside:  # The load is stored, with a receipt or without.
            beside.touch(0o600)
            kept = {"ledger": self._ledger_stamp(), "inputs": stamp, "result": asdict(repeated)}
            beside.write_text(typed_json.dumps(kept), encoding="utf-8")

    def _ledger_stamp(self) -> list[int]:
        """Tells of a backup put in its place, or of another program's writing, finished or not."""
        ledger = self._path.with_suffix("")
        status = ledger.stat()
        has_log = ledger.with_name(f"{ledger.name}.wal").exists()
        return [status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, has_log]

    @cached_property
    def inputs_stamp(self) -> str | None:
        """None where this machine's files do not tell all: for S3, and for Spark's storage."""
        try:
            toml = self._project_dir / "turnledger.toml"
            settings = tomllib.loads(toml.read_text(encoding="utf-8-sig")) if toml.exists() else {}
            sources = [source["path"].strip() for source in settings.get("sources", [])]
            if "engine" in settings or any(path.startswith("s3://") for path in [*sources, *self._names]):
                return None
            return hashlib.sha256(repr(list(self._inputs(sources))).encode()).hexdigest()
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError, TurnledgerError):
            return None

    def _inputs(self, sources: list[str]) -> Iterator[object]:
        project_dir, here, package = self._project_dir, Path.cwd(), Path(__file__).parents[1]
        yield str(project_dir), str(here), self._names, self._reconcile
        for path in sorted(project_dir.iterdir()) if project_dir.exists() else ():
            if PROJECT_ENTRIES.fullmatch(path.name) and path.suffix in (".toml", ".csv"):
                yield path.name, path.read_bytes()
        price_list = find_spec("genai_prices")
        code = [str(package), price_list.origin if price_list and price_list.origin else ""]
        for base, patterns in ((project_dir, sources), (here, self._names), (package, code)):
            for pattern in patterns:
                yield (base / pattern).expanduser().is_dir()
                for file, parts in local_files(pattern, base, project_dir):
                    status = os.stat(file)  # noqa: PTH116
                    yield file, parts, status.st_size, status.st_mtime_ns, status.st_mode
