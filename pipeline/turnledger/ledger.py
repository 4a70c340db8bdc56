"""The ledger file: opening it safely, its format version, and its notes about itself."""

import json
import os
import re
import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from threading import Thread
from typing import Any

import duckdb

from turnledger.errors import TurnledgerError
from turnledger.resources import SQL_DIR, read_sql
from turnledger.settings import Settings

LEDGER_FILE = "ledger.duckdb"
FORMAT_VERSION = 3
# The files of sql/schema that each format added to the one before.
ADDED_BY_FORMAT = {2: ("closed_charges", "pruned_policy"), 3: ("pruned_replies",)}
# Analysts' DuckDB clients from this version on can open the file.
STORAGE_VERSION = "v1.4.0"
# A row group is DuckDB's unit of parallel work. At its default size, one core would store a load of 200,000 calls.
ROW_GROUP_ROWS = 32_768

Connection = duckdb.DuckDBPyConnection
Progress = Callable[[str], None]


@contextmanager
def open_ledger(path: Path, settings: Settings, progress: Progress, *, write: bool) -> Iterator[Connection]:
    """A connection in UTC. A writer creates the ledger if need be; both wait a bounded time for other users."""
    if not write and not path.exists():
        raise no_ledger(path)
    # DuckDB creates the ledger, its log and its spill files itself, so only the umask can keep them private.
    previous_umask = os.umask(0o077) if write else None
    try:
        if write:
            path.with_name(f"{path.name}.receipt").unlink(missing_ok=True)  # See loading/receipts.py.
        if is_new := not path.exists():
            # Whatever fills it needs Arrow, which Python can import while DuckDB sets the file up.
            Thread(target=import_module, args=["pyarrow"]).start()
        with _connect(path, settings, progress, write=write) as connection:
            connection.execute("set timezone = 'UTC'; set enable_progress_bar = false")
            if is_new:
                _create_schema(connection)
            else:
                _check_format(connection, path, write=write)
            yield connection
    except duckdb.OutOfMemoryException as error:
        raise TurnledgerError(
            f"Out of memory ({_first_line(error)}). Nothing was lost. Raise memory_limit_mb in turnledger.toml."
        ) from None
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException) as error:
        raise TurnledgerError(
            f"{path}: could not be read or written ({_first_line(error)}). The step was not stored. "
            "Check that the disk has room and the file is a ledger you may use, then run again."
        ) from None
    except RuntimeError as error:
        # How DuckDB reports Ctrl-C during a statement.
        if str(error) == "Query interrupted":
            raise KeyboardInterrupt from None
        raise
    finally:
        if previous_umask is not None:
            os.umask(previous_umask)


@contextmanager
def take_turn(path: Path, progress: Progress) -> Iterator[None]:
    """Queues turnledger's own writers, for as long as it takes. The system frees the lock of one that is killed."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    # One lock object per path, so that a command can call another without waiting for itself.
    lock = FileLock(path.with_name(f"{path.name}.lock"), is_singleton=True)
    while True:
        try:
            lock.acquire(timeout=1)
            break
        except Timeout:
            progress("Waiting for another turnledger command to finish")
    try:
        yield
    finally:
        lock.release()


@contextmanager
def scratch_ledger() -> Iterator[Connection]:
    """An empty ledger in memory, for checking a user's file without touching their own."""
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
        _create_schema(connection)
        connection.execute(f"set timezone = 'UTC';{read_sql('macros')}")
        yield connection


def no_ledger(path: Path) -> TurnledgerError:
    return TurnledgerError(f"There is no ledger in {path.parent} yet. Make one with: turnledger run PATH")


def _first_line(error: Exception) -> str:
    return str(error).splitlines()[0]


def _connect(path: Path, settings: Settings, progress: Progress, *, write: bool) -> Connection:
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "python_enable_replacements": False,
        "preserve_insertion_order": False,
        # Merging part-filled row groups at each close would compress them all again. `prune` rewrites the file.
        "max_vacuum_tasks": 0,
        # Fresh memory costs a page fault every 4 KB: write row groups as they fill, and keep what a step frees.
        "write_buffer_row_group_count": 1,
        "allocator_flush_threshold": f"{settings.memory_limit_mb}MB",
        "allocator_bulk_deallocation_flush_threshold": f"{settings.memory_limit_mb}MB",
        "memory_limit": f"{settings.memory_limit_mb}MB",
        "storage_compatibility_version": STORAGE_VERSION,
    }
    deadline = time.monotonic() + settings.wait_seconds
    while True:
        try:
            return _attach(path, config) if write else duckdb.connect(path, read_only=True, config=config)
        except (duckdb.IOException, duckdb.ConnectionException, duckdb.ResourceInUseException) as error:
            holder = _lock_holder(str(error))
            if holder is None:
                raise
            if time.monotonic() >= deadline:
                raise TurnledgerError(
                    f"{path} is held open by {holder}, still after {settings.wait_seconds:g} s. Nothing was changed. "
                    "Close it there and run again, or raise wait_seconds in turnledger.toml. "
                    "A BI tool can read the files of `turnledger export parquet` instead."
                ) from None
            progress(f"Waiting for {holder} to let go of the ledger")
            time.sleep(0.2)


