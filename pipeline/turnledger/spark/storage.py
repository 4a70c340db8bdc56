"""The folder of Parquet that the ledger and the cluster share. All of it can be made again from the ledger.

A build writes only new names, and the ledger's views list their files one by one. So committing the ledger's
transaction publishes a build, and whatever no view names is swept away afterwards.
"""

import hashlib
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from turnledger.errors import TurnledgerError
from turnledger.ledger import LEDGER_FILE, Connection
from turnledger.settings import SETTINGS_FILE, Settings

# In the project: every storage folder that may hold something. A failed build could not note that in the ledger.
FOLDERS_FILE = f"{LEDGER_FILE}.storage"
OWNER_FILE = "turnledger-project"
RESULT_FOLDER = re.compile(r"\w+-[0-9a-f]{12}")
# Source files with fewer records share a Parquet file with their neighbours, this many at most.
OWN_PART_RECORDS = 50_000
FILES_IN_SHARED_PART = 256


def storage_root(project_dir: Path, storage: str) -> Path:
    return (project_dir / Path(storage).expanduser()).resolve()


def engine_fingerprint(project_dir: Path, settings: Settings) -> str:
    """Views name their Parquet by its whole path, so a project that has moved is built again."""
    if settings.engine != "spark":
        return "duckdb"
    return hashlib.sha256(bytes(storage_root(project_dir, settings.spark.storage))).hexdigest()[:16]


class Storage:
    def __init__(self, project_dir: Path, storage: str) -> None:
        self.root = storage_root(project_dir, storage)
        self._project_dir = project_dir
        self._setting = storage

    def check(self) -> None:
        """turnledger deletes what it finds here, so the folder must be this project's alone."""
        if found := re.search(r"""[][*?{}\\'":]""", str(self.root)):
            raise self._refusal(f"has {found[0]} in its path, which Spark would misread")
        if self._has_another_owner():
            raise self._refusal(f"belongs to the project {self._owner()}")
        if self.root.exists() and not self._owner() and (self.root.is_file() or any(self.root.iterdir())):
            raise self._refusal("is not an empty folder")

    def _refusal(self, cause: str) -> TurnledgerError:
        return TurnledgerError(f"{self.root} {cause}. Set spark.storage in {SETTINGS_FILE} to another folder.")

    def _owner(self) -> Path | None:
        marker = self.root / OWNER_FILE
        return Path(marker.read_text(encoding="utf-8")) if marker.exists() else None

    def _has_another_owner(self) -> bool:
        """A project that was copied or moved keeps the storage inside it."""
        owner = self._owner()
        is_ours = owner in (None, self._project_dir) or self.root.is_relative_to(self._project_dir)
        return not is_ours and owner is not None and (owner / LEDGER_FILE).exists()

    def claim(self) -> None:
        self.check()
        if self._setting not in (known := _known_folders(self._project_dir)):
            (self._project_dir / FOLDERS_FILE).write_text("\n".join([*known, self._setting]), encoding="utf-8")
        self.root.mkdir(mode=0o700, parents=True, exist_ok=True)
        (self.root / OWNER_FILE).write_text(str(self._project_dir), encoding="utf-8")

    @property
    def mode(self) -> int:
        """Everything inside is as private, or as shared, as the folder itself."""
        return self.root.stat().st_mode & 0o7777

    def new_folder(self, name: str) -> Path:
        return self.root / f"{name}-{secrets.token_hex(6)}"

    def write(self, connection: Connection, select: str, path: Path) -> Path:
        path.parent.mkdir(exist_ok=True)
        path.parent.chmod(self.mode)
        unfinished = path.with_suffix(".unfinished")
        connection.execute(f"copy ({select}) to '{unfinished}' (format parquet, compression zstd)")
        unfinished.chmod(self.mode & 0o666)
        return unfinished.replace(path)

    def mirror_facts(self, connection: Connection, select: str) -> list[Path]:
        """The facts as Parquet, source file by source file. A part is named after its content and written once."""
        parts = connection.execute(
            f"""
            with by_file as (
                select file_id, count(*) as records, sum(hash(facts)) as digest from facts group by file_id
            )
            select
                if(records >= {OWN_PART_RECORDS}, 'file-' || file_id, 'files-' || file_id // {FILES_IN_SHARED_PART}),
                string_agg(file_id, ','),
                sum(digest)
            from by_file
            group by all
            """
        ).fetchall()
        wanted = {}
        for name, file_ids, digest in parts or [("none", "null", 0)]:
            content = hashlib.sha256(f"{select}{digest}".encode()).hexdigest()[:16]
            wanted[self.root / "facts" / f"{name}-{content}.parquet"] = file_ids
        for outdated in set(self.root.glob("facts/*")) - wanted.keys():
            outdated.unlink()
        for path, file_ids in wanted.items():
            if not path.exists():
                self.write(connection, f"{select} where file_id in ({file_ids})", path)
        return list(wanted)

    def sweep(self, live: set[Path], *, is_in_use: bool) -> bool:
        """Removes what the ledger does not read. Returns whether anything of this project's is left."""
        if not self._owner() or self._has_another_owner():
            return False
        ours = {path for path in self.root.iterdir() if RESULT_FOLDER.fullmatch(path.name)}
        for folder in (ours | set(self.root.glob("facts") if not is_in_use else ())) - live:
            shutil.rmtree(folder)
        return is_in_use or bool(ours & live)


