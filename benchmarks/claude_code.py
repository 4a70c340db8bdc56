"""Claude Code transcripts: from the files to spend by day, beside other tools that do that job."""

import json
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.bench import ARTEFACTS, Bench, Command, Measurement, api, cli, in_all, in_own_process, python
from benchmarks.inputs import copy_transcripts, read_sql, write_transcripts

LOGS = ".claude/projects"
TOTALS = ("uncached_tokens", "cache_read_tokens", "cache_write_tokens", "output_tokens")


@dataclass(frozen=True)
class Peer:
    name: str
    arguments: str
    environment: dict[str, str]
    read_totals: Callable[[Any], list[int]]
    """From its JSON output, in the order of TOTALS."""


def _ccusage_totals(report: Any) -> list[int]:
    return [
        report["totals"][name] for name in ("inputTokens", "cacheReadTokens", "cacheCreationTokens", "outputTokens")
    ]


def _tokscale_totals(report: Any) -> list[int]:
    days = [day["tokenBreakdown"] for day in report["contributions"]]
    return [sum(day[name] for day in days) for name in ("input", "cacheRead", "cacheWrite", "output")]


def _our_totals(spend: Measurement) -> dict[str, int]:
    days = json.loads(spend.output)
    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens", "output_tokens")
    whole, read, short, long, output = (sum(day[name] for day in days) for name in names)
    tokens = [whole - read - short - long, read, short + long, output]
    return dict(zip(TOTALS, tokens, strict=True), calls=sum(day["calls"] for day in days))


# Both are told to stay off the network.
PEERS = [
    Peer("ccusage", "claude daily --offline --json -z UTC", {}, _ccusage_totals),
    Peer("tokscale", "graph -c claude --no-spinner", {"TOKSCALE_PRICING_CACHE_ONLY": "1"}, _tokscale_totals),
]
PEER_CACHES = (".cache", ".config", "Library")

# The floors neither collect garbage nor clean up on the way out.
IMPORT_ALONE = "import gc, os; gc.disable(); import duckdb; os._exit(0)"
FLOOR = """
import gc, os; gc.disable()
import duckdb, json
print(json.dumps(duckdb.execute({sql!r}).fetchall()), flush=True)
os._exit(0)
"""


def run(bench: Bench) -> None:
    options = bench.options
    folder, size_bytes = bench.folder / LOGS, options.transcript_mb * 10**6
    if options.transcripts:
        expected = in_own_process(copy_transcripts, options.transcripts, folder, size_bytes)
        expected |= _floor_totals(bench.run(_floor()))
    else:
        expected = in_own_process(write_transcripts, folder, options.seed, size_bytes)
    bench.start_table(
        f"{expected['bytes'] / 1e6:,.0f} MB of Claude Code transcripts "
        f"({expected['files']:,} files, {expected['calls']:,} calls)"
    )
    spend = cli("spend", "--by", "day,model", "--format", "json")
    ours = {}
    for state, found in _measure(bench, "`load` then `spend`, command line", [cli("load", LOGS), spend], ARTEFACTS):
        bench.check(f"turnledger, {state},", _our_totals(found), expected)
        ours[state] = found.seconds
    code = f"project.load({LOGS!r}); project.spend('day,model')"
    _measure(bench, "`load` then `spend`, Python", [api(code)], ARTEFACTS)
    alone = bench.measure("`spend` alone, command line", spend)
    bench.check("The ledger that Python left", _our_totals(alone), expected)
    _run_floor(bench, expected, ours["cold"])
    for peer in PEERS:
        if program := _find(peer.name, options.peers):
            _run_peer(bench, peer, program, expected, ours)
        else:
            bench.notes.append(f"- {peer.name} was not found, so it was not measured.")


def _measure(
    bench: Bench, step: str, commands: list[Command], caches: Sequence[str], environment: Mapping[str, str] = {}
) -> list[tuple[str, Measurement]]:
    """Each repeat is cold, then finds nothing new, and then goes from 99% of the logs to all of them."""
    repeats: dict[str, list[Measurement]] = {"cold": [], "nothing new": [], "1% new": []}

    def once() -> Measurement:
        return in_all([bench.run(command, environment) for command in commands])

    for _ in range(bench.options.repeats):
        bench.remove(*caches)
        repeats["cold"].append(once())
        repeats["nothing new"].append(once())
        bench.remove(*caches)
        with _without_latest(bench.folder / LOGS):
            once()
        repeats["1% new"].append(once())
    return [(state, bench.report(f"{step}, {state}", runs)) for state, runs in repeats.items()]


@contextmanager
def _without_latest(folder: Path) -> Iterator[None]:
    """Holds back 1% of the bytes: by turns a whole file, and the second half of one."""
    paths = sorted(folder.rglob("*.jsonl"), key=lambda path: path.name)
    room = sum(path.stat().st_size for path in paths) // 100
    held = {}
    for place, path in enumerate(paths):
        if room > 0:
            text = path.read_bytes()
            kept = text.find(b"\n", len(text) // 2) + 1 if place % 2 else 0
            held[path] = text[kept:]
            room -= len(text) - kept
            if kept:
                os.truncate(path, kept)
            else:
                path.unlink()
    yield
    for path, rest in held.items():
        with path.open("ab") as file:
            file.write(rest)


def _floor() -> Command:
    return python(FLOOR.format(sql=read_sql("transcript_floor")))


def _floor_totals(floor: Measurement) -> dict[str, int]:
    _days, _models, *columns = zip(*json.loads(floor.output), strict=True)
    return dict(zip(("calls", *TOTALS), map(sum, columns), strict=True))


def _run_floor(bench: Bench, expected: dict[str, Any], our_seconds: float) -> None:
    bench.measure("Floor: Python imports DuckDB", python(IMPORT_ALONE))
    floor = bench.measure("Floor: DuckDB sums the tokens by day and model", _floor())
    if not bench.options.transcripts:  # For copies, its totals are the expected ones.
        bench.check("The floor", _floor_totals(floor), expected)
    bench.notes.append(f"- From cold, ours takes **{our_seconds / floor.seconds:.1f} times** the floor.")


def _run_peer(bench: Bench, peer: Peer, program: str, expected: dict[str, Any], ours: dict[str, float]) -> None:
    environment = peer.environment | {"CLAUDE_CONFIG_DIR": str((bench.folder / LOGS).parent)}
    release = bench.run([program, "--version"], environment).output.strip()
    ratios = []
    for state, theirs in _measure(bench, release, [[program, *peer.arguments.split()]], PEER_CACHES, environment):
        found = dict(zip(TOTALS, peer.read_totals(json.loads(theirs.output)), strict=True))
        bench.check(f"{peer.name}, {state},", found, expected)
        ratios.append(f"{theirs.seconds / ours[state]:.2f} ({state})")
    bench.notes.append(f"- {peer.name}'s time as a multiple of ours: {', '.join(ratios)}.")


def _find(name: str, folder: Path | None) -> str | None:
    """A native binary comes before its npm launcher, so that Node's start-up is not held against a peer."""
    places = [*folder.glob("node_modules/@*/*/bin"), folder / "node_modules/.bin", folder] if folder else []
    return shutil.which(name, path=os.pathsep.join([*map(str, places), os.environ["PATH"]]))
