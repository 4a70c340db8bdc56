"""Runs the SQL models in the order their text implies, and the audits over them."""

import re
from collections.abc import Iterable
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

    def header(self, key: str) -> str | None:
        found = re.search(rf"^-- {key}: (.+)$", self.sql, re.MULTILINE)
        return found[1] if found else None

    @property
    def store(self) -> str:
        return STORES[self.header("store") or "table"]

    @property
    def is_public(self) -> bool:
        return bool(re.search(r"^--.* Public\.$", self.sql, re.MULTILINE))

    @cached_property
    def reads(self) -> set[str]:
        code = re.sub(r"--.*", "", self.sql)
        return set(re.findall(r"\b(?:from|join)\s+(\w+)", code)) & models().keys() - {self.name}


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

    def __init__(self, connection: Connection, progress: Progress, current: Iterable[str] = ()) -> None:
        self._connection = connection
        self._progress = progress
        self._current = set(current)
        self._unaudited: set[str] = set()
        unlogged_fields(connection)

    def build(self, names: Iterable[str]) -> None:
        for name in sorted(names):
            if name not in self._current:
                model = models()[name]
                self.build(model.reads)
                self._progress(f"Building {name}")
                self._connection.execute(f"create or replace {model.store} {name} as\n{model.sql}")
                self._current.add(name)
                self._unaudited.add(name)

    def audit(self) -> None:
        """Runs every audit that reads something just built, and nothing that is still to be built."""
        self._progress("Auditing")
        due = [audit for audit in audits().values() if audit.reads & self._unaudited and audit.reads <= self._current]
        failures = [failure for audit in due if (failure := run_audit(self._connection, audit))]
        if failures:
            advice = "The build was rolled back and nothing was published. This is a fault in turnledger: report it."
            raise AuditError("\n".join([*failures, advice]))
        self._unaudited.clear()


def run_audit(connection: Connection, audit: Model) -> str | None:
    """What is wrong, or None."""
    [(count, example)] = connection.execute(
        f"select count(*), cast(any_value(wrong) as varchar) from (\n{audit.sql}\n) as wrong"
    ).fetchall()
    rule = audit.sql.splitlines()[0].removeprefix("-- ")
    return f"audit {audit.name} failed on {count:,} row(s), such as {example}. The rule: {rule}" if count else None
