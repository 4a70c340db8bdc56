"""The ledger's views as files for other tools."""

from pathlib import Path

from turnledger.exports.writers import write_csv, write_workbook
from turnledger.files import replacing, writing_folder
from turnledger.ledger import Connection, Progress
from turnledger.models import models
from turnledger.resources import read_sql
from turnledger.settings import Settings

# The workbook's views, and which of their rows belong to the month asked for.
SHEETS = {
    "monthly_amounts": "is_exported(month)",
    "budget_status": "is_exported(month)",
    "budget_burndown": "is_exported(month)",
    "spend_bridge": "is_exported(month)",
    "owner_bridges": "is_exported(month)",
    "daily_spend": "is_exported(day)",
    "daily_history": "is_exported(day)",
    "cache_misses": "is_exported(day)",
    "daily_coverage": "is_exported(day)",
    "variance_buckets": "touches_export(first_day, last_day)",
    "variance_alerts": "touches_export(opened_on, resolved_on)",
    "bill_months": "is_exported(month)",
    "bill_days": "is_exported(day)",
    "bill_differences": "is_exported(day)",
    "bill_disputes": "touches_export(first_day, last_day)",
    "closed_months": "is_exported(month)",
    "restatements": "is_exported(month) or is_exported(booked_in)",
    "late_bills": "is_exported(month) or is_exported(booked_in)",
    "missing_rates": "touches_export(first_day, last_day)",
    "log_gaps": "is_exported(day)",
}


def export_parquet(connection: Connection, settings: Settings, folder: Path, progress: Progress) -> list[Path]:
    """One file per public view. Each is replaced whole, so a tool that has one open is in nobody's way."""
    paths = [folder / f"{name}.parquet" for name in sorted(models()) if models()[name].is_public]
    options = f"format parquet, use_tmp_file false, kv_metadata {{currency: '{settings.currency}'}}"
    with writing_folder(folder, settings.wait_seconds):
        for path in paths:
            progress(f"Exporting {path.name}")
            with replacing(path) as beside:
                connection.execute(f"copy {path.stem} to ? ({options})", [str(beside)])
    return paths


def export_dispute(connection: Connection, path: Path, month: str | None) -> Path:
    """The overcharges as a sheet to send to the provider. With none, it has its header only."""
    return write_csv(path, connection.sql(read_sql("queries/dispute_sheet"), params=[month]))


def export_workbook(connection: Connection, settings: Settings, path: Path, month: str | None) -> Path:
    about = [settings.currency, settings.timezone, month or "all"]
    sheets = {"about": connection.sql(read_sql("exports/about"), params=about)}
    for view, condition in SHEETS.items():
        sheets[view] = connection.sql(f"select * from {view} where {condition} order by all")
    return write_workbook(path, sheets)
