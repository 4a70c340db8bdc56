"""Temporary objects that stand in for the ledger's own, and the runner that builds among them."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Self

from turnledger.ledger import Connection, Progress
from turnledger.models import Model, Runner, models

# While temporary tables hold less than this, freeing one at once costs more time than its memory is worth.
WORTH_FREEING_BYTES = 250_000_000
# What the dropped tables of all slices hold until the transaction ends, and cannot spill.
LEFT_BYTES_PER_FACT = 4


def count(connection: Connection, rows: str) -> int:
    [(found,)] = connection.execute(f"select count(*) from {rows}").fetchall()
    return int(found)


def drop_temporary(connection: Connection, names: Collection[str]) -> None:
    if not names:
        return
    [(held_bytes,)] = connection.execute(
        "select memory_usage_bytes + temporary_storage_bytes from duckdb_memory() where tag = 'IN_MEMORY_TABLE'"
    ).fetchall()
    statements = []
    for name in names:
        # DuckDB keeps a dropped table's rows until the transaction ends, but frees a dropped column at once.
        if held_bytes >= WORTH_FREEING_BYTES:
            kept, *others = connection.table(name).columns
            statements += [f'alter table temp.{name} drop "{column}"' for column in others]
            # One column must stay, and will never be spilled. An empty struct takes a bit or two for each row.
            statements += [f'alter table temp.{name} alter "{kept}" set data type using struct_pack()']
        statements += [f"drop table temp.{name}"]
    connection.execute(";".join(statements))


@contextmanager
def joins_as_written(connection: Connection) -> Iterator[None]:
    """A table made in this transaction has no statistics yet, and DuckDB would take a million calls for a few."""
    connection.execute("set disabled_optimizers = 'join_order'")
    yield
    connection.execute("reset disabled_optimizers")


class SliceRunner(Runner):
    """Builds stored tables as temporary ones, and removes all that it made when its `with` block ends."""

    def __init__(
        self, connection: Connection, progress: Progress, current: Iterable[str], views: set[str] | None = None
    ) -> None:
        super().__init__(connection, progress, current, views)
        self._tables: set[str] = set()
        self._views: set[str] = set()
        self._in_place: dict[str, str] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, traceback: TracebackType | None) -> None:
        if error is None:  # Otherwise the rollback does it.
            self.discard(self._tables | self._views)

    def create(self, model: Model) -> None:
        if model.store == "view":
            super().create(model)
        elif model.name in self._in_place:
            self.connection.execute(f"insert into ledger.{model.name}\n{model.sql}")
            self.shadow(model.name, f"from ledger.{model.name} {self._in_place[model.name]}")
        else:
            self.shadow(model.name, model.sql, is_copy=model.store != "temp view")

    def store_in_place(self, names: Iterable[str], own_rows: str) -> None:
        """These go straight into the ledger's tables, in which the clause `own_rows` finds them again."""
        self._in_place = dict.fromkeys(names, own_rows)

    def shadow(self, name: str, sql: str, *, is_copy: bool = False) -> None:
        self.connection.execute(f"create or replace temp {'table' if is_copy else 'view'} {name} as\n{sql}")
        (self._tables if is_copy else self._views).add(name)
        if name in models():
            self.current.add(name)

    def discard(self, names: set[str]) -> None:
        self.connection.execute("".join(f"drop view temp.{name};" for name in names & self._views))
        drop_temporary(self.connection, names & self._tables)
        self._tables -= names
        self._views -= names
