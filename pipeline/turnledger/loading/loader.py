"""Decides what of each file is new, has it read, and keeps the manifest. The caller holds the transaction."""

from collections import defaultdict
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from turnledger.errors import TurnledgerError
from turnledger.ledger import Connection, Progress, note_state_changed, read_info, set_variable
from turnledger.loading.discovery import FoundFile, PathKeys, local_files
from turnledger.loading.formats import FILE_TABLES, RECORD_TABLES
from turnledger.loading.formats.mapped import require_mapped_counts
from turnledger.loading.manifest import FileEntry, delete_for_files, file_ids, read_manifest, write_entries
from turnledger.loading.pruned import add_late_replies, erased_names
from turnledger.loading.rotation import find_rotations
from turnledger.loading.streams import RawFile, UnreadableError
from turnledger.models import Runner
from turnledger.resources import read_sql
from turnledger.results import LoadResult, UnloadResult
from turnledger.settings import Settings
from turnledger.spark import require_extra

if TYPE_CHECKING:
    from turnledger.loading.recognise import Recognised

UNKNOWN_FORMAT = "is in no known format"


@dataclass
class _Plan:
    """The files of one load, by what happens to the facts they already have in the ledger."""

    reads: "list[tuple[FileEntry, Recognised]]" = field(default_factory=list)
    resumed: list[FileEntry] = field(default_factory=list)  # Grown: only the provisional last line goes.
    replaced: list[FileEntry] = field(default_factory=list)  # Grown, but read from the start: this version goes.
    rewritten: list[FileEntry] = field(default_factory=list)  # All stay, beside the new version's.
    reinterpreted: list[FileEntry] = field(default_factory=list)  # Rewritten, and read with other settings.
    outdated: list[FileEntry] = field(default_factory=list)  # Hold records that were read with other settings.
    departed: list[tuple[int, int]] = field(default_factory=list)  # A file's id, and its last version that is gone.
    restored: list[FileEntry] = field(default_factory=list)
    fresh: list[tuple[FileEntry, FoundFile]] = field(default_factory=list)  # New, or rewritten.
    unsummed: list[tuple[FileEntry, RawFile]] = field(default_factory=list)
    vacated: set[str] = field(default_factory=set)  # The keys of paths that no longer hold what they held.


