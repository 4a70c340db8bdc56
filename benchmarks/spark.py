"""The same events on DuckDB and on local Spark, at two sizes: each engine's fixed cost and its cost per event."""

from benchmarks.bench import ARTEFACTS, Bench, cli, in_own_process
from benchmarks.events import check_ledger
from benchmarks.inputs import write_events

SETTINGS = {"DuckDB": "", "Spark": 'engine = "spark"\n[spark.config]\nspark.driver.memory = "4g"\n'}
# Fewer would add too little to stand out from the variation in Spark's fixed cost.
LEAST_ADDED_EVENTS = 500_000


def run(bench: Bench) -> None:
    bench.start_table("Load and reconcile on each engine (peaks are Python's, without Java's heap of up to 4 GB)")
    counts, seconds = [], {engine: [] for engine in SETTINGS}
    for count in (bench.options.small_events, bench.options.events):
        expected = in_own_process(write_events, bench.folder, bench.options.seed, count)
        counts.append(expected["calls"])
        for engine, settings in SETTINGS.items():
            (bench.folder / "turnledger.toml").write_text(settings)
            step = f"{expected['calls']:,} events, {engine}"
            command = cli("load", "events.jsonl", "--reconcile")
            seconds[engine].append(bench.measure(step, command, without=[*ARTEFACTS, "spark-storage"]).seconds)
            check_ledger(bench, step, expected)
    added = counts[1] - counts[0]
    if added < LEAST_ADDED_EVENTS or any(large <= small for small, large in seconds.values()):
        bench.notes.append("- The sizes are too close to tell a cost per event from the noise. Raise `--events`.")
        return
    per_event = {engine: (large - small) / added for engine, (small, large) in seconds.items()}
    for engine, each in per_event.items():
        fixed = seconds[engine][0] - each * counts[0]
        bench.notes.append(f"- {engine}: {fixed:.1f} s, plus {each * 1e6:.1f} s per million.")
    bench.notes.append(f"- An event costs Spark **{per_event['Spark'] / per_event['DuckDB']:.1f} times** as much.")
