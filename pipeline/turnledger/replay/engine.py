"""Runs scenarios over traffic. Tokens are counted by band and class in arrays, and priced once, in decimals."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Protocol

import numpy as np

from turnledger.replay import payback
from turnledger.replay.arrays import Flags, Numbers, Rows, changes, previous
from turnledger.replay.caching import Cache, CacheHabits, Split
from turnledger.replay.history import EVERY_ROW, Content, History, Prompts, logged_thresholds
from turnledger.replay.levers import Levers
from turnledger.replay.tariffs import (
    AUDIO,
    AUDIO_READ,
    CLASSES,
    INPUT,
    LONG_WRITE,
    OUTPUT,
    READ,
    REASONING,
    WRITE,
    Tariffs,
)
from turnledger.replay.traffic import Audio, Billing, SideCalls, Traffic


class Prices(Protocol):
    tariffs: Tariffs

    def tariff_of(self, billing: Billing, model: str | None) -> Rows:
        """Each call's tariff, had it gone to `model`, or else as logged."""


@dataclass(frozen=True)
class Compaction:
    """When and how to compact, for each group of traffic. An infinite threshold leaves it to the log."""

    threshold: Numbers
    summary: Numbers
    is_in_cache: Flags  # The summariser shares the conversation's cache.
    attempts: Numbers  # Summarising calls for each compaction that takes effect.
    usual_new: Numbers
    usual_share: Numbers
    summariser_card: Rows  # Where another model writes the summaries, its rate card. Otherwise -1.


@dataclass(frozen=True)
class Scenario:
    """Every array has a value for each group of traffic."""

    levers: Levers
    reread: Numbers
    window: Numbers  # NaN leaves it to the price list.
    compaction: Compaction | None = None
    zones: tuple[Numbers, Numbers] | None = None  # A policy's warning level and its limit.
    judges_payback: bool = True


@dataclass
class Tally:
    """What a scenario came to. Counts are of calls that are priced and in the days asked for."""

    tokens: Rows
    counts: Counter[str] = field(default_factory=Counter)
    break_even_turns: Counter[float] = field(default_factory=Counter)
    peak_tokens: int = 0

    @property
    def input_tokens(self) -> int:
        return int(self.tokens[:, [INPUT, WRITE, LONG_WRITE, READ, AUDIO, AUDIO_READ]].sum())

    @property
    def output_tokens(self) -> int:
        return int(self.tokens[:, [OUTPUT, REASONING]].sum())

    def __add__(self, other: "Tally") -> "Tally":
        counts, needed = self.counts + other.counts, self.break_even_turns + other.break_even_turns
        return Tally(self.tokens + other.tokens, counts, needed, max(self.peak_tokens, other.peak_tokens))

    def count(self, counted: Flags, **kinds: Flags) -> None:
        self.counts.update({name: int(np.count_nonzero(flags & counted)) for name, flags in kinds.items()})

    def cost(self, tariffs: Tariffs) -> Decimal | None:
        costs, missing = tariffs.price(self.tokens)
        return None if missing else sum(costs.values(), Decimal(0))

    def add(
        self,
        band: Rows,
        split: Split,
        audio: Audio | None,
        text_output: Numbers,
        reasoning: Numbers | None,
        counted: Flags,
    ) -> None:
        bands = len(self.tokens)
        # Calls that do not count go to a band past the last.
        cells = np.where(counted, band, bands) * len(CLASSES) + split.write_class

        def summed(tokens: Numbers) -> Rows:
            return (
                np.bincount(cells, tokens, (bands + 1) * len(CLASSES)).reshape(-1, len(CLASSES))[:-1].astype(np.int64)
            )

        if audio is not None:
            fresh, reread = audio.tokens(split.size, split.read)
            self.tokens[:, AUDIO] += summed(fresh).sum(axis=1)
            self.tokens[:, AUDIO_READ] += summed(reread).sum(axis=1)
            text = split.size - fresh - reread
            split = Split(text, split.read - reread, np.minimum(split.cached - reread, text), split.write_class)
        cached, read = summed(split.cached), summed(split.read)
        self.tokens += cached - read
        self.tokens[:, INPUT] += (summed(split.size) - cached).sum(axis=1)
        self.tokens[:, READ] += read.sum(axis=1)
        self.tokens[:, OUTPUT] += summed(text_output).sum(axis=1)
        if reasoning is not None:
            self.tokens[:, REASONING] += summed(reasoning).sum(axis=1)


def new_tally(tariffs: Tariffs) -> Tally:
    return Tally(np.zeros((len(tariffs), len(CLASSES)), np.int64))


@dataclass(frozen=True)
class Setting:
    """All that scenarios share when they differ only in when and how they compact."""

    tariff: Rows
    history: History
    cache: Cache
    window: Numbers
    logged_thresholds: Numbers
    is_governed: Flags  # A threshold decides here, in place of the logged compactions.

    def audio(self, traffic: Traffic, rows: Rows | slice) -> Audio | None:
        return traffic.audio and traffic.audio.of(rows, self.history.fixed_cut)


