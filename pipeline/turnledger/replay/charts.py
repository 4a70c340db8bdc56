"""The sweep's charts."""

import math
from typing import Any

from turnledger.formatting import SYMBOLS
from turnledger.replay.advice import Range
from turnledger.replay.habits import LEVELS
from turnledger.reporting import wording
from turnledger.reporting.figures import Figures
from turnledger.reporting.palette import FAINT, INK, MUTED
from turnledger.reporting.plot import Axis, Plot

Row = dict[str, Any]

LINES = {"low": (FAINT, False), "middle": (INK, False), "high": (MUTED, True)}


def _thresholds(rows: list[Row]) -> Axis:
    """Logarithmic, as the thresholds are spaced."""
    tried = sorted({row["compact_at"] for row in rows})
    if len(tried) == 1:
        return Axis.labels(tried, wording.short, "Compact at, tokens")
    low, span = tried[0], math.log(tried[-1] / tried[0])
    ticks = [low]
    for threshold in tried:
        if math.log(threshold / ticks[-1]) >= span / 12:
            ticks.append(threshold)
    named = [(tick, wording.short(tick)) for tick in ticks]
    return Axis(lambda tokens: 2 + 96 * math.log(tokens / low) / span, named, "Compact at, tokens")


def _plot(rows: list[Row], values: list[Any], y: Axis, chosen: Range | None, height: int) -> Plot:
    plot = Plot(_thresholds(rows), y, height)
    bottom, top = y.ticks[0][0], y.ticks[-1][0]
    if chosen is not None:
        ends = [chosen.thresholds[0], chosen.thresholds[-1]]
        plot.band(ends, [bottom, bottom], [top, top], FAINT)
        plot.label(chosen.middle, top, "Recommended")
    is_cut = any(value > top for value in values if value is not None)
    for level in LEVELS:
        points = [
            (row["compact_at"], min(value, top))
            for row, value in zip(rows, values, strict=True)
            if row["rereading"] == level and value is not None
        ]
        colour, dashed = LINES[level]
        plot.line([x for x, _ in points], [y for _, y in points], colour, dashed=dashed)
        for x, value in points:
            plot.dot(x, value, colour, hollow=value == top and is_cut)
    return plot


def sweep_cost(rows: list[Row], chosen: Range | None, figures: Figures) -> Plot:
    """A threshold under what a compaction leaves costs many times the baseline, and would flatten the rest."""
    costs, baseline = [row["scenario_cost"] for row in rows], rows[0]["baseline_cost"] or 0
    known = [cost for cost in costs if cost is not None] or [baseline]
    highest = min(max(*known, baseline), 2 * max(min(known), baseline))
    symbol = SYMBOLS.get(figures.currency, "")
    # The lines differ by a few percent, which an axis from zero would hide.
    lowest = min(*known, baseline, highest * 19 / 20)
    y = Axis.numbers(float(highest), lowest, lambda cost: f"{symbol}{cost:,.10g}", "" if symbol else figures.currency)
    plot = _plot(rows, costs, y, chosen, 240)
    plot.rule(baseline)
    plot.label(rows[len(rows) // 2]["compact_at"] if chosen is None else chosen.middle, baseline, "Nothing changed")
    return plot


def sweep_share(rows: list[Row], chosen: Range | None) -> Plot:
    shares = [row["conversations_compacted"] / row["conversations"] for row in rows]
    return _plot(rows, shares, Axis.shares(max(*shares, 0.01)), chosen, 150)
