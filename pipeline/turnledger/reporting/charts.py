"""The charts of the review and the nightly page."""

from datetime import date, timedelta
from itertools import groupby
from operator import itemgetter

from turnledger.reporting import wording
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.palette import COLOURS, FAINT, INK, MUTED, RULE
from turnledger.reporting.plot import Axis, Plot

AGES = {0: "0", 1: "1 min", 5: "5 min", 15: "15 min", 60: "1 h", 240: "4 h", 1440: "1 day"}
THRESHOLDS = ("warn", "compact", "stop", "budget")


def daily_spend(figures: Figures, first_day: date, last_day: date) -> Plot:
    rows = figures.rows["daily_spend"]
    plot = Plot(Axis.days(first_day, last_day), Axis.money(max(row["day_cost"] for row in rows), figures), 190)
    for day, group in groupby(rows, itemgetter("day")):
        ordered = sorted(group, key=lambda row: row["series"] or len(COLOURS))
        plot.stack(day, [(row["cost"], figures.series_colour(row["series"])) for row in ordered])
    return plot


def input_by_turn(figures: Figures, bins: list[Row]) -> Plot:
    places = [(row["first_turn"] + row["last_turn"]) / 2 for row in bins]
    return _prompt_sizes(figures, bins, places, Axis.numbers(bins[-1]["last_turn"], title="Turn number"))


def input_by_age(figures: Figures, bins: list[Row]) -> Plot:
    places = [row["from_minutes"] for row in bins]
    return _prompt_sizes(figures, bins, places, Axis.labels(places, AGES.__getitem__, "Conversation age, at least"))


def _prompt_sizes(figures: Figures, bins: list[Row], places: list[float], x: Axis) -> Plot:
    series = bins[0]["series"]
    colour = figures.series_colour(series)
    lows, medians, highs = zip(*(row["input_tokens"] for row in bins), strict=True)
    policy = next((row for row in figures.rows["thresholds"] if row["series"] == series), {})
    limits = {name: policy[f"{name}_tokens"] for name in THRESHOLDS if policy.get(f"{name}_tokens") is not None}
    plot = Plot(x, Axis.tokens(max([*highs, *limits.values()])), 130)
    plot.band(places, lows, highs, colour)
    plot.line(places, medians, colour)
    for place, (name, tokens) in enumerate(limits.items()):
        plot.rule(tokens, name, indent=58 * place)
    return plot


def estimator_bias(figures: Figures, group: Row) -> Plot:
    month_end, buckets, colour = group["month_end"], group["buckets"], figures.colour(group["workload"])
    baseline, tolerance = buckets[0]["baseline"], buckets[0]["tolerance"]
    # Room around the band, so that it reads as a band and not as the chart's background.
    levels = [baseline - 2 * tolerance, baseline + 2 * tolerance]
    levels += [row[name] for row in buckets for name in ("bias", "bias_low", "bias_high") if row[name] is not None]
    plot = Plot(Axis.days(month_end.replace(day=1), month_end), Axis.shares(max(levels), min(levels)), 120)
    plot.zone(baseline - tolerance, baseline + tolerance)
    for bucket in buckets:
        day = min(bucket["last_day"], month_end)
        if bucket["bias_low"] is not None:
            plot.whisker(day, bucket["bias_low"], bucket["bias_high"], colour)
        if bucket["bias"] is not None:
            plot.dot(day, bucket["bias"], colour, hollow=bucket["verdict"] == "not_enough_data")
    return plot


def compaction_turns(figures: Figures) -> Plot:
    points = figures.rows["compaction_points"]
    most = max(10, *(max(row["break_even_turns"], row["reuse_turns"]) for row in points))
    plot = Plot(Axis.wide_range(most, "Turns needed to break even"), Axis.wide_range(most, "Turns got"), 210)
    plot.line([0, most], [0, most], FAINT, dashed=True)
    for row in points:
        plot.dot(row["break_even_turns"], row["reuse_turns"], figures.series_colour(row["series"]), faint=True)
    return plot


def weekly_input(figures: Figures, rows: list[Row]) -> Plot:
    first, last = rows[0]["week"], rows[-1]["week"]
    weeks = [first + timedelta(days) for days in range(0, (last - first).days + 1, 7)]
    x = Axis.labels(weeks, wording.short_day, "Week beginning", every=2 if len(weeks) > 4 else 1)
    y = Axis.tokens(max(row["weighted_tokens"] for row in rows))
    return _lines(Plot(x, y, 150), figures, rows, "week", "weighted_tokens")


def latency(figures: Figures, rows: list[Row]) -> Plot:
    """A line for each workload, since their models and replies differ."""
    x = Axis.labels(sorted({row["from_tokens"] for row in rows}), wording.short, "Input tokens, at least")
    y = Axis.numbers(max(row["median_ms"] for row in rows), name=lambda ms: f"{wording.short(ms / 1000)} s")
    return _lines(Plot(x, y, 150), figures, rows, "from_tokens", "median_ms")


def _lines(plot: Plot, figures: Figures, rows: list[Row], x: str, y: str) -> Plot:
    for series, group in groupby(sorted(rows, key=itemgetter("series", x)), itemgetter("series")):
        points, colour = list(group), figures.series_colour(series)
        plot.line([row[x] for row in points], [row[y] for row in points], colour)
        plot.dot(points[-1][x], points[-1][y], colour)
    return plot


def turn_sizes(figures: Figures, workload: str, steps: list[Row]) -> Plot:
    plot = Plot(_steps(steps), Axis.tokens(max(row["input_tokens"] or 0 for row in steps)), 120)
    colour = figures.colour(workload)
    for row in steps:
        parts = [("fixed", FAINT), ("history", colour), ("unattributed", RULE), ("new", INK)]
        plot.stack(row["step"], [(row[f"{part}_tokens"] or 0, paint) for part, paint in parts])
        if row["compactions"]:
            plot.dot(row["step"], 0, MUTED, hollow=True)
    return plot


def turn_costs(figures: Figures, workload: str, steps: list[Row]) -> Plot:
    plot = Plot(_steps(steps), Axis.money(max(row["cost"] or 0 for row in steps), figures), 120)
    for row in steps:
        missed = max(row["cache_miss_cost"] or 0, 0)
        plot.stack(row["step"], [((row["cost"] or 0) - missed, figures.colour(workload)), (missed, INK)])
    return plot


def _steps(steps: list[Row]) -> Axis:
    names = {row["step"]: f"{row['first_call']:,}" for row in steps}
    return Axis.labels(list(names), names.__getitem__, "Call, in order of time")
