"""A large ledger: its first build, then nights that each add a day, and edits to a rate and a budget."""

from collections import Counter
from typing import Any

from benchmarks.bench import Bench, Measurement, cli, in_all, in_own_process, python
from benchmarks.events import FLOOR, TOTALS, check_ledger
from benchmarks.inputs import event_totals, write_events, write_quarter
from benchmarks.readers import READ

SAMPLE_EVENTS = 1_000_000
# Beyond this a ledger grows by older quarters, so that its days stay the same size.
QUARTER_EVENTS = 10_000_000


def run(bench: Bench) -> None:
    count = bench.options.scale_events
    sample = min(count, SAMPLE_EVENTS)
    copies = min(count, QUARTER_EVENTS) // sample
    quarters = count // (sample * copies)
    day = sample * copies // 100
    nights = {f"night-{number}.jsonl": day for number in range(bench.options.repeats)}
    in_own_process(write_events, bench.folder, bench.options.seed, sample, "sample.jsonl")
    expected: Counter[str] = Counter()

    def expect(name: str) -> dict[str, Any]:
        totals = in_own_process(event_totals, bench.folder, name)
        expected.update({name: totals[name] for name in TOTALS})
        return totals

    # One quarter is on disk at a time. Each but the last is only read and stored, and all are built at the end.
    floors, loads = [], []
    for quarters_ago in reversed(range(quarters)):
        name, later = f"quarter-{quarters_ago}.jsonl", {} if quarters_ago else nights
        files = {name: sample * copies - sum(later.values())} | later
        in_own_process(write_quarter, bench.folder, quarters_ago, copies, files)
        longest = expect(name)["longest_conversation"]
        floors.append(bench.run(python(FLOOR.replace("events.jsonl", name))))
        loads.append(bench.run(python(READ.format(name)) if quarters_ago else cli("load", name, "--reconcile")))
        bench.remove(name, "floor.duckdb")

    bench.start_table(f"{expected['calls']:,} cost events, then nights of {day:,}")
    floor = bench.report("Floor: DuckDB reads and stores the events", [in_all(floors)])
    built = bench.report("Load and reconcile", [in_all(loads)])
    rendered = bench.report("Render every page", [bench.run(cli("run"))])
    whole = in_all([built, rendered])
    bench.notes.append(
        f"- The whole run: **{whole.seconds / floor.seconds:.1f} times** the floor, "
        f"{1e6 * whole.seconds / expected['calls']:.2f} s per million events, {whole.peak_bytes / 1e6:,.0f} MB."
    )
    check_ledger(bench, "The first build", expected)

    loaded: list[Measurement] = []
    pages: list[Measurement] = []
    for name in nights:
        expect(name)
        loaded.append(bench.run(cli("load", name, "--reconcile")))
        pages.append(bench.run(cli("run")))
    night = bench.report("One more day: load and reconcile", loaded)
    bench.report("One more day: render", pages)
    bench.notes.append(f"- One more day: **{night.seconds / built.seconds:.1%}** of the first build, rendering apart.")
    check_ledger(bench, "The ledger after the nights", expected)

    bench.measure("`spend --by day,model`", cli("spend", "--by", "day,model"))
    bench.measure("`explain`", cli("explain", longest))
    bench.measure("`review`", cli("review"))
    _edit(bench, "A budget", "budgets.csv", "month,workload,amount\n2026-09,coding_agent,1000\n")
    header, *rows = (bench.folder / "rates.csv").read_text().splitlines()
    dated = [f"{header},valid_from", *(f"{row}," for row in rows), f"{rows[0].split(',')[0]},9,1,20,2026-09-24"]
    _edit(bench, "One model's rate for the last days", "rates.csv", "\n".join(dated) + "\n")


def _edit(bench: Bench, what: str, name: str, text: str) -> None:
    (bench.folder / name).write_text(text)
    bench.report(f"{what} is changed: reconcile", [bench.run(cli("load", "--reconcile"))])
