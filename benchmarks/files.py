"""Awkward files, each at a tenth of its size and at the whole: very many tiny ones, and one huge one."""

import json
from collections.abc import Callable
from math import log
from pathlib import Path
from typing import Any

from benchmarks.bench import ARTEFACTS, Bench, cli, in_own_process
from benchmarks.readers import write_log

LOG_FORMAT = "litellm"
BYTES_PER_CALL = 1380
FILES_PER_FOLDER = 1000


def write_tiny_files(folder: Path, count: int) -> dict[str, Any]:
    """One call to a file, as a gateway that logs to an object store writes them."""
    whole = folder.with_suffix(".jsonl")
    expected = write_log(whole, LOG_FORMAT, count)
    with whole.open("rb") as lines:
        for number, line in enumerate(lines):
            path = folder / str(number // FILES_PER_FOLDER) / f"{number}.json"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(line)
    whole.unlink()
    return expected


def write_one_file(folder: Path, megabytes: int) -> dict[str, Any]:
    folder.mkdir()
    return write_log(folder / "calls.jsonl", LOG_FORMAT, megabytes * 10**6 // BYTES_PER_CALL)


def run(bench: Bench) -> None:
    bench.start_table("Awkward files: `load`")
    _grow(bench, "{:,} tiny files", write_tiny_files, max(bench.options.tiny_files, 100))
    _grow(bench, "One file of {:,} MB", write_one_file, max(bench.options.file_mb, 10))


def _grow(bench: Bench, title: str, write: Callable[[Path, int], dict[str, Any]], large: int) -> None:
    load = cli("load", "logs", "--format", "json")
    seconds, work = [], []
    for size in (large // 10, large):
        name = title.format(size)
        expected = in_own_process(write, bench.folder / "logs", size)
        cold = bench.measure(name, load, without=ARTEFACTS)
        [totals] = json.loads(cold.output)
        bench.check(name, {key: totals[key] for key in expected}, expected)
        bench.measure(f"{name}, nothing new", load)
        bench.remove("logs")
        seconds.append(cold.seconds)
        work.append(expected["calls"] * log(expected["calls"]))
    bench.notes.append(
        f"- {title.format(large)}: **{seconds[1] / seconds[0]:.1f} times** a tenth of it; "
        f"n log n is {work[1] / work[0]:.1f}."
    )
