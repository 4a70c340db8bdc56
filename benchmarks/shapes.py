"""Ledgers of awkward shapes, each at a tenth of its size and at the whole, to see how the time grows."""

from math import log

from benchmarks.bench import ARTEFACTS, Bench, cli, in_own_process
from benchmarks.events import check_ledger
from benchmarks.inputs import write_shape

USUAL = {"turns": 10, "workloads": 5, "models": 5}


def _shapes(events: int) -> dict[str, dict[str, int]]:
    return {
        f"One conversation of {events:,} turns": {"turns": events},
        f"{events // 100:,} workloads": {"workloads": events // 100},
        f"{events // 200:,} rate rows": {"models": events // 2000},
    }


def run(bench: Bench) -> None:
    large = max(bench.options.shape_events, 20_000)
    small = large // 10
    bench.start_table(f"Awkward shapes: the whole `run` on {small:,} and {large:,} events")
    limit = large * log(large) / (small * log(small))
    for pair in zip(_shapes(small).items(), _shapes(large).items(), strict=True):
        seconds = []
        for (name, shape), events in zip(pair, (small, large), strict=True):
            variables = USUAL | shape | {"events": events, "seed": bench.options.seed}
            expected = in_own_process(write_shape, bench.folder, variables)
            seconds.append(bench.measure(name, cli("run", "events.jsonl"), without=ARTEFACTS).seconds)
            check_ledger(bench, name, expected)
        bench.notes.append(f"- {name}: **{seconds[1] / seconds[0]:.1f} times** a tenth of it; n log n is {limit:.1f}.")
