"""Runs the SQL models in the order their text implies, and the audits over them."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from turnledger.errors import AuditError
from turnledger.ledger import Connection, Progress, unlogged_fields
from turnledger.resources import SQL_DIR

# What the `-- store:` line of a model's header may say. The last two are gone when the connection closes.
STORES = {"table": "table", "view": "view", "scratch": "temp table", "inline": "temp view"}


@dataclass(frozen=True)
class Model:
    name: str
    folder: str
    sql: str

    @cached_property
    def _headers(self) -> dict[str, str]:
        return dict(re.findall(r"^-- (\w+): (.+)$", self.sql.partition("\n\n")[0], re.MULTILINE))

    def header(self, key: str) -> str | None:
        return self._headers.get(key)

    @property
    def store(self) -> str:
        return STORES[self.header("store") or "table"]

    @property
    def is_stored(self) -> bool:
        return not self.store.startswith("temp")

    @property
    def is_public(self) -> bool:
        return bool(re.search(r"^--.* Public\.$", self.sql, re.MULTILINE))

    @property
    def refresh(self) -> str:
        """Which rows a build replaces. See docs/incremental.md."""
        return (self.header("refresh") or "whole").split()[0]

    @property
    def driver(self) -> str:
        """The table whose rows give this one's their spans of days, if it has one."""
        return (self.header("refresh") or "").partition("span of ")[2]

    @property
    def governs(self) -> list[str]:
        return re.findall(r"\w+", self.header("governs") or "")

    @cached_property
    def _code(self) -> str:
        return re.sub(r"--.*", "", self.sql)

    @cached_property
    def reads(self) -> set[str]:
        return set(re.findall(r"\b(?:from|join)\s+(\w+)", self._code)) & models().keys() - {self.name}

    @cached_property
    def steps(self) -> set[str]:
        """The views and scratch tables between this model and stored tables."""
        direct = {name for name in self.reads if models()[name].store != "table"}
        return direct.union(*(models()[name].steps for name in direct))

    @cached_property
    def tables(self) -> set[str]:
        """The stored tables among the models that this one is made from, directly or through its steps."""
        return self.reads.union(*(models()[name].reads for name in self.steps)) - self.steps

    @cached_property
    def words(self) -> set[str]:
        """Every word of this model and its steps, and so every other table and every setting that it can use."""
        return set(re.findall(r"\w+", self._code)).union(*(models()[name].words for name in self.reads & self.steps))


def _read_folder(folder: Path) -> dict[str, Model]:
    paths = sorted(folder.rglob("*.sql"))
    return {path.stem: Model(path.stem, path.parent.name, path.read_text(encoding="utf-8")) for path in paths}


@cache
def models() -> dict[str, Model]:
    return _read_folder(SQL_DIR / "models")


@cache
def audits() -> dict[str, Model]:
    """The audit files, and one uniqueness audit for each model that states its grain."""
    grains = [
        Model(
            f"{model.name}_grain",
            "audits",
            f"-- No two rows of {model.name} have the same {grain}.\n"
            f"select count(*) as copies from {model.name} group by {grain} having count(*) > 1",
        )
        for model in models().values()
        if (grain := model.header("grain"))
    ]
    return {audit.name: audit for audit in grains} | _read_folder(SQL_DIR / "audits")


class Runner:
    """Builds each model at most once. The caller holds the transaction that a failed audit rolls back."""

    def __init__(
        self, connection: Connection, progress: Progress, current: Iterable[str] = (), views: set[str] | None = None
    ) -> None:
        """`views` are those that the ledger has already. The set gains each one made."""
        self._stored_views = set() if views is None else views
        self.connection = connection
        self.progress = progress
        self.current = set(current)
        self.built: set[str] = set()

    def build(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if name not in self.current:
                model = models()[name]
                self.build(model.reads)
                self.current.add(name)
                if name not in self._stored_views:
                    self.progress(f"Building {name}")
                    if "unlogged_fields" in model.sql:
                        unlogged_fields(self.connection)
                    self.create(model)
                    self.built.add(name)
                    self._stored_views.update([name] if model.store == "view" else [])

    def create(self, model: Model) -> None:
        self.connection.execute(f"create or replace {model.store} {model.name} as\n{model.sql}")

    def audit(self, skip: Collection[str] = ()) -> set[str]:
        """Runs every audit that reads something just built, and nothing that is still to be built. Names them."""
        self.progress("Auditing")
        due = [
            audit
            for audit in audits().values()
            if audit.name not in skip and audit.reads <= self.current and (audit.reads | audit.tables) & self.built
        ]
        if failures := [failure for audit in due if (failure := self.check(audit))]:
            advice = "The build was rolled back and nothing was published. This is a fault in turnledger: report it."
            raise AuditError("\n".join([*failures, advice]))
        return {audit.name for audit in due}

    def check(self, audit: Model) -> str | None:
        return run_audit(self.connection, audit)


def drop_models(connection: Connection, names: list[str]) -> None:
    """As whatever they are: with the Spark engine, a table of calls is a view over Parquet."""
    found = connection.execute(
        "select if(table_type = 'VIEW', 'view', 'table'), table_name from information_schema.tables "
        "where table_name in (select unnest(?::varchar[]))",
        [names],
    )
    for kind, name in found.fetchall():
        connection.execute(f"drop {kind} {name}")


def run_audit(connection: Connection, audit: Model) -> str | None:
    """What is wrong, or None."""
    [(count, example)] = connection.execute(
        f"select count(*), cast(any_value(wrong) as varchar) from (\n{audit.sql}\n) as wrong"
    ).fetchall()
    rule = audit.sql.splitlines()[0].removeprefix("-- ")
    return f"audit {audit.name} failed on {count:,} row(s), such as {example}. The rule: {rule}" if count else None
