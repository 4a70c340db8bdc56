"""What files hold, found by reading them into a ledger that is then thrown away. So it agrees with a real load."""

from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from turnledger import queries
from turnledger.build import Builder
from turnledger.ledger import LEDGER_FILE, Progress, open_ledger, transaction
from turnledger.loading.discovery import FoundFile, find_sources
from turnledger.loading.formats import RECORD_TABLES
from turnledger.loading.json_records import JsonDocument, JsonLines
from turnledger.loading.loader import Loader
from turnledger.loading.recognise import recognise, sample
from turnledger.loading.streams import UnreadableError
from turnledger.models import Runner
from turnledger.resources import read_sql
from turnledger.settings import Settings

SAMPLED_RECORDS = 50


def inspect_paths(
    names: list[str], project_dir: Path, settings: Settings, progress: Progress, output: queries.Output
) -> Any:
    files, _ = find_sources(names, project_dir, settings)
    with (
        TemporaryDirectory(prefix="turnledger-") as folder,
        open_ledger(Path(folder) / LEDGER_FILE, settings, progress, write=True) as connection,
    ):
        with transaction(connection):
            Builder(Path(folder), settings, progress).store_inputs(connection)
            Loader(connection, project_dir, settings, progress).load(files)
        Runner(connection, progress).build(["whole_facts"])
        stored = " union all ".join(f"select file_id from {table}" for table in RECORD_TABLES)
        connection.execute(read_sql("loading/macros") + f"create temp view stored_records as {stored}")
        # A new ledger numbers its files in the order they were given.
        unread = [{"file_id": number, **_unread_parts(found)} for number, found in enumerate(files, start=1)]
        return queries.fetch(connection, read_sql("queries/inspect"), {"unread": unread}, output)


def _unread_parts(found: FoundFile) -> dict[str, Any]:
    """What a format never looks at: in its own words, and by the names in the file's first records."""
    try:
        recognised = recognise(found.raw_file(), found.source)
    except (UnreadableError, OSError):
        recognised = None
    names: set[str] = set()
    reader = recognised and recognised.log_format.json
    if (
        recognised
        and reader
        and recognised.log_format.drops
        and isinstance(recognised.records, JsonLines | JsonDocument)
    ):
        known = {*reader.structure, *(column.split(".")[0] for column in found.source.columns.values())}
        known.update(
            name for structure in reader.structures.values() if isinstance(structure, dict) for name in structure
        )
        names = {name for record in islice(sample(recognised.records), SAMPLED_RECORDS) for name in record} - known
    return {"names": sorted(names), "drops": recognised.log_format.drops if recognised else ""}
