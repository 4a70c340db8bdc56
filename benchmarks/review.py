"""The review's time and size as the ledger grows, and with 500 workloads."""

import re
from decimal import Decimal
from pathlib import Path

from benchmarks.bench import ARTEFACTS, Bench, api, cli, in_own_process
from benchmarks.inputs import write_events

MOST_SECONDS, MOST_BYTES = 3, 2_000_000
WORKLOADS = 500


def spread_over_workloads(events: Path) -> None:
    import duckdb

    spread = f"* replace ('workload-' || hash(conversation_ref) % {WORKLOADS} as workload)"
    with duckdb.connect() as connection:
        connection.execute(f"create table events as select {spread} from read_json(?)", [str(events)])
        connection.execute("copy events to ? (format json)", [str(events)])


def run(bench: Bench) -> None:
    options = bench.options
    for count, is_crowded in ((options.small_events, False), (options.events, False), (options.events, True)):
        expected = in_own_process(write_events, bench.folder, options.seed, count)
        if is_crowded:
            in_own_process(spread_over_workloads, bench.folder / "events.jsonl")
        ledger = f"{count:,} calls" + f" in {WORKLOADS} workloads" * is_crowded
        bench.start_table(f"The review of a ledger of {ledger}")
        bench.measure("`run` from nothing", cli("run", "events.jsonl"), without=ARTEFACTS)
        owner = "workload-1" if is_crowded else "coding_agent"
        month = bench.measure("`review`, command line", cli("review"))
        bench.measure("`review`, Python", api("project.review()"))
        bench.measure("`review --workload`", cli("review", "--workload", owner))
        bench.measure("Every page", api("assert project.publish().pages"), without=["out"])
        bench.measure("Every page, with nothing new", api("assert not project.publish().pages"))

        pages = [path.read_text(encoding="utf-8") for path in bench.folder.glob("out/review-????-??.html")]
        size = max(len(page.encode()) for page in pages)
        bench.notes.append(f"- With {ledger}, the largest review is **{size / 1000:,.0f} kB**.")
        spend = [re.findall(r'Total spend</th><td class="n" data-value="([\d.]+)"', page) for page in pages]
        found = {
            "cost": sum(Decimal(amount) for [amount] in spend),
            f"under {MOST_SECONDS} s": month.seconds < MOST_SECONDS,
            "under 2 MB": size < MOST_BYTES,
        }
        bench.check("The review", found, dict.fromkeys(found, True) | {"cost": expected["cost"]})
