"""A conversation that exists only on paper, as traffic for the engine, and its variants."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np

from turnledger.formatting import exact
from turnledger.replay.arrays import Numbers, Rows
from turnledger.replay.caching import LEAST_CACHED_TOKENS
from turnledger.replay.engine import Compaction, Engine, Scenario, Tally, new_tally
from turnledger.replay.habits import MOST_SUMMARY_TOKENS
from turnledger.replay.levers import Levers
from turnledger.replay.tariffs import CLASSES, Band, Tariff, Tariffs
from turnledger.replay.traffic import Billing, CacheLog, Traffic

DAYS_A_MONTH = 30
# From so many a day, arriving at random, 97% begin within five minutes of the one before.
BUSY_CONVERSATIONS = 1000
# For typed rates with no cache rates: the shares of the input rate, and the lifetimes, that Anthropic uses.
READ_SHARE, WRITE_SHARE, LONG_WRITE_SHARE = Decimal("0.1"), Decimal("1.25"), Decimal(2)
SHORT_SECONDS, LONG_SECONDS = 300, 3600


@dataclass(frozen=True)
class Paper:
    """Sizes are in tokens."""

    user: int
    reply: int
    turns: int
    system: int = 0
    tools: int = 0
    rag: int = 0
    rag_every_turn: bool = False
    calls_per_turn: int = 1
    tool_result: int = 0
    gap: int = 30
    """Seconds from one turn to the next."""
    is_shared: bool = False
    """Whether other conversations keep the system prompt and tools in the cache."""

    @property
    def fixed(self) -> int:
        return self.system + self.tools + (0 if self.rag_every_turn else self.rag)

    def traffic(self) -> Traffic:
        rows = np.arange(self.turns * self.calls_per_turn)
        opens_turn, no = rows % self.calls_per_turn == 0, np.zeros(len(rows), bool)

        def same(tokens: float) -> Numbers:
            return np.full(len(rows), tokens, float)

        results = np.where(opens_turn, self.rag * self.rag_every_turn, self.tool_result).astype(float)
        new = results + self.user * opens_turn
        size = self.fixed + np.cumsum(new) + rows * self.reply
        return Traffic(
            billing=Billing(rows * 0, same(0), same(self.reply), same(0), ~no),
            conversation=rows * 0,
            group=rows * 0,
            opens_stream=rows == 0,
            opens_turn=opens_turn,
            is_live=no,
            idle_seconds=same(self.gap) * opens_turn,
            is_model_changed=no,
            input=size,
            output=same(self.reply),
            fixed=same(self.fixed),
            new=new,
            tool_results=results,
            estimate=size,
            follows_compaction=no,
            is_trimmed=no,
            is_new_guessed=no,
            cache=CacheLog(same(0), same(0), no, same((self.system + self.tools) * self.is_shared), same(0), no),
        )


def typed_tariff(rates: dict[str, Decimal]) -> Tariff:
    per_input, per_output = rates["input_rate"], rates["output_rate"]
    write = rates.get("cache_write_rate")
    per_million = {
        "input": per_input,
        "cache_write": per_input * WRITE_SHARE if write is None else write,
        "cache_write_long": per_input * LONG_WRITE_SHARE if write is None else write,
        "cache_read": rates.get("cache_read_rate", per_input * READ_SHARE),
        "output": per_output,
        "reasoning": per_output,
    }
    band = Band(10**18, tuple(per_million[name].scaleb(-6) if name in per_million else None for name in CLASSES))
    name = f"rates {exact(per_input)} / {exact(per_output)}"
    return Tariff(name, (band,), SHORT_SECONDS, LONG_SECONDS, bills_writes=True, offers_long=True, window_tokens=None)


class OneTariff:
    def __init__(self, tariff: Tariff) -> None:
        self.tariffs = Tariffs([tariff])

    def tariff_of(self, billing: Billing, model: str | None) -> Rows:
        return billing.card


def summary_tokens(levers: Levers) -> int:
    modelled = min(MOST_SUMMARY_TOKENS, (levers.compact_at or 0) // 10)
    return modelled if levers.summary_tokens is None else levers.summary_tokens


def run_paper(paper: Paper, levers: Levers, prices: OneTariff) -> Tally:
    def one(value: float) -> Numbers:
        return np.array([value], float)

    compaction = None
    if levers.compact_at is not None:
        is_in_cache = np.array([levers.summariser != "uncached"])
        compaction = Compaction(
            one(levers.compact_at), one(summary_tokens(levers)), is_in_cache, one(1), one(0), one(1), np.array([-1])
        )
    tally = new_tally(prices.tariffs)
    scenario = Scenario(levers, one(levers.reread_tokens or 0), one(np.nan), compaction, judges_payback=False)
    Engine(paper.traffic(), prices).run([scenario], [tally])
    return tally


def peak_split(paper: Paper, levers: Levers, peak: int) -> dict[str, int]:
    parts = {"system": paper.system, "tools": paper.tools, "retrieval": 0 if paper.rag_every_turn else paper.rag}
    if levers.fixed_tokens is not None and levers.fixed_tokens < paper.fixed:
        parts = {name: tokens * levers.fixed_tokens // paper.fixed for name, tokens in parts.items()}
    if paper.rag_every_turn:
        # Where a history restarts, its earlier retrievals count as conversation.
        restarts = levers.compact_at is not None or (levers.fresh_after is not None and paper.gap > levers.fresh_after)
        kept = paper.turns if levers.keep_last is None else levers.keep_last + 1
        parts["retrieval"] = paper.rag * min(1 if restarts else paper.turns, kept, levers.clear_tool_results or kept)
    return parts | {"conversation": peak - sum(parts.values())}


def variants(paper: Paper, levers: Levers, peak: int, volume: Decimal | None) -> Iterator[tuple[str, Paper, Levers]]:
    """Each is the plan with one thing changed. `volume` is the conversations a day."""
    is_busy = volume is None or volume >= BUSY_CONVERSATIONS
    if replace(levers, cache=None, cache_lifetime=None) != Levers():
        yield "no lever at all", paper, Levers()
    changes: list[dict[str, Any]] = [{"cache": "off", "cache_lifetime": None} if levers.caches else {"cache": "on"}]
    if paper.gap > SHORT_SECONDS and levers.cache_lifetime is None:
        changes.append({"cache": "on", "cache_lifetime": LONG_SECONDS})
    if levers.keep_last is None and paper.turns > 4:
        changes.append({"keep_last": 3})
    if levers.compact_at is None and paper.turns > 2 and (halfway := int(float(f"{(paper.fixed + peak) / 2:.2g}"))):
        changes.append({"compact_at": halfway})
    if levers.clear_tool_results is None and ((paper.rag_every_turn and paper.rag) or paper.tool_result):
        changes.append({"clear_tool_results": 1})
    for change in changes:
        yield Levers(**change).describe(), paper, replace(levers, **change)
    if paper.system + paper.tools >= LEAST_CACHED_TOKENS and is_busy:
        yield "cache on, shared between conversations", replace(paper, is_shared=True), replace(levers, cache="on")
    if levers.fixed_tokens is None and paper.system + paper.tools:
        yield (
            "half the system prompt and tools",
            replace(paper, system=paper.system // 2, tools=paper.tools // 2),
            levers,
        )
    if paper.rag > 1:
        yield "half the retrieval", replace(paper, rag=paper.rag // 2), levers
    if paper.reply > 1:
        yield "replies half as long", replace(paper, reply=paper.reply // 2), levers
