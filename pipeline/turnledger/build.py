"""Brings the derived tables up to date with the facts, the settings, the rates and this version's SQL."""

import hashlib
from enum import Enum
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from turnledger.budgets.exchange import require_exchange_rates
from turnledger.inputs import fill_lookups, inputs_fingerprint
from turnledger.ledger import Connection, Progress, read_info, transaction, write_info
from turnledger.models import Model, Runner, models
from turnledger.resources import PACKAGE_DIR, read_sql
from turnledger.settings import Settings

# Folders of sql/models that have nothing to say while this table is empty.
OPTIONAL_FOLDERS = {"bill": "bill_rows", "closing": "closings"}


class Stage(Enum):
    """How far a build goes, as the folders of sql/models that it adds."""

    PRICED = ("identity", "pricing", "quality")
    RECONCILED = ("history", "compaction", "variance", "policy", "units", "budget", *OPTIONAL_FOLDERS)

    @property
    def stored_models(self) -> list[str]:
        return [model.name for model in models().values() if model.folder in self.value and _is_stored(model)]


def _is_stored(model: Model) -> bool:
    return not model.store.startswith("temp")


@cache
def _code_fingerprint() -> str:
    texts = [model.sql for model in models().values()] + [read_sql("macros"), read_sql("inputs")]
    texts += [path.read_text(encoding="utf-8") for path in sorted((PACKAGE_DIR / "pricing").glob("*.py"))]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


class Builder:
    def __init__(self, project_dir: Path, settings: Settings, progress: Progress) -> None:
        self._project_dir = project_dir
        self._settings = settings
        self._progress = progress
        self._inputs_fingerprint = f"{_code_fingerprint()}:{inputs_fingerprint(project_dir, settings)}"

    def is_current(self, connection: Connection, stage: Stage) -> bool:
        info = read_info(connection)
        return info.get(stage.name.lower()) == self._stamp(info)

    def _stamp(self, info: dict[str, str]) -> str:
        return f"{info['facts_revision']}:{self._inputs_fingerprint}"

    def store_inputs(self, connection: Connection) -> None:
        """Checks rates.csv and copies it and the settings into the ledger, unless they are there already."""
        if read_info(connection).get("inputs") == self._inputs_fingerprint:
            return
        connection.execute(read_sql("macros"))
        fill_lookups(connection, self._project_dir, self._settings)
        write_info(connection, inputs=self._inputs_fingerprint)

    def build(self, connection: Connection, stage: Stage) -> None:
        """Builds and audits in one transaction: the ledger holds the old figures or the new, never a mixture."""
        if not self.is_current(connection, stage):
            with transaction(connection):
                self.rebuild(connection, stage)

    def rebuild(self, connection: Connection, stage: Stage) -> None:
        """The same, inside the caller's transaction."""
        _drop_other_versions_models(connection)
        self.store_inputs(connection)
        stamp = self._stamp(read_info(connection))
        from turnledger.pricing.price_list import look_up_models

        if not self.is_current(connection, Stage.PRICED):
            runner = Runner(connection, self._progress)
            runner.build(["price_keys"])
            look_up_models(connection, self._settings)
            runner.build(Stage.PRICED.stored_models)
            require_exchange_rates(connection, "unconverted_usage")
            runner.audit()
            _drop_scratch(connection)
            write_info(connection, priced=stamp)
        if stage is Stage.RECONCILED:
            idle = _idle_models(connection)
            runner = Runner(connection, self._progress, current=[*Stage.PRICED.stored_models, *idle])
            runner.build({read for name in idle for read in models()[name].reads if _is_stored(models()[read])})
            _create_empty(connection, idle)
            if "bill_names" not in idle:
                runner.build(["bill_names"])
                look_up_models(connection, self._settings, "bill_names")
            runner.build(stage.stored_models)
            require_exchange_rates(connection, "unconverted_bills")
            runner.audit()
            _drop_scratch(connection)
            connection.execute(read_sql("queries/remember_incidents"))
            write_info(connection, reconciled=stamp)


def _idle_models(connection: Connection) -> list[str]:
    folders = [
        folder
        for folder, table in OPTIONAL_FOLDERS.items()
        if not connection.execute(f"select 1 from {table} limit 1").fetchall()
    ]
    return [model.name for model in models().values() if model.folder in folders and model.store != "view"]


def _create_empty(connection: Connection, names: list[str]) -> None:
    """Gives the models their columns without running them, once: a project with no bills does not pay for them."""
    mark = hashlib.sha256(f"{_code_fingerprint()}{names}".encode()).hexdigest()
    if read_info(connection).get("empty_models") != mark:
        for name in TopologicalSorter({name: models()[name].reads for name in names}).static_order():
            if name in names:
                model = models()[name]
                connection.execute(f"create or replace {model.store} {name} as from (\n{model.sql}\n) limit 0")
        write_info(connection, empty_models=mark)


def _drop_scratch(connection: Connection) -> None:
    scratch = [model.name for model in models().values() if model.header("store") == "scratch"]
    connection.execute("".join(f"drop table if exists temp.{name};" for name in scratch))


def _drop_other_versions_models(connection: Connection) -> None:
    """They may have other names, or be views where these are tables."""
    info = read_info(connection)
    if info.get("code") != _code_fingerprint():
        for entry in filter(None, info.get("derived", "").split(",")):
            kind, name = entry.split()
            connection.execute(f"drop {kind} if exists {name}")
        derived = ",".join(f"{model.store} {model.name}" for model in models().values() if _is_stored(model))
        write_info(connection, code=_code_fingerprint(), derived=derived, empty_models="")
