"""Synthetic traffic from July to September 2026. The same seed and scale always give the same events."""

import duckdb

from turnledger.ledger import Connection, set_variable
from turnledger.resources import read_sql

STEPS = ("workloads", "conversations", "turn_draws", "turns", "events")


def generate_traffic(seed: int, scale: float = 1) -> Connection:
    """An in-memory database whose `events` table has one cost event per call. `scale` multiplies the volume."""
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    connection.execute("set enable_progress_bar = false")
    set_variable(connection, "seed", seed)
    set_variable(connection, "scale", scale)
    connection.execute(read_sql("demo/macros"))
    for step in STEPS:
        connection.execute(f"create table {step} as\n{read_sql(f'demo/{step}')}")
    return connection
