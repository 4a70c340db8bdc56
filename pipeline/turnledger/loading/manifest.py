"""The `files` table: what the ledger knows of each file, and so what is left to read."""

from dataclasses import dataclass

from turnledger.ledger import Connection, fetch_dicts, insert_rows


@dataclass
class FileEntry:
    file_id: int
    path_key: str
    folder_keys: list[str]
    file: str
    file_version: int = 0
    log_format: str | None = None
    problem: str | None = None
    size_bytes: int = 0
    modified_ns: int = 0
    checksum: str | None = None
    resume_at_byte: int | None = None
    resume_at_line: int | None = None
    reader_options: str = ""
    unloaded_by: str | None = None
    workload: str | None = None
    provider: str | None = None
    region: str | None = None
    is_billed_per_token: bool = True

    @property
    def hidden_name(self) -> str:
        return f"pruned-{self.file_id}"

    @property
    def overrides(self) -> tuple[object, ...]:
        return self.workload, self.provider, self.region, self.is_billed_per_token


def read_manifest(connection: Connection) -> dict[str, FileEntry]:
    return {row["path_key"]: FileEntry(**row) for row in fetch_dicts(connection, "select * from files")}


def write_entries(connection: Connection, entries: list[FileEntry]) -> None:
    if entries:
        delete_for_files(connection, "files", entries)
        insert_rows(connection, "files", map(vars, entries))


def delete_for_files(connection: Connection, table: str, entries: list[FileEntry], condition: str = "true") -> int:
    """Returns how many rows went."""
    sql = f"delete from {table} where file_id in (select unnest(?)) and {condition}"
    return int(connection.execute(sql, [file_ids(entries)]).fetchall()[0][0]) if entries else 0


def file_ids(entries: list[FileEntry]) -> list[int]:
    return [entry.file_id for entry in entries]
