"""Runs commands as processes of their own, and prints what they took.

A child's peak memory starts at its parent's, so this process imports nothing heavy and generates nothing itself.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, TypeVar

import click

Command = Sequence[str | Path]
Result = TypeVar("Result")

BYTES_PER_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
ARTEFACTS = ("ledger.duckdb", "out")


@dataclass(frozen=True)
class Options:
    events: int
    small_events: int
    scale_events: int
    shape_events: int
    transcript_mb: int
    transcripts: Path | None
    reader_calls: int
    tiny_files: int
    file_mb: int
    repeats: int
    seed: int
    peers: Path | None


@dataclass(frozen=True)
class Measurement:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output: str


def in_all(runs: Sequence[Measurement]) -> Measurement:
    """Of commands run one after the other."""
    return _combined(runs, sum)


def typical(repeats: Sequence[Measurement]) -> Measurement:
    """Of one step, repeated."""
    return _combined(repeats, statistics.median)


def _combined(runs: Sequence[Measurement], combine: Callable[[list[float]], float]) -> Measurement:
    seconds, cpu_seconds = combine([run.seconds for run in runs]), combine([run.cpu_seconds for run in runs])
    return Measurement(seconds, cpu_seconds, max(run.peak_bytes for run in runs), runs[-1].output)


def cli(*arguments: str) -> Command:
    return [Path(sys.executable).with_name("turnledger"), *arguments]


def python(code: str) -> Command:
    return [sys.executable, "-c", code]


def api(code: str) -> Command:
    return python(f"import turnledger; project = turnledger.Project(); {code}")


def in_own_process(function: Callable[..., Result], *arguments: object) -> Result:
    with ProcessPoolExecutor(1) as pool:
        return pool.submit(function, *arguments).result()


@dataclass
class Bench:
    """One job's scratch folder, which is also every command's current folder and home, and its table of results."""

    folder: Path
    options: Options
    notes: list[str] = field(default_factory=list)
    disagreements: int = 0

    def start_table(self, title: str, columns: Sequence[str] = ("Seconds", "Range", "Peak MB")) -> None:
        click.echo(f"\n### {title}\n\n| Step | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")

    def add_row(self, *cells: str) -> None:
        click.echo(f"| {' | '.join(cells)} |")

    def measure(
        self, step: str, *commands: Command, without: Sequence[str] = (), environment: Mapping[str, str] = {}
    ) -> Measurement:
        """The commands in turn: their median total time, their highest peak, and the last one's output.

        `without` names what to delete from the folder before each repeat.
        """
        repeats = []
        for _ in range(self.options.repeats):
            self.remove(*without)
            repeats.append(in_all([self.run(command, environment) for command in commands]))
        return self.report(step, repeats)

    def report(self, step: str, repeats: Sequence[Measurement]) -> Measurement:
        """Prints a row of the table."""
        totals, found = [repeat.seconds for repeat in repeats], typical(repeats)
        spread = f"{min(totals):.2f}–{max(totals):.2f}"
        self.add_row(step, f"{found.seconds:.2f}", spread, f"{found.peak_bytes / 1e6:,.0f}")
        return found

    def run(self, command: Command, environment: Mapping[str, str] = {}) -> Measurement:
        # Nothing else is inherited, so no setting can point a command at the user's own logs or project.
        variables = {"PATH": os.environ["PATH"], "HOME": str(self.folder), **environment}
        with TemporaryFile("w+") as output, TemporaryFile("w+") as errors:
            began = time.perf_counter()
            with subprocess.Popen(
                command, cwd=self.folder, env=variables, stdin=subprocess.DEVNULL, stdout=output, stderr=errors
            ) as process:
                _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            output.seek(0)
            errors.seek(0)
            if code := os.waitstatus_to_exitcode(status):
                raise click.ClickException(f"{' '.join(map(str, command))} exited with {code}:\n{errors.read()}")
            cpu_seconds = usage.ru_utime + usage.ru_stime
            return Measurement(seconds, cpu_seconds, usage.ru_maxrss * BYTES_PER_RSS_UNIT, output.read())

    def check(self, who: str, found: Mapping[str, Any], expected: Mapping[str, Any]) -> None:
        wrong = [f"{name} is {found[name]}, not {expected[name]}" for name in found if found[name] != expected[name]]
        self.disagreements += len(wrong)
        verdict = f"**DISAGREES**: {'; '.join(wrong)}" if wrong else f"agrees on {', '.join(found)}"
        self.notes.append(f"- {who} {verdict}.")

    def remove(self, *names: str) -> None:
        for path in (self.folder / name for name in names):
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