class Loader:
    def __init__(self, connection: Connection, project_dir: Path, settings: Settings, progress: Progress) -> None:
        self._connection = connection
        self._project_dir = project_dir
        self._settings = settings
        self._progress = progress
        self._keys = PathKeys(read_info(connection)["hash_key"], project_dir)
        self._manifest = read_manifest(connection)

    def load(self, files: Iterable[FoundFile], restore: Iterable[Path] = ()) -> LoadResult:
        """`restore` holds the paths that the user named, which brings them back if they were unloaded."""
        result, plan = LoadResult(), _Plan()
        restore_keys = {self._keys.of_path(path) for path in restore}
        before = {key: replace(entry) for key, entry in self._manifest.items()}
        seen = []
        folders: dict[str, Path] = {}
        for count, (found, entry) in enumerate(self._with_entries(files), start=1):
            self._progress(f"Looking at file {count:,}")
            if entry.unloaded_by and restore_keys & {entry.path_key, entry.unloaded_by}:
                entry.unloaded_by, entry.reader_options = None, "restored"
                plan.restored.append(entry)
            self._plan_file(found, entry, plan, result)
            seen.append(entry)
            if not found.remote:
                folders[entry.folder_keys[0]] = found.path.parent
        if plan.fresh and before:
            self._follow_rotations(before, plan, restore_keys)
            plan.departed = self._departed(plan, seen)
        if plan.reads and before:
            plan.outdated = self._outdated(before, plan, folders)
        result.unloaded_files = [entry.file for entry in seen if entry.unloaded_by]

        def changed_entries() -> list[FileEntry]:
            return [entry for key, entry in self._manifest.items() if entry != before.get(key)]

        if plan.reads:
            write_entries(self._connection, changed_entries())
            self._read(plan, result)
        write_entries(self._connection, changed_entries())
        overrides = [e.overrides for e in self._manifest.values()][: len(before)]
        if plan.reads or overrides != [e.overrides for e in before.values()]:
            note_state_changed(self._connection)
        result.unfinished_files = self._column("select file from files semi join rejected_records as waiting "
            "on files.file_id = waiting.file_id and waiting.is_unfinished order by file")  # fmt: skip
        return result

    def _column(self, sql: str) -> list[str]:
        return [value for (value,) in self._connection.execute(sql).fetchall()]

    def _with_entries(self, files: Iterable[FoundFile]) -> list[tuple[FoundFile, FileEntry]]:
        """A new file that is named after an erased conversation loses its name before anything can show it."""
        known_files = len(self._manifest)
        pairs = [(found, self._entry_for(found)) for found in files]
        new = [entry for _, entry in pairs if entry.file_id > known_files]
        erased = erased_names(self._connection, [entry.file for entry in new])
        for entry in new:
            if entry.file in erased:
                entry.file = entry.hidden_name
        return pairs

    def _entry_for(self, found: FoundFile) -> FileEntry:
        key = self._keys.of_path(found.path)
        if key not in self._manifest:
            folder_keys = self._keys.of_folders(found.path.parent)
            self._manifest[key] = FileEntry(len(self._manifest) + 1, key, folder_keys, file="")
        entry, source = self._manifest[key], found.source
        entry.file = entry.file or self._keys.shown_name(found.parts)
        entry.workload, entry.is_billed_per_token = source.workload, source.billing == "per-token"
        entry.provider = source.provider and source.provider.lower()
        entry.region = source.region and source.region.lower()
        return entry

    def _plan_file(self, found: FoundFile, entry: FileEntry, plan: _Plan, result: LoadResult) -> None:
        source = found.source
        options = f"{source.format},{self._settings.date_order},{[*source.reader_options.values()]},{source.columns}"
        try:
            file = found.raw_file()
            same_options = entry.reader_options == options
            if same_options and (entry.size_bytes, entry.modified_ns) == (file.size, file.modified_ns):
                result.unchanged_files += 1
                entry.problem = None
                return
            # Imported here: a night with nothing new needs neither pyarrow nor numpy.
            from turnledger.loading.json_records import JsonDocument, JsonLines
            from turnledger.loading.recognise import SAMPLE_RECORDS, has_no_records, recognise, sample

            recognised = recognise(file, source)
            if recognised is None:
                entry.problem = None if has_no_records(file) else UNKNOWN_FORMAT
                plan.vacated.add(entry.path_key)
                (result.unknown_files if entry.problem else result.empty_files).append(entry.file)
                return
            if source.columns and isinstance(recognised.records, JsonLines | JsonDocument):
                require_mapped_counts(source.columns, islice(sample(copy(recognised.records)), SAMPLE_RECORDS))
            # A new file's checksum decides nothing yet, so it is taken while the file is being read.
            earlier_checksum, checksum = file.checksums(entry.size_bytes) if entry.checksum else ("", None)
            plan.unsummed += [] if checksum else [(entry, file)]
        except (UnreadableError, OSError) as error:
            entry.problem = f"cannot be opened: {error.strerror}" if isinstance(error, OSError) else str(error)
            result.unreadable_files[entry.file] = entry.problem
            return

        has_grown = earlier_checksum == entry.checksum
        if has_grown and same_options and checksum == entry.checksum:
            result.unchanged_files += 1
        else:
            plan.reads.append((entry, recognised))
            if has_grown and same_options and entry.resume_at_byte and isinstance(recognised.records, JsonLines):
                recognised.records.next_byte = entry.resume_at_byte
                recognised.records.next_line = entry.resume_at_line or 1
                plan.resumed.append(entry)
            elif has_grown:
                plan.replaced.append(entry)
            else:
                plan.rewritten += [entry] if entry.file_version else []
                plan.reinterpreted += [entry] if entry.file_version and not same_options else []
                plan.fresh.append((entry, found))
                plan.vacated.add(entry.path_key)
                entry.file_version += 1
        if recognised.log_format.folders_are_private and entry.log_format is None and entry.file != entry.hidden_name:
            entry.file = self._keys.shown_name(found.parts, folders_are_private=True)
        entry.log_format, entry.problem, entry.reader_options = recognised.log_format.name, None, options
        entry.size_bytes, entry.modified_ns, entry.checksum = file.size, file.modified_ns, checksum

    def _follow_rotations(self, before: dict[str, FileEntry], plan: _Plan, restore_keys: set[str]) -> None:
        for entry, old in list(find_rotations(self._connection, self._keys, before, plan.vacated, plan.fresh)):
            for table in FILE_TABLES:
                delete_for_files(
                    self._connection, table, [old], f"is_provisional and file_version = {old.file_version}"
                )
            if old.unloaded_by and entry.path_key not in restore_keys:
                entry.unloaded_by = old.unloaded_by
                self._connection.execute(
                    "insert into unloaded_records select ?, record_key, copies from unloaded_records where file_id = ?",
                    [entry.file_id, old.file_id],
                )

    def _departed(self, plan: _Plan, seen: list[FileEntry]) -> list[tuple[int, int]]:
        """What is no longer where it was read, and could have moved into a source with another workload."""
        labels = {entry.workload for entry, _ in plan.fresh}
        others = [entry for entry in self._manifest.values() if entry.file_version and labels - {entry.workload}]
        present = {entry.path_key for entry in seen}
        if any(entry.path_key not in present for entry in others):
            present.update(
                self._keys.of_path(Path(path))
                for source in self._settings.sources
                for path, _ in local_files(source.path, self._project_dir, self._project_dir)
            )
        # Emptied, or replaced by something that is no log.
        present -= plan.vacated - {entry.path_key for entry, _ in plan.fresh}
        versions = ((entry.file_id, entry.file_version - (entry.path_key in present)) for entry in others)
        return [(file_id, version) for file_id, version in versions if version]

    def _outdated(self, before: dict[str, FileEntry], plan: _Plan, folders: dict[str, Path]) -> list[FileEntry]:
        """Earlier versions of files, and files that are gone, whose folder is now read with other settings."""
        read = {entry.path_key: entry for entry, _ in plan.reads}
        options = defaultdict(set)
        for entry in read.values():
            options[entry.folder_keys[0], entry.log_format].add(entry.reader_options)
        present: dict[str, set[str]] = {}
        outdated = []
        for key, old in before.items():
            folder = old.folder_keys[0]
            if not options.get((folder, old.log_format), set()) - {old.reader_options}:
                continue
            if key in read:
                if read[key].file_version > 1 and read[key].reader_options != old.reader_options:
                    outdated.append(old)
            elif folder in folders:
                if folder not in present:
                    present[folder] = {self._keys.of_path(path) for path in folders[folder].iterdir()} - plan.vacated
                outdated += [] if key in present[folder] else [old]
        return outdated

    def _read(self, plan: _Plan, result: LoadResult) -> None:
        from turnledger.loading.reading import read_files

        connection = self._connection
        delete_for_files(connection, "unloaded_records", plan.restored)
        for table in FILE_TABLES:
            this_version = (
                f"file_version = (select files.file_version from files where files.file_id = {table}.file_id)"
            )
            delete_for_files(connection, table, plan.resumed, f"is_provisional and {this_version}")
            delete_for_files(connection, table, plan.replaced, this_version)
        delete_for_files(connection, "rejected_records", plan.resumed, "is_provisional")
        delete_for_files(connection, "rejected_records", plan.replaced + plan.rewritten)

        dropped_sql = "select distinct field from dropped_fields order by field"
        dropped_before = set(self._column(dropped_sql))
        delete_for_files(connection, "dropped_fields", plan.replaced)
        read_files(connection, self._left_by_spark(plan, result), self._settings, self._progress, result)
        if result.already_pruned:
            result.grown_calls = add_late_replies(connection)
        for entry, file in plan.unsummed:
            entry.checksum = file.checksum()
        result.dropped_fields = [name for name in self._column(dropped_sql) if name not in dropped_before]

        if plan.reinterpreted:
            self._run_on_files("forget_reinterpreted", "reinterpreted_files", plan.reinterpreted)
        if plan.outdated:
            set_variable(connection, "read_files", file_ids([entry for entry, _ in plan.reads]))
            self._run_on_files("forget_moved", "outdated_files", plan.outdated)
        if plan.departed:
            set_variable(connection, "departed", [list(pair) for pair in plan.departed])
            self._run_on_files("forget_relabelled", "fresh_files", [entry for entry, _ in plan.fresh])
        # A transcript often has no usage, but an export with none was probably made from the wrong data.
        if exports := [entry for entry, _ in plan.fresh if entry.log_format in ("otel", "langfuse", "litellm")]:
            set_variable(connection, "fresh_files", file_ids(exports))
            result.empty_files += self._column(read_sql("queries/files_without_records"))

        from_start = plan.replaced + [entry for entry, _ in plan.fresh]
        if reread := [entry for entry in from_start if entry.unloaded_by or entry.file_version > 1]:
            self._run_on_files("forget_repeats", "reread_files", reread)
            result.corrected_files = self._column(read_sql("queries/overlapping_versions"))

    def _left_by_spark(self, plan: _Plan, result: LoadResult) -> "list[tuple[FileEntry, Recognised]]":
        settings = self._settings
        if settings.engine != "spark" or not settings.spark.read_on_workers:
            return plan.reads
        require_extra()
        from turnledger.spark.reading import read_on_workers

        return read_on_workers(
            self._connection, self._project_dir, settings, self._progress, plan.reads, plan.fresh, result
        )

    def _run_on_files(self, script: str, variable: str, entries: list[FileEntry]) -> None:
        Runner(self._connection, self._progress).build(["sourced_facts"])
        set_variable(self._connection, variable, file_ids(entries))
        self._connection.execute(read_sql(f"loading/{script}"))

    def unload(self, name: str, paths: list[Path]) -> UnloadResult:
        """`paths` are the one given, on disk or not, and its matches if it is a glob.

        Failing those, `name` may be a file as the ledger shows it.
        """
        keys, given_key = {self._keys.of_path(path) for path in paths}, self._keys.of_path(paths[0])
        loaded = [entry for entry in self._manifest.values() if entry.log_format]
        entries = [entry for entry in loaded if keys.intersection([entry.path_key, *entry.folder_keys])]
        if not entries:
            entries = [entry for entry in loaded if entry.file == name]
            if len(entries) != 1:
                cause = "names several loaded files; give its path" if entries else "was never loaded"
                raise TurnledgerError(
                    f'{name} {cause}. Nothing was changed. See: turnledger query "select * from source_files"'
                )
            given_key = entries[0].path_key
        for entry in entries:
            entry.unloaded_by = given_key
        self._run_on_files("remember_unloaded", "unloaded_files", entries)
        records = sum(delete_for_files(self._connection, table, entries) for table in RECORD_TABLES)
        for table in ("rejected_records", "dropped_fields", "span_links"):
            delete_for_files(self._connection, table, entries)
        write_entries(self._connection, entries)
        note_state_changed(self._connection)
        return UnloadResult(sorted(entry.file for entry in entries), records)
