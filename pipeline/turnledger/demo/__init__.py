"""The sample project: settings, rates and three months of synthetic logs and bills with stories planted in them."""

from pathlib import Path

from turnledger.demo.traffic import generate_traffic
from turnledger.errors import TurnledgerError
from turnledger.files import write_atomically
from turnledger.ledger import LEDGER_FILE, Progress, open_ledger, read_info, set_variable, write_info
from turnledger.resources import PACKAGE_DIR, read_sql
from turnledger.settings import SETTINGS_FILE, Settings

SEED = 1
TEMPLATE_DIR = PACKAGE_DIR / "demo" / "project"


def write_demo(project_dir: Path, progress: Progress) -> None:
    """Writes only the files that are missing, so whatever was changed in an earlier demo is kept."""
    if not _is_free_for_demo(project_dir, progress):
        raise TurnledgerError(
            f"{project_dir} is not an empty folder or an earlier demo. Nothing was changed. "
            "Name a new folder: turnledger demo DIR"
        )
    project_dir.mkdir(parents=True, exist_ok=True)
    # The mark comes first: it is what lets an interrupted demo be run again.
    with open_ledger(project_dir / LEDGER_FILE, Settings(), progress, write=True) as connection:
        write_info(connection, synthetic=1)
    for template in TEMPLATE_DIR.iterdir():
        _write_if_missing(project_dir / template.name, template.read_bytes())
    progress("Generating three months of traffic")
    with generate_traffic(SEED) as traffic:
        set_variable(traffic, "rates_file", str(TEMPLATE_DIR / "rates.csv"))
        for folder, query in (("events", "log_files"), ("bills", "bills")):
            (project_dir / folder).mkdir(exist_ok=True)
            for name, text in traffic.execute(read_sql(f"demo/{query}")).fetchall():
                _write_if_missing(project_dir / folder / name, text.encode())


def _is_free_for_demo(project_dir: Path, progress: Progress) -> bool:
    ledger, settings = project_dir / LEDGER_FILE, project_dir / SETTINGS_FILE
    if ledger.exists():
        with open_ledger(ledger, Settings(), progress, write=False) as connection:
            return "synthetic" in read_info(connection)
    if settings.exists():
        return settings.read_bytes() == (TEMPLATE_DIR / SETTINGS_FILE).read_bytes()
    return not project_dir.exists() or (project_dir.is_dir() and not any(project_dir.iterdir()))


def _write_if_missing(path: Path, content: bytes) -> None:
    if not path.exists():
        write_atomically(path, content)