class Engine:
    """Runs scenarios over one batch of whole conversations."""

    def __init__(self, traffic: Traffic, prices: Prices) -> None:
        self._traffic, self._prices, self._tariffs = traffic, prices, prices.tariffs
        self._habits = CacheHabits(traffic, self._tariffs.cache_terms(prices.tariff_of(traffic.billing, None)))
        self._last_setting: tuple[object, Setting] | None = None
        self._baseline: tuple[Rows, Split] | None = None

    def run(self, scenarios: Sequence[Scenario], tallies: Sequence[Tally]) -> None:
        """The first scenario is the baseline, against which the others' conversations count as touched."""
        for scenario, tally in zip(scenarios, tallies, strict=True):
            self._run(scenario, tally)

    def _setting(self, scenario: Scenario) -> Setting:
        levers, compaction = scenario.levers, scenario.compaction
        key = (
            levers.without_compaction(),
            None if compaction is None else np.isfinite(compaction.threshold).tobytes(),
            None if levers.fresh_after is None else scenario.reread.tobytes(),
        )
        if self._last_setting is None or self._last_setting[0] != key:
            self._last_setting = key, self._new_setting(scenario)
        return self._last_setting[1]

    def _new_setting(self, scenario: Scenario) -> Setting:
        traffic, levers, compaction = self._traffic, scenario.levers, scenario.compaction
        group, content = traffic.group, Content.logged(traffic)
        reread, thresholds = scenario.reread[group], np.full(len(traffic), np.inf)
        is_governed = np.zeros(len(traffic), bool)
        if compaction is not None:
            is_governed, usual_new = np.isfinite(compaction.threshold)[group], compaction.usual_new[group]
            if levers.shortens and (traffic.follows_compaction & ~is_governed).any():
                shortened = History(traffic, content, levers, reread).prompts().size
                thresholds = np.where(is_governed, np.inf, logged_thresholds(traffic, shortened, usual_new))
                is_governed |= np.isfinite(thresholds)
            content = Content.uncompacted(traffic, is_governed, usual_new, compaction.usual_share[group])
        tariff = self._prices.tariff_of(traffic.billing, levers.model)
        history = History(traffic, content, levers, reread)
        cache = Cache(traffic, self._habits, history, levers, self._tariffs.cache_terms(tariff))
        window = np.where(np.isnan(scenario.window[group]), self._tariffs.windows(tariff), scenario.window[group])
        return Setting(tariff, history, cache, window, thresholds, is_governed)

    def _run(self, scenario: Scenario, tally: Tally) -> None:
        traffic, setting, compaction = self._traffic, self._setting(scenario), scenario.compaction
        billing, group = traffic.billing, traffic.group
        counted = billing.is_counted
        if compaction is None:
            prompts, is_in_cache = setting.history.prompts(), counted[:0]
        else:
            # The application compares its own count, not the provider's, with the threshold.
            thresholds = compaction.threshold.take(group) * traffic.input / traffic.estimate
            thresholds = np.minimum(thresholds, setting.logged_thresholds)
            prompts = setting.history.prompts(thresholds, (compaction.summary + scenario.reread).take(group))
            is_in_cache = compaction.is_in_cache[group[prompts.compacted]]
            is_stuck = traffic.opens_stream & (setting.history.fixed + traffic.new >= thresholds)
            is_stuck[prompts.compacted] = prompts.size[prompts.compacted] >= prompts.size_before
            tally.count(counted, turns_not_shrunk=is_stuck)
        turns = setting.cache.turns(prompts, is_in_cache)
        band = self._tariffs.band(setting.tariff, turns.size)
        tally.add(band, turns, setting.audio(traffic, EVERY_ROW), billing.text_output, billing.reasoning, counted)
        if compaction is not None and len(prompts.compacted):
            self._summarise(scenario, compaction, setting, prompts, turns, tally)
        # A logged compaction is kept unless another rule replaces it, or the history is small enough without it.
        kept = traffic.follows_compaction & setting.history.content.is_rewritten
        kept &= traffic.input - setting.history.fixed_cut < previous(turns.size)
        if traffic.side is not None:
            self._carry(traffic.side, scenario, setting, turns, kept, tally)

        self._baseline = self._baseline or (band, turns)
        base_band, base = self._baseline
        is_changed = (turns.size != base.size) | (turns.read != base.read)
        is_touched = (band != base_band) | is_changed
        is_touched |= (turns.cached != base.cached) | ((turns.write_class != base.write_class) & (turns.cached > 0))
        is_touched[prompts.compacted] = kept[prompts.compacted] = True
        context = turns.size + traffic.output
        tally.peak_tokens = max(tally.peak_tokens, int(context.max(where=counted, initial=0)))
        tally.counts.update(
            conversations_touched=self._conversations(is_touched & counted),
            conversations_compacted=self._conversations(kept & counted),
        )
        tally.count(
            counted,
            compactions=kept,
            calls_past_window=context > setting.window,
            changed_prefixes=self._habits.is_changed,
            shorter_lifetimes=setting.cache.is_lifetime_cut,
            lost_reads=setting.cache.is_read_lost,
            modelled_reads=self._habits.is_modelled,
            changed_turns=is_changed,
            guessed_turns=is_changed & traffic.is_new_guessed,
        )
        if scenario.zones is not None:
            self._count_zones(scenario.zones, prompts, tally)

    def _conversations(self, chosen: Flags | Rows) -> int:
        return int(np.count_nonzero(changes(self._traffic.conversation[chosen])))

    def _summarise(
        self, scenario: Scenario, compaction: Compaction, setting: Setting, prompts: Prompts, turns: Split, tally: Tally
    ) -> None:
        """The summariser reads the fixed prompt and the history, but not the turn's new content."""
        traffic, rows = self._traffic, prompts.compacted
        group, counted = traffic.group[rows], traffic.billing.is_counted[rows]
        size = prompts.size_before - setting.history.content.new[rows]
        calls = setting.cache.instead(prompts, turns, size, compaction.is_in_cache[group])
        summary, attempts = compaction.summary[group], compaction.attempts[group]
        tariff, cards = setting.tariff, compaction.summariser_card
        if scenario.levers.model is None and (cards >= 0).any():
            card = np.where(cards[traffic.group] >= 0, cards[traffic.group], traffic.billing.card)
            tariff = self._prices.tariff_of(replace(traffic.billing, card=card), None)
        band, audio = self._tariffs.band(tariff[rows], size), setting.audio(traffic, rows)
        tally.add(band, calls.times(attempts), audio, np.rint(summary * attempts), None, counted)
        tally.count(
            counted, own_compactions=counted, left_over_threshold=turns.size[rows] >= compaction.threshold[group]
        )
        tally.counts.update(own_conversations=self._conversations(rows[counted]))
        if scenario.judges_payback:
            unsent = setting.cache.instead(prompts, turns, prompts.size_before, True)
            costs = payback.Costs(self._tariffs, setting.tariff, traffic.billing)
            direct_cost = payback.Costs(self._tariffs, tariff, traffic.billing).of(rows, calls, summary) * attempts
            needed = payback.break_even_turns(traffic, costs, rows, turns, unsent, direct_cost)
            is_short = traffic.turn[traffic.stream_end[rows] - 1] - traffic.turn[rows] + 1 < needed
            is_miscounted = prompts.size_before < compaction.threshold[group]
            has_ended = is_short & ~traffic.is_live[rows]
            tally.count(
                counted,
                false_triggers=has_ended | is_miscounted,
                ended_before_break_even=has_ended,
                set_off_by_estimate=is_miscounted,
                pending_compactions=is_short & ~has_ended,
            )
            values, counts = np.unique(needed[counted & ~np.isnan(needed)], return_counts=True)
            tally.break_even_turns.update(dict(zip(values.tolist(), counts.tolist(), strict=True)))

    def _carry(
        self, side: SideCalls, scenario: Scenario, setting: Setting, turns: Split, kept: Flags, tally: Tally
    ) -> None:
        """Logged summarising calls keep their mix of classes, and shrink with the history that they read."""
        traffic, levers = self._traffic, scenario.levers
        placed = np.flatnonzero(side.is_summary & (side.follows >= 0))
        last, scale, is_dropped = side.follows[placed], np.ones(len(side.input)), np.zeros(len(side.input), bool)
        scale[placed] = turns.size[last] / traffic.input[last]
        is_dropped[placed] = np.append(traffic.follows_compaction & ~kept, False)[last + 1]
        is_dropped[placed] |= setting.is_governed[last]
        uses_cache = levers.cache != "off"
        write_class = np.where(side.is_long, LONG_WRITE, WRITE)
        if levers.cache_lifetime is not None or levers.model is not None:
            write_class[placed] = setting.cache.write_class[last]
        calls = Split(side.input, side.read * uses_cache, (side.read + side.written) * uses_cache, write_class)
        calls = calls.times(scale)
        band = self._tariffs.band(self._prices.tariff_of(side.billing, levers.model), calls.size)
        counted = side.billing.is_counted & ~is_dropped
        tally.add(band, calls, side.audio, side.billing.text_output, side.billing.reasoning, counted)

    def _count_zones(self, zones: tuple[Numbers, Numbers], prompts: Prompts, tally: Tally) -> None:
        traffic = self._traffic
        count, (warn, limit) = prompts.size * traffic.estimate / traffic.input, zones
        is_judged = traffic.billing.is_counted & traffic.opens_turn
        is_stopped = count > limit[traffic.group]
        is_warned = (count >= warn[traffic.group]) & ~is_stopped
        is_warned[prompts.compacted] = False
        tally.count(is_judged, stops=is_stopped, warnings=is_warned)
