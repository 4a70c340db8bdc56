"""Copies the settings and the files that users keep beside them into the ledger, as the lookups of sql/inputs.sql."""

import hashlib
from pathlib import Path

from turnledger.formatting import WHOLE_CURRENCIES
from turnledger.ledger import Connection, insert_rows
from turnledger.resources import read_sql
from turnledger.settings import Settings

RATES_FILE = "rates.csv"
BUDGETS_FILE = "budgets.csv"
EXCHANGE_FILE = "exchange_rates.csv"
INPUT_FILES = (RATES_FILE, BUDGETS_FILE, EXCHANGE_FILE)


def accounting_settings(settings: Settings) -> str:
    """The settings that can change a figure."""
    return settings.model_dump_json(
        include={
            "timezone",
            "rates_currency",
            "reporting_currency",
            "budgets",
            "date_order",
            "aliases",
            "discounts",
            "policies",
            "models",
            "variance",
            "bills",
        }
    )


def inputs_fingerprint(project_dir: Path, settings: Settings) -> str:
    paths = [project_dir / name for name in INPUT_FILES]
    contents = [path.read_bytes() if path.exists() else b"" for path in paths]
    return hashlib.sha256(b"\0".join([accounting_settings(settings).encode(), *contents])).hexdigest()


def fill_lookups(connection: Connection, project_dir: Path, settings: Settings) -> None:
    connection.execute(read_sql("inputs"))
    variance = settings.variance
    sections = variance.model_dump() | settings.bills.model_dump() | settings.budgets.model_dump()
    currencies = {"currency": settings.currency, "whole_currencies": " ".join(WHOLE_CURRENCIES)}
    insert_rows(connection, "settings", [settings.model_dump() | sections | currencies])
    insert_rows(connection, "aliases", ({"alias": key, "model": name} for key, name in settings.aliases.items()))
    insert_rows(connection, "discounts", ({"provider": k, "percent": v} for k, v in settings.discounts.items()))
    for table, blocks in (
        ("policies", settings.policies),
        ("model_facts", settings.models),
        ("baselines", variance.baselines),
    ):
        insert_rows(connection, table, ({"position": n} | vars(row) for n, row in enumerate(blocks)))
    if (project_dir / RATES_FILE).exists():
        from turnledger.pricing.contract import read_contract

        insert_rows(connection, "contract_rates", read_contract(project_dir / RATES_FILE, settings, connection))
    if (project_dir / BUDGETS_FILE).exists():
        from turnledger.budgets.budget_file import read_budgets

        insert_rows(connection, "budgets", read_budgets(project_dir / BUDGETS_FILE, settings, connection))
    if (project_dir / EXCHANGE_FILE).exists():
        from turnledger.budgets.exchange_file import read_exchange_rates

        insert_rows(
            connection, "exchange_rates", read_exchange_rates(project_dir / EXCHANGE_FILE, settings, connection)
        )