def _known_folders(project_dir: Path) -> list[str]:
    path = project_dir / FOLDERS_FILE
    return path.read_text(encoding="utf-8").splitlines() if path.exists() else []


def read_parquet_sql(files: Iterable[Path]) -> str:
    return f"read_parquet({[str(file) for file in files]}, hive_partitioning = false)"


def parquet_views(connection: Connection) -> dict[str, list[Path]]:
    """The ledger's views over Parquet, with their files."""
    views = connection.execute(
        "select view_name, sql from duckdb_views() where database_name = current_database() and not internal"
    )
    found = {name: re.findall(r"'([^']+\.parquet)'", sql) for name, sql in views.fetchall()}
    return {name: [Path(file) for file in files] for name, files in found.items() if files}


def allow_parquet_views(connection: Connection) -> None:
    """Keeps them readable on a connection that is about to lose its access to files."""
    if files := [str(file) for files in parquet_views(connection).values() for file in files]:
        connection.execute("set allowed_paths = ?", [files])


def has_lost_files(connection: Connection, names: Iterable[str]) -> bool:
    views = parquet_views(connection)
    return not all(file.exists() for name in names for file in views.get(name, ()))


@contextmanager
def sweeping(connection: Connection, project_dir: Path, settings: Settings) -> Iterator[None]:
    """Around a writer's work. Erasure depends on it, so a folder that cannot be cleared is an error."""
    try:
        yield
    except BaseException:
        with suppress(duckdb.Error, TurnledgerError):
            _sweep(connection, project_dir, settings)
        raise
    _sweep(connection, project_dir, settings)


def _sweep(connection: Connection, project_dir: Path, settings: Settings) -> None:
    if not (known := _known_folders(project_dir)):
        return
    live = {file.parent for files in parquet_views(connection).values() for file in files}
    in_use = storage_root(project_dir, settings.spark.storage) if settings.engine == "spark" else None
    try:
        storages = {folder: Storage(project_dir, folder) for folder in known}
        left = [folder for folder, storage in storages.items() if storage.sweep(live, is_in_use=storage.root == in_use)]
    except OSError as error:
        raise TurnledgerError(
            f"{error.filename}: outdated Parquet could not be removed ({error.strerror}), and may hold calls that "
            "were unloaded or pruned. Put that right and run the command again."
        ) from None
    if not left:
        (project_dir / FOLDERS_FILE).unlink()
    elif left != known:
        (project_dir / FOLDERS_FILE).write_text("\n".join(left), encoding="utf-8")
