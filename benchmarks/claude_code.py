"""Claude Code transcripts: from the files to spend by day, beside other tools that do that job."""

import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.bench import ARTEFACTS, Bench, api, cli, in_own_process
from benchmarks.inputs import write_transcripts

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


def _our_totals(days: Any) -> list[int]:
    names = ("input_tokens", "cache_read_tokens", "cache_write_tokens", "cache_write_long_tokens", "output_tokens")
    whole, read, short, long, output = (sum(day[name] for day in days) for name in names)
    return [whole - read - short - long, read, short + long, output]


# Both are told to stay off the network.
PEERS = [
    Peer("ccusage", "claude daily --offline --json -z UTC", {}, _ccusage_totals),
    Peer("tokscale", "graph -c claude --no-spinner", {"TOKSCALE_PRICING_CACHE_ONLY": "1"}, _tokscale_totals),
]
PEER_CACHES = (".cache", ".config", "Library")


def run(bench: Bench) -> None:
    options = bench.options
    expected = in_own_process(write_transcripts, bench.folder / LOGS, options.seed, options.transcript_mb * 10**6)
    bench.start_table(
        f"{expected['bytes'] / 1e6:,.0f} MB of Claude Code transcripts "
        f"({expected['files']:,} files, {expected['calls']:,} calls)"
    )
    spend = cli("spend", "--by", "day,model", "--format", "json")
    for state, without in (("cold", ARTEFACTS), ("warm", ())):
        ours = bench.measure(f"`load` then `spend`, command line, {state}", cli("load", LOGS), spend, without=without)
        days = json.loads(ours.output)
        found = dict(zip(TOTALS, _our_totals(days), strict=True), calls=sum(day["calls"] for day in days))
        bench.check(f"turnledger, {state},", found, expected)
        code = f"project.load({LOGS!r}); project.spend('day,model')"
        bench.measure(f"`load` then `spend`, Python, {state}", api(code), without=without)
    bench.measure("`spend` alone, command line", spend)
    for peer in PEERS:
        if program := _find(peer.name, options.peers):
            _run_peer(bench, peer, program, expected)
        else:
            bench.notes.append(f"- {peer.name} was not found, so it was not measured.")


def _run_peer(bench: Bench, peer: Peer, program: str, expected: dict[str, Any]) -> None:
    environment = peer.environment | {"CLAUDE_CONFIG_DIR": str((bench.folder / LOGS).parent)}
    release = bench.run([program, "--version"], environment).output.strip()
    for state, without in (("cold", PEER_CACHES), ("warm", ())):
        command = [program, *peer.arguments.split()]
        theirs = bench.measure(f"{release}, {state}", command, without=without, environment=environment)
        found = dict(zip(TOTALS, peer.read_totals(json.loads(theirs.output)), strict=True))
        bench.check(f"{peer.name}, {state},", found, expected)


def _find(name: str, folder: Path | None) -> str | None:
    """A native binary comes before its npm launcher, so that Node's start-up is not held against a peer."""
    places = [*folder.glob("node_modules/@*/*/bin"), folder / "node_modules/.bin", folder] if folder else []
    return shutil.which(name, path=os.pathsep.join([*map(str, places), os.environ["PATH"]]))
