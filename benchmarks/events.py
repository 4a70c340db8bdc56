"""Cost events in JSON Lines: each step of the main job, against the least that DuckDB needs to store the file."""

import json
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from benchmarks.bench import ARTEFACTS, Bench, api, cli, in_own_process, python
from benchmarks.inputs import write_events

FLOOR = """
import duckdb
with duckdb.connect("floor.duckdb") as connection:
    connection.execute("create table events as from read_json('events.jsonl')")
"""
TOTALS = ("calls", "input_tokens", "cache_read_tokens", "output_tokens", "cost")


def check_ledger(bench: Bench, who: str, expected: Mapping[str, Any]) -> None:
    [row] = json.loads(bench.run(cli("spend", "--format", "json")).output)
    bench.check(who, {name: Decimal(row[name]) for name in TOTALS}, expected)


def run_small(bench: Bench) -> None:
    _run(bench, bench.options.small_events)


def run_large(bench: Bench) -> None:
    _run(bench, bench.options.events)


def _run(bench: Bench, count: int) -> None:
    expected = in_own_process(write_events, bench.folder, bench.options.seed, count)
    size_mb = (bench.folder / "events.jsonl").stat().st_size / 1e6
    bench.start_table(
        f"{expected['calls']:,} cost events ({size_mb:,.0f} MB; {expected['conversations']:,} conversations, "
        f"{expected['compactions']:,} compactions)"
    )
    floor = bench.measure("Floor: DuckDB reads and stores the file", python(FLOOR), without=["floor.duckdb"])

    bench.measure("`load` alone", cli("load", "events.jsonl"), without=ARTEFACTS)
    for way, commands in {
        "command line": [cli("load", "events.jsonl", "--reconcile")],
        "Python": [api("project.load('events.jsonl', reconcile=True)")],
    }.items():
        ours = bench.measure(f"Load and reconcile, {way}", *commands, without=ARTEFACTS)
        bench.notes.append(f"- Load and reconcile, {way}: **{ours.seconds / floor.seconds:.1f} times** the floor.")
        check_ledger(bench, "Its ledger", expected)

    bench.measure("Render every page, command line", cli("run", "events.jsonl"), without=["out"])
    bench.measure("Render every page, Python", api("assert project.publish().pages"), without=["out"])
    bench.measure("`run` from nothing", cli("run", "events.jsonl"), without=ARTEFACTS)

    longest = expected["longest_conversation"]
    for step, command, code in [
        ("`run` with nothing new", cli("run", "events.jsonl"), "project.run('events.jsonl')"),
        ("`spend --by day,model`", cli("spend", "--by", "day,model"), "project.spend('day,model')"),
        ("`explain`", cli("explain", longest), f"project.explain({longest!r})"),
    ]:
        bench.measure(f"{step}, command line", command)
        bench.measure(f"{step}, Python", api(code))
    bench.measure("`--help`", cli("--help"))
    bench.measure("Import and open a `Project`, Python", api("pass"))
