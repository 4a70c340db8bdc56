"""Brings the derived tables up to date with the facts, the settings, the rates and this version's SQL."""

import hashlib
from enum import Enum
from functools import cache
from pathlib import Path

import duckdb

from turnledger.budgets.exchange import require_exchange_rates
from turnledger.inputs import fill_lookups, inputs_fingerprint
from turnledger.ledger import Connection, Progress, read_info, transaction, write_info
from turnledger.models import drop_models, models
from turnledger.resources import PACKAGE_DIR, read_sql
from turnledger.settings import Settings
from turnledger.spark import require_extra
from turnledger.spark.storage import engine_fingerprint, has_lost_files

# Folders of sql/models that have nothing to say while this table is empty.
OPTIONAL_FOLDERS = {"bill": "bill_rows", "closing": "closings"}


class Stage(Enum):
    """How far a build goes, as the folders of sql/models that it adds."""

    PRICED = ("identity", "slicing", "pricing", "quality")
    RECONCILED = ("history", "compaction", "variance", "policy", "units", "budget", *OPTIONAL_FOLDERS)

    @property
    def stored_models(self) -> list[str]:
        return [model.name for model in models().values() if model.folder in self.value and model.is_stored]


@cache
def _code_fingerprint() -> str:
    texts = [model.sql for model in models().values()] + [read_sql("macros"), read_sql("inputs"), duckdb.__version__]
    texts += [path.read_text(encoding="utf-8") for path in sorted((PACKAGE_DIR / "pricing").glob("*.py"))]
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()


class Builder:
    def __init__(self, project_dir: Path, settings: Settings, progress: Progress) -> None:
        self._project_dir = project_dir
        self._settings = settings
        self._progress = progress
        self._code = f"{_code_fingerprint()}:{engine_fingerprint(project_dir, settings)}"
        self._inputs_fingerprint = f"{self._code}:{inputs_fingerprint(project_dir, settings)}"

    def is_current(self, connection: Connection, stage: Stage) -> bool:
        if self._settings.engine == "spark" and has_lost_files(
            connection, Stage.PRICED.stored_models + stage.stored_models
        ):
            return False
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
        _drop_other_versions_models(connection, self._code)
        self.store_inputs(connection)
        if not self.is_current(connection, Stage.PRICED):
            from turnledger.pricing.price_list import import_list_early

            import_list_early(connection)
            self._refresh(connection, Stage.PRICED, earlier=[], exchange_gaps="unconverted_usage")
        if stage is Stage.RECONCILED:
            self._refresh(connection, stage, earlier=Stage.PRICED.stored_models, exchange_gaps="unconverted_bills")
            connection.execute(read_sql("queries/remember_incidents"))

    def _refresh(self, connection: Connection, stage: Stage, *, earlier: list[str], exchange_gaps: str) -> None:
        from turnledger.refresh.refresher import Refresher

        idle = _idle_models(connection) if earlier else []
        work = {"names": stage.stored_models, "earlier": earlier, "idle": idle}
        if self._settings.engine == "spark":
            require_extra()
            from turnledger.spark.building import build_stage

            build_stage(connection, self._project_dir, self._settings, self._progress, exchange_gaps, **work)
        else:
            refresher = Refresher(connection, self._settings, self._progress, **work)
            refresher.refresh()
            require_exchange_rates(connection, exchange_gaps)
            refresher.audit()
        write_info(connection, **{stage.name.lower(): self._stamp(read_info(connection))})


def forget_stamps(connection: Connection) -> None:
    """Makes the next build a whole one."""
    write_info(connection, stamps="{}", priced="", reconciled="")


def _idle_models(connection: Connection) -> list[str]:
    folders = [
        folder
        for folder, table in OPTIONAL_FOLDERS.items()
        if not connection.execute(f"select 1 from {table} limit 1").fetchall()
    ]
    return [model.name for model in models().values() if model.folder in folders and model.store != "view"]


def _drop_other_versions_models(connection: Connection, code: str) -> None:
    """They may have other names, or be views where these are tables."""
    info = read_info(connection)
    if info.get("code") != code:
        drop_models(connection, [entry.split()[1] for entry in info.get("derived", "").split(",") if entry])
        derived = ",".join(f"{model.store} {model.name}" for model in models().values() if model.is_stored)
        write_info(connection, code=code, derived=derived)
        forget_stamps(connection)
