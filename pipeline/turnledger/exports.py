"""The ledger's views as files for other tools."""

from pathlib import Path

from turnledger.files import replacing, writing_folder
from turnledger.ledger import Connection, Progress
from turnledger.models import models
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
