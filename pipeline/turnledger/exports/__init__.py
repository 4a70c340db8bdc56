"""The ledger as files for other tools. Nothing here is stored, so no load or run pays for it."""

from dataclasses import dataclass
from pathlib import Path

from turnledger.errors import TurnledgerError, UsageError, did_you_mean
from turnledger.exports.chargeback import chargeback_table, choose_month
from turnledger.exports.focus import export_focus
from turnledger.exports.views import export_dispute, export_parquet, export_workbook
from turnledger.exports.writers import write_table
from turnledger.inputs import INPUT_FILES
from turnledger.ledger import Connection, Progress
from turnledger.queries import parse_month
from turnledger.resources import read_sql
from turnledger.settings import Settings

__all__ = ["Export", "export_parquet"]

# The endings that a kind's file may have, the default first. With none, any name will do.
SUFFIXES = {
    "chargeback": (".csv", ".xlsx", ".parquet"),
    "focus": (".csv", ".parquet"),
    "xlsx": (".xlsx",),
    "parquet": (),
    "dispute": (),
}


@dataclass(frozen=True)
class Export:
    """A request, checked before the ledger is opened."""

    kind: str
    path: Path | None
    month: str | None

    def __post_init__(self) -> None:
        if self.kind not in SUFFIXES:
            raise UsageError(f"{self.kind!r} is not an export. {did_you_mean(self.kind, SUFFIXES)}")
        if parse_month(self.month) and self.kind == "parquet":
            raise UsageError("The Parquet export holds every month. Leave the month out.")
        suffixes = SUFFIXES[self.kind]
        if self.path and suffixes and self.path.suffix.lower() not in suffixes:
            raise UsageError(f"{self.path}: the {self.kind} export needs a name that ends in {' or '.join(suffixes)}.")

    def write(self, connection: Connection, settings: Settings, out_dir: Path, progress: Progress) -> list[Path]:
        if self.kind == "parquet":
            return export_parquet(connection, settings, self.path or out_dir / "parquet", progress)
        name = "ledger" if self.kind == "xlsx" else self.kind
        path = self.path or out_dir / f"{name}-{self.month or 'all'}{(*SUFFIXES[self.kind], '.csv')[0]}"
        if path.resolve() in [(out_dir.parent / name).resolve() for name in INPUT_FILES]:
            raise UsageError(f"{path} holds the project's {path.stem.replace('_', ' ')}. Export to another file.")
        progress(f"Exporting {path.name}")
        if self.kind == "dispute":
            return [export_dispute(connection, path, self.month)]
        self._choose_month(connection, settings)
        if self.kind == "focus":
            return export_focus(connection, path)
        if self.kind == "xlsx":
            return [export_workbook(connection, settings, path, self.month)]
        return [write_table(path, "chargeback", chargeback_table(connection, settings))]

    def _choose_month(self, connection: Connection, settings: Settings) -> None:
        choose_month(connection, self.month)
        months = [month for (month,) in connection.execute(read_sql("exports/months")).fetchall()]
        if self.month and self.month not in [*months, *(cost.month for cost in settings.chargeback.shared)]:
            held = f"Its months are {', '.join(months)}." if months else "It is empty."
            raise TurnledgerError(f"The ledger has nothing in {self.month}. {held} Nothing was written.")
