"""The ledger's views as files for other tools."""

import csv
from decimal import Decimal
from pathlib import Path

from turnledger.files import replacing, writing_folder
from turnledger.formatting import as_cell_text, exact
from turnledger.ledger import Connection, Progress
from turnledger.models import models
from turnledger.resources import read_sql
from turnledger.settings import Settings


def export_parquet(connection: Connection, settings: Settings, folder: Path, progress: Progress) -> list[Path]:
    """One file per public view. Each is replaced whole, so a tool that has one open is in nobody's way."""
    paths = [folder / f"{name}.parquet" for name in sorted(models()) if models()[name].is_public]
    with writing_folder(folder, settings.wait_seconds):
        for path in paths:
            progress(f"Exporting {path.name}")
            with replacing(path) as beside:
                connection.execute(f"copy {path.stem} to ? (format parquet, use_tmp_file false)", [str(beside)])
    return paths


def export_dispute(connection: Connection, path: Path, month: str | None) -> Path:
    """The overcharges as a sheet to send to the provider. With none, it has its header only."""
    cursor = connection.execute(read_sql("queries/dispute_sheet"), [month])
    rows = [[column[0] for column in cursor.description], *cursor.fetchall()]
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as beside, beside.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(map(_cell, row) for row in rows)
    return path


def _cell(value: object) -> object:
    if isinstance(value, Decimal):
        return exact(value)
    return as_cell_text(value) if isinstance(value, str) else value
