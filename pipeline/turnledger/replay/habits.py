"""What each workload's own logs say about compacting it: the summary, the re-reading, and the sizes worth trying."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from turnledger.replay.arrays import Flags, Numbers, Rows, previous
from turnledger.replay.history import Content, is_rereading
from turnledger.replay.traffic import Billing, Traffic

LEVELS = ("low", "middle", "high")
# With nothing to measure, re-reading is taken as this many turns' worth of the workload's new content.
ASSUMED_TURNS = {"low": 0, "middle": 5, "high": 15}
MEASURED_TIMES = {"low": 0.5, "middle": 1, "high": 2}
# A mean of fewer compactions may be far too low, so the high case is then at least the assumed one.
ENOUGH_COMPACTIONS = 10
MOST_SUMMARY_TOKENS = 4000
SIZE_STEPS = 16  # Prompt sizes are counted in this many bins to each doubling.
SWEEP_POINTS = 10


class Habits:
    """Every result is an array with a value for each group of traffic. It is measured over the workload's calls to
    that model if they hold enough compactions, and otherwise over the whole workload."""

    def __init__(self, groups: Sequence[dict[str, Any]], batches: Iterable[tuple[int, Traffic]]) -> None:
        self._workload: Rows = np.unique([group["workload"] for group in groups], return_inverse=True)[1]
        models = np.array([group["model_key"] for group in groups])
        self._model: Rows = np.unique(self._workload * (models.max() + 1) + models, return_inverse=True)[1]
        self._section = np.array([group["section"] for group in groups])
        self._sums: dict[str, Numbers] = defaultdict(lambda: np.zeros(len(groups)))
        self._calls_by_size = np.zeros((self._section.max() + 1, 64 * SIZE_STEPS))
        self._other_summarisers: dict[int, tuple[float, int]] = {}
        for section, traffic in batches:
            self._measure(section, traffic)
        self._is_own = np.bincount(self._model, self._sums["compactions"])[self._model] >= ENOUGH_COMPACTIONS
        self.all_compactions = int(self._sums["compactions"].sum())
        self.compactions = self._total("compactions")
        self.is_measured: Flags = self.compactions > 0
        self.usual_new = np.rint(self._mean("usual_new", "usual_turns"))
        usual, seen = self.usual_new * self._total("rereading_turns"), self._total("rereading_new")
        self.usual_share = np.where(seen > usual, usual / seen.clip(1), 1)
        returned = self._total("left") - self.usual_new * self._total("without_parts")
        self._left = np.maximum(returned, 0) / self.compactions.clip(1)
        self._read_again = np.maximum(seen - usual, 0) / self.compactions.clip(1)
        self.attempts = np.where(self.is_measured, self._mean("summaries", "compactions").clip(1), 1)
        self.logs_summaries: Flags = self._total("summaries") > 0
        cards = [self._other_summarisers.get(workload, (0, -1))[1] for workload in self._workload]
        self.summariser_card = np.where(2 * self._total("other_summaries") > self._total("summaries"), cards, -1)
        self.is_summariser_in_cache: Flags = 2 * self._total("uncached_summaries") <= self._total("summaries")

    def _measure(self, section: int, traffic: Traffic) -> None:
        def add(name: str, where: Flags, values: Numbers | None = None, groups: Rows = traffic.group) -> None:
            weights = None if values is None else values[where]
            self._sums[name] += np.bincount(groups[where], weights, len(self._workload))

        counted = traffic.billing.is_counted & traffic.opens_turn
        compacted, rereading = traffic.follows_compaction & counted, is_rereading(traffic) & counted
        usual = counted & ~traffic.opens_stream & ~compacted & ~rereading
        add("turns", counted)
        add("fixed", counted, traffic.fixed)
        add("usual_turns", usual)
        add("usual_new", usual, traffic.new)
        add("rereading_turns", rereading)
        add("rereading_new", rereading, traffic.new)
        compacted = traffic.follows_compaction & traffic.billing.is_counted
        add("compactions", compacted)
        add("without_parts", compacted & (traffic.new == 0))
        add("left", compacted, traffic.input - traffic.fixed - traffic.new)
        add("removed", compacted, previous(traffic.input + traffic.output) - traffic.input)
        if (side := traffic.side) is not None and len(traffic):
            placed, groups = (
                side.is_summary & (side.follows >= 0) & side.billing.is_counted,
                traffic.group[side.follows],
            )
            output = side.billing.text_output + side.billing.reasoning
            # A few tokens for a long context is a count taken as the stream began, not a summary's size.
            is_whole = placed & ((output >= 32) | (side.input < 2000))
            add("whole_summaries", is_whole, None, groups)
            add("summary", is_whole, output, groups)
            add("summaries", placed, None, groups)
            is_warm = traffic.cache.read[side.follows] > 0
            is_other = placed & side.is_other_model
            add("uncached_summaries", is_other | (placed & is_warm & (side.read + side.written == 0)), None, groups)
            add("other_summaries", is_other, None, groups)
            self._note_summarisers(side.billing, np.flatnonzero(is_other), self._workload[groups])
        everywhere = np.ones(len(traffic), bool)
        sizes = Content.uncompacted(traffic, everywhere, np.zeros(len(traffic)), everywhere * 1.0).size[counted]
        self._calls_by_size[section] += np.bincount((np.log2(sizes) * SIZE_STEPS).astype(int), None, 64 * SIZE_STEPS)

    def _note_summarisers(self, billing: Billing, rows: Rows, workloads: Rows) -> None:
        """Keeps each workload's latest."""
        for workload in np.unique(workloads[rows]):
            own = rows[workloads[rows] == workload]
            last = own[billing.moment[own].argmax()]
            found = float(billing.moment[last]), int(billing.card[last])
            self._other_summarisers[workload] = max(found, self._other_summarisers.get(workload, found))

    def _total(self, name: str) -> Numbers:
        of_model, of_workload = (np.bincount(scope, self._sums[name])[scope] for scope in (self._model, self._workload))
        return np.where(self._is_own, of_model, of_workload)

    def _mean(self, total: str, count: str) -> Numbers:
        return self._total(total) / np.maximum(self._total(count), 1)

    def summary(self, thresholds: Numbers, stated: Numbers) -> Numbers:
        """The policy's where `stated` is not NaN, else the logged mean, else a tenth of what is removed."""
        removed = np.where(self.is_measured, self._mean("removed", "compactions"), thresholds)
        modelled = np.minimum(removed / 10, np.where(self.is_measured, self._left, np.inf)).clip(0, MOST_SUMMARY_TOKENS)
        logged = np.where(self._total("whole_summaries") > 0, self._mean("summary", "whole_summaries"), modelled)
        return np.rint(np.where(np.isnan(stated), logged, stated))

    def reread(self, level: str, stated_summary: Numbers) -> Numbers:
        """What comes back beside the summary: kept word for word, or read again over the next turns."""
        own_summary = self.summary(np.zeros(len(stated_summary)), stated_summary)
        measured = (np.maximum(self._left - own_summary, 0) + self._read_again) * MEASURED_TIMES[level]
        assumed = self.usual_new * ASSUMED_TURNS[level]
        if level == "high":
            measured = np.where(self.compactions < ENOUGH_COMPACTIONS, np.maximum(measured, assumed), measured)
        return np.rint(np.where(self.is_measured, measured, assumed))

    def typical(self, values: Numbers, where: Flags | bool = True) -> int | None:
        """One figure for several groups: the mean over their turns."""
        weights = self._sums["turns"] * where
        return round(float(np.average(np.where(where, values, 0), weights=weights))) if weights.any() else None

    def thresholds(self, carried: Numbers, window: float, sections: Sequence[int]) -> list[int]:
        """From a little above what a compaction leaves, to the size that a tenth of the input tokens are sent at."""
        calls = self._calls_by_size[list(sections)].sum(axis=0)
        sizes = 2 ** ((np.arange(len(calls)) + 1) / SIZE_STEPS)
        tokens = np.cumsum(calls * sizes)
        is_present = (self._sums["turns"] > 0) & np.isin(self._section, sections)
        left = (self._mean("fixed", "turns") + self.usual_new + carried)[is_present]
        low = max(1.5 * float(left.min(initial=np.inf)), 1000) if len(left) else 1000
        high = min(max(float(sizes[np.searchsorted(tokens, 0.9 * tokens[-1])]), 2.5 * low), 0.9 * window)
        return sorted({int(float(f"{size:.2g}")) for size in np.geomspace(min(low, high / 2.5), high, SWEEP_POINTS)})