def _attach(path: Path, config: dict[str, Any]) -> Connection:
    """The only way to choose the size of row groups. Creates the file if need be."""
    connection = duckdb.connect(config=config | {"temp_directory": f"{path}.tmp"})

    def attach(file: Path, then: str) -> None:
        quoted = str(file).replace("'", "''")
        connection.execute(f"attach '{quoted}' as ledger (type duckdb, row_group_size {ROW_GROUP_ROWS}); {then}")

    try:
        if not path.exists():
            # Under another name first: a file that a kill or a full disk left without its header would never open.
            fresh = path.with_name(f"{path.name}.fresh")
            # The log of a ledger that was deleted must not be replayed into this one.
            for leftover in (fresh, path.with_name(f"{path.name}.wal")):
                leftover.unlink(missing_ok=True)
            attach(fresh, then="detach ledger")
            fresh.replace(path)
        attach(path, then="use ledger; detach memory")
    except BaseException:
        connection.close()
        raise
    return connection


def _lock_holder(message: str) -> str | None:
    if found := re.search(r"(?:lock is held in|already open in)\s+(.*?\(PID \d+\))", message, re.DOTALL):
        return found[1]
    if "different configuration" in message or "already attached" in message:
        return "another connection in this process"
    return "another process" if "Could not set lock" in message else None


def _create_schema(connection: Connection) -> None:
    with transaction(connection):
        connection.execute("".join(read_sql(f"schema/{path.stem}") for path in sorted(SQL_DIR.glob("schema/*.sql"))))
        write_info(connection, format_version=FORMAT_VERSION, hash_key=secrets.token_hex(32), facts_revision=0)


def _check_format(connection: Connection, path: Path, *, write: bool) -> None:
    try:
        version = int(read_info(connection)["format_version"])
    except (duckdb.CatalogException, KeyError, ValueError):
        if connection.execute("select 1 from duckdb_tables() limit 1").fetchall():
            raise TurnledgerError(f"{path} is not a turnledger ledger. Move it, or use another project.") from None
        if not write:
            raise no_ledger(path) from None
        _create_schema(connection)
        return
    if version > FORMAT_VERSION:
        raise TurnledgerError(
            f"{path} has ledger format {version}, newer than the format {FORMAT_VERSION} that this turnledger "
            "reads. Nothing was changed. Upgrade turnledger."
        )
    # A reader finds an older ledger's views out of date, and comes back as a writer.
    if write and version < FORMAT_VERSION:
        with transaction(connection):
            for later in range(version + 1, FORMAT_VERSION + 1):
                connection.execute("".join(read_sql(f"schema/{name}") for name in ADDED_BY_FORMAT[later]))
            write_info(connection, format_version=FORMAT_VERSION)


@contextmanager
def transaction(connection: Connection) -> Iterator[None]:
    connection.begin()
    try:
        yield
    except BaseException:
        connection.rollback()
        raise
    connection.commit()


def read_info(connection: Connection) -> dict[str, str]:
    return dict(connection.execute("select name, value from ledger_info").fetchall())


def write_info(connection: Connection, **entries: object) -> None:
    connection.execute("delete from ledger_info where name in (select unnest(?))", [list(entries)])
    insert_rows(connection, "ledger_info", ({"name": name, "value": str(value)} for name, value in entries.items()))


def note_state_changed(connection: Connection) -> None:
    """Makes every derived table out of date."""
    write_info(connection, facts_revision=int(read_info(connection)["facts_revision"]) + 1)


def insert_rows(connection: Connection, table: str, rows: Iterable[Mapping[str, object]]) -> None:
    """One statement for any number of rows. Decimals and times travel as text, so nothing is rounded."""
    if not (rows := list(rows)):
        return
    relation = connection.table(table)
    columns = relation.columns
    structure = json.dumps(dict(zip(columns, map(str, relation.types), strict=True)))
    # A line to a row: one JSON array would be a constant, which DuckDB holds at a kilobyte or two for each cell.
    lines = map(json.JSONEncoder(default=str).encode, ({name: row.get(name) for name in columns} for row in rows))
    connection.execute(
        f"insert into {table} select unnest(from_json_strict(line, '{structure}')) "
        "from (select unnest(string_split(?, chr(10))) as line)",
        ["\n".join(lines)],
    )


def unlogged_fields(connection: Connection) -> dict[str, str]:
    """The optional fields that `facts` has no column for yet, with their types. Also set as a variable."""
    optional, stored = connection.table("optional_fields"), connection.table("facts").columns
    fields = {
        name: str(kind) for name, kind in zip(optional.columns, optional.types, strict=True) if name not in stored
    }
    connection.execute("set variable unlogged_fields = ?::varchar[]", [list(fields)])
    return fields


def fetch_dicts(connection: Connection, sql: str, parameters: object = None) -> list[dict[str, Any]]:
    cursor = connection.execute(sql, parameters)
    names = [column[0] for column in cursor.description]
    return [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]


def set_variable(connection: Connection, name: str, value: object) -> None:
    connection.execute(f"set variable {name} = ?", [value])
