"""The SQL and templates shipped inside the package."""

from importlib.resources import files
from pathlib import Path

PACKAGE_DIR = Path(str(files("turnledger")))
SQL_DIR = PACKAGE_DIR / "sql"
REPORTS_DIR = PACKAGE_DIR / "reports"


def read_sql(name: str) -> str:
    return (SQL_DIR / f"{name}.sql").read_text(encoding="utf-8")
