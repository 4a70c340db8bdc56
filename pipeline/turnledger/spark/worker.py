"""What a Spark worker does with a share of the new files: the ordinary readers, in a ledger of its own, to Parquet."""

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from turnledger.errors import TurnledgerError
from turnledger.ledger import LEDGER_FILE, open_ledger, write_info
from turnledger.loading.manifest import FileEntry, write_entries
from turnledger.loading.reading import read_files
from turnledger.loading.recognise import recognise
from turnledger.loading.streams import RawFile, UnreadableError
from turnledger.resources import PACKAGE_DIR, SQL_DIR, read_sql
from turnledger.results import LoadResult
from turnledger.settings import Settings, Source
from turnledger.spark.storage import Storage, read_parquet_sql

WRITTEN_TABLES = ("facts", "span_links", "rejected_records", "dropped_fields", "late_replies")


@dataclass(frozen=True)
class NewFile:
    entry: FileEntry
    file: RawFile
    source: Source


@dataclass(frozen=True)
class Job:
    settings: Settings
    storage: Storage
    info: dict[str, str]
    pruned_prints: list[Path]
    readers: str


def readers_fingerprint() -> str:
    sql = [path for folder in ("schema", "loading", "sources") for path in (SQL_DIR / folder).glob("*.sql")]
    paths = [SQL_DIR / "macros.sql", *sorted(sql), *sorted((PACKAGE_DIR / "loading").rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()


def read_share(job: Job, share: list[NewFile]) -> dict[str, Any]:
    """Each attempt writes a folder of its own, so one that Spark repeats adds nothing twice."""
    if job.readers != readers_fingerprint():
        raise TurnledgerError("A Spark worker has another version of turnledger. Install this one on every worker.")
    reads = []
    for new in share:
        try:
            recognised = recognise(new.file, new.source)
        except (OSError, UnreadableError):
            recognised = None
        if recognised is None or recognised.log_format.name != new.entry.log_format:
            raise TurnledgerError(
                f"{new.entry.file}: a Spark worker cannot read it. Nothing was changed. Mount the logs at the same "
                "path on every worker, or set spark.read_on_workers = false."
            )
        reads.append((new.entry, recognised))
    result, folder = LoadResult(), job.storage.new_folder("read")
    with (
        TemporaryDirectory() as scratch,
        open_ledger(Path(scratch) / LEDGER_FILE, job.settings, _unheard, write=True) as connection,
    ):
        connection.execute(read_sql("macros"))
        connection.execute(f"set threads = 1; insert into pruned_prints from {read_parquet_sql(job.pruned_prints)}")
        write_info(connection, **job.info)
        write_entries(connection, [entry for entry, _ in reads])
        read_files(connection, reads, job.settings, _unheard, result)
        for table in WRITTEN_TABLES:
            job.storage.write(connection, f"from {table}", folder / f"{table}.parquet")
    resume_at = [(entry.resume_at_byte, entry.resume_at_line) for entry, _ in reads]
    return {"folder": folder.name, "result": asdict(result), "resume_at": resume_at}


def _unheard(message: str) -> None:
    """A worker has nobody to show its progress to."""
