"""A conversation that exists only on paper, as traffic for the engine."""

from dataclasses import dataclass

import numpy as np

from turnledger.replay.arrays import Numbers, Rows
from turnledger.replay.engine import Compaction, Engine, Scenario, Tally, new_tally
from turnledger.replay.habits import MOST_SUMMARY_TOKENS
from turnledger.replay.levers import Levers
from turnledger.replay.tariffs import Tariff, Tariffs
from turnledger.replay.traffic import Billing, CacheLog, Traffic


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
            cache=CacheLog(same(0), same(0), no, same(np.inf)),
        )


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
            one(levers.compact_at), one(summary_tokens(levers)), is_in_cache, one(1), one(0), one(1)
        )
    tally = new_tally(prices.tariffs)
    scenario = Scenario(levers, one(levers.reread_tokens or 0), one(np.nan), compaction, judges_payback=False)
    Engine(paper.traffic(), prices).run([scenario], [tally])
    return tally
