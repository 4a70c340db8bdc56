"""Has the cluster's workers read the new log files, and files the Parquet that they write in the ledger."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress, read_info
from turnledger.loading.discovery import FoundFile
from turnledger.loading.formats.events import FACTS
from turnledger.loading.manifest import FileEntry
from turnledger.loading.reading import Reads
from turnledger.loading.storing import add_fields
from turnledger.loading.streams import RawFile
from turnledger.resources import read_sql
from turnledger.results import LoadResult
from turnledger.settings import Settings
from turnledger.spark.catalog import describe
from turnledger.spark.cluster import open_cluster
from turnledger.spark.storage import read_parquet_sql
from turnledger.spark.worker import WRITTEN_TABLES, Job, NewFile, read_share, readers_fingerprint

# A task's start costs about as much as reading this much.
SHARE_BYTES = 128 << 20
REJECTS_SHOWN = 5


def read_on_workers(
    connection: Connection,
    project_dir: Path,
    settings: Settings,
    progress: Progress,
    reads: Reads,
    fresh: list[tuple[FileEntry, FoundFile]],
    result: LoadResult,
) -> Reads:
    """Returns the reads that are left: bills, objects on S3, and files that bear on what the ledger holds of them."""
    logs = {entry.file_id for entry, recognised in reads if recognised.log_format.destination is FACTS}
    files = [
        NewFile(entry, RawFile(found.path, entry.size_bytes, entry.modified_ns), found.source)
        for entry, found in fresh
        if entry.file_id in logs and entry.file_version == 1 and not found.remote
    ]
    if not files:
        return reads
    shares = _share_out(files)
    with open_cluster(connection, project_dir, settings, progress) as cluster:
        info = {name: value for name, value in read_info(connection).items() if name in ("hash_key", "pruned_before")}
        job = Job(settings, cluster.storage, info, cluster.export("pruned_prints"), readers_fingerprint())

        # Spark sends a nested function whole, so a worker needs turnledger but not its spark extra.
        def read_shares(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
            for number in (number for batch in batches for number in batch["id"].to_pylist()):
                try:
                    answer = read_share(job, shares[number])
                except TurnledgerError as error:
                    answer = {"error": str(error)}
                yield pa.record_batch({"id": [number], "answer": [json.dumps(answer)]})

        progress(f"Reading {len(files):,} files on Spark")
        answers = [json.loads(answer) for answer in cluster.map_tasks(read_shares, len(shares))]
    for share, answer in zip(shares, answers, strict=True):
        if "error" in answer:
            raise TurnledgerError(answer["error"])
        progress(f"Storing {share[0].entry.file}")
        _store(connection, cluster.storage.root / answer["folder"])
        _add_up(result, answer["result"])
        for new, resume_at in zip(share, answer["resume_at"], strict=True):
            new.entry.resume_at_byte, new.entry.resume_at_line = resume_at
    done = {new.entry.file_id for new in files}
    return [read for read in reads if read[0].file_id not in done]


def _share_out(files: list[NewFile]) -> list[list[NewFile]]:
    shares: list[list[NewFile]] = []
    room = 0
    for new in files:
        if new.file.size > room:
            shares.append([])
            room = SHARE_BYTES
        shares[-1].append(new)
        room -= new.file.size
    return shares


def _store(connection: Connection, folder: Path) -> None:
    sources = {table: read_parquet_sql([folder / f"{table}.parquet"]) for table in WRITTEN_TABLES}
    add_fields(connection, set(describe(connection, f"from {sources['facts']}")))
    connection.execute(read_sql("loading/begin_slice"))
    for table, source in sources.items():
        columns = "* replace (fact_id - 1 + getvariable('first_fact_id') as fact_id)" if table == "facts" else "*"
        connection.execute(f"insert into {table} by name select {columns} from {source}")


def _add_up(result: LoadResult, share: dict[str, Any]) -> None:
    for name, value in share.items():
        if isinstance(value, int | list):
            setattr(result, name, getattr(result, name) + value)
    del result.first_rejects[REJECTS_SHOWN:]
