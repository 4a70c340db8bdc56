"""A year of daily bills for 50 models, one of them overcharged and one partly unlogged."""

import json
from decimal import Decimal
from pathlib import Path
from typing import Any

from benchmarks.bench import ARTEFACTS, Bench, api, cli, in_own_process

MODELS, DAYS = 50, 365
SQL = Path(__file__).parent / "sql" / "bills.sql"
# The time of the bill's own models, which a command's start-up and the other models would hide.
MATCH = """
import time
marks = []
project = turnledger.Project(progress=lambda message: marks.append((time.perf_counter(), message)))
project.reconcile()
print(sum(end - start for (start, name), (end, _) in zip(marks, marks[1:]) if name.startswith("Building bill")))
"""


def write_inputs(folder: Path, seed: int) -> dict[str, Any]:
    import duckdb

    with duckdb.connect() as connection:
        for name, value in {"folder": str(folder), "seed": seed, "models": MODELS, "days": DAYS}.items():
            connection.execute(f"set variable {name} = ?", [value])
        return dict(connection.execute(SQL.read_text(encoding="utf-8")).fetchall())


def run(bench: Bench) -> None:
    expected = in_own_process(write_inputs, bench.folder, bench.options.seed)
    bench.start_table(f"A year of daily bills for {MODELS} models ({3 * MODELS * DAYS:,} cost rows)")
    logs, both = "project.load('events.jsonl')", "project.load('events.jsonl', 'cost.csv')"
    bench.measure("Load and reconcile the logs alone", api(f"{logs}; project.reconcile()"), without=ARTEFACTS)
    bench.measure("The same with the bills", api(f"{both}; project.reconcile()"), without=ARTEFACTS)
    match = bench.measure("Again, timing the match", api(f"{both}\n{MATCH}"), without=ARTEFACTS)
    bench.notes.append(f"- Matching the bills to the ledger: **{float(match.output):.2f} s** in the last run.")
    sql = "select cause, sum(amount) as amount from bill_differences group by cause"
    rows = json.loads(bench.run(cli("query", sql, "--format", "json")).output)
    found = dict.fromkeys(expected, Decimal()) | {row["cause"]: Decimal(row["amount"]) for row in rows}
    bench.check("Its ledger", found, dict.fromkeys(found, Decimal()) | expected)
