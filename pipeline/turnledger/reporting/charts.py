"""Vega-Lite specs. Money becomes a float here, to place a mark; every amount a page states stays decimal."""

from datetime import date, timedelta
from typing import Any

from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.palette import COLOURS
from turnledger.reporting.svg import INK, MUTED, Spec
from turnledger.reporting.wording import MONTHS, PARTS

WIDE, NARROW = 760, 368
AGES = {0: "0", 1: "1 min", 5: "5 min", 15: "15 min", 60: "1 h", 240: "4 h", 1440: "1 day"}
THRESHOLDS = ("warn", "compact", "stop", "budget")
MONEY_AXIS = {"format": "$,~r"}
SHORT_NUMBERS: Spec = {"labelExpr": "format(datum.value, '~s')", "tickMinStep": 1}
OWN_COLOUR = {"field": "colour", "type": "nominal", "scale": None}


def _number(field: str, **options: Any) -> Spec:
    return {"field": field, "type": "quantitative", **options}


def _ticks(values: list[Any]) -> Spec:
    return {"values": values, "tickCount": len(values)}


def _layer(values: list[Row], mark: Spec, **encoding: Spec) -> Spec:
    return {"data": {"values": values}, "mark": mark, "encoding": encoding}


def _series_colour(figures: Figures, series: int) -> str:
    return COLOURS[[0, *figures.colours.values()][series]]


def _workload_colour(figures: Figures, workload: str) -> str:
    return COLOURS[figures.colours.get(workload, 0)]


def _day_label(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1][:3]}"


def _day_axis(first_day: date, last_day: date) -> Spec:
    """Days as labels, not times, so that this machine's time zone cannot move them."""
    days = [_day_label(first_day + timedelta(offset)) for offset in range((last_day - first_day).days + 1)]
    return {"field": "day", "type": "ordinal", "scale": {"domain": days}, "axis": _ticks(days[::7])}


def daily_spend(figures: Figures, first_day: date, last_day: date) -> Spec:
    values = [
        {
            "day": _day_label(row["day"]),
            "cost": float(row["cost"]),
            "colour": _series_colour(figures, row["series"]),
            "order": row["series"] or len(COLOURS),
        }
        for row in figures.rows["daily_spend"]
    ]
    return {"width": WIDE, "height": 230} | _layer(
        values,
        {"type": "bar"},
        x=_day_axis(first_day, last_day),
        y=_number("cost", axis=MONEY_AXIS),
        color=OWN_COLOUR,
        order=_number("order"),
    )


def _bars(values: list[Row], step: int) -> Spec:
    return {"width": NARROW, "height": step * len(values)} | _layer(
        values,
        {"type": "bar", "height": 16},
        y={"field": "label", "type": "nominal", "sort": None},
        x=_number("cost", axis=MONEY_AXIS | {"grid": True, "tickCount": 3}),
        color=OWN_COLOUR,
    )


def money_parts(parts: list[Row]) -> Spec:
    """In greys, since colours stand for workloads."""
    values = [
        {"label": PARTS[row["part"]], "cost": float(row["cost"]), "colour": INK if row["part"] == "history" else MUTED}
        for row in parts
    ]
    return _bars(values, 34)


def conversations(figures: Figures) -> Spec:
    values = [
        {"place": row["place"], "cost": float(row["cost"]), "colour": _workload_colour(figures, row["workload"])}
        for row in figures.rows["conversations"]
    ]
    return {"width": WIDE, "height": 130} | _layer(
        values,
        {"type": "bar", "width": 36},
        x={"field": "place", "type": "ordinal"},
        y=_number("cost", axis=MONEY_AXIS | {"tickCount": 3}),
        color=OWN_COLOUR,
    )


def input_by_turn(figures: Figures, bins: list[Row]) -> Spec:
    places = [(row["first_turn"] + row["last_turn"]) / 2 for row in bins]
    axis = {"title": "Turn number", "format": ",d", "tickMinStep": 1}
    return _prompt_sizes(figures, bins, places, _number("place", axis=axis, scale={"zero": False, "nice": False}))


def input_by_age(figures: Figures, bins: list[Row]) -> Spec:
    x = {"field": "place", "type": "ordinal", "sort": None, "axis": {"title": "Conversation age, at least"}}
    return _prompt_sizes(figures, bins, [AGES[row["from_minutes"]] for row in bins], x)


def _prompt_sizes(figures: Figures, bins: list[Row], places: list[Any], x: Spec) -> Spec:
    series = bins[0]["series"]
    colour = _series_colour(figures, series)
    values = [
        dict(zip(("low", "median", "high"), row["input_tokens"], strict=True), place=place)
        for row, place in zip(bins, places, strict=True)
    ]
    policy = next(row for row in figures.rows["thresholds"] if row["series"] == series)
    # Labels take turns along the line, so that close thresholds do not print over each other.
    limits = [
        {"name": name, "tokens": policy[f"{name}_tokens"], "left": 4 + 72 * place}
        for place, name in enumerate(THRESHOLDS)
        if policy[f"{name}_tokens"] is not None
    ]
    y = _number("median", axis=SHORT_NUMBERS)
    layers = [
        _layer(values, {"type": "area", "color": colour, "opacity": 0.18}, x=x, y=_number("low"), y2={"field": "high"}),
        _layer(values, {"type": "line", "color": colour, "point": {"color": colour, "size": 16}}, x=x, y=y),
    ]
    if limits:
        layers += [
            _layer(limits, {"type": "rule", "color": MUTED, "strokeDash": [3, 3]}, y=_number("tokens")),
            _layer(
                limits,
                {"type": "text", "align": "left", "dy": -7, "fontSize": 11, "x": {"expr": "datum.left"}},
                y=_number("tokens"),
                text={"field": "name"},
            ),
        ]
    return {"width": NARROW, "height": 150, "layer": layers}


def estimator_bias(figures: Figures, group: Row) -> Spec:
    month_end, buckets = group["month_end"], group["buckets"]
    colour = _workload_colour(figures, group["workload"])
    values = [
        {
            "day": _day_label(min(bucket["last_day"], month_end)),
            "bias": bucket["bias"],
            "low": bucket["bias_low"],
            "high": bucket["bias_high"],
            "colour": "white" if bucket["verdict"] == "not_enough_data" else colour,
        }
        for bucket in buckets
    ]
    baseline, tolerance = buckets[0]["baseline"], buckets[0]["tolerance"]
    band = [{"low": baseline - tolerance, "high": baseline + tolerance}]
    x, span = _day_axis(month_end.replace(day=1), month_end), {"y": _number("low"), "y2": {"field": "high"}}
    # Room around the band, so that it reads as a band and not as the chart's background.
    room = {"domain": {"unionWith": [baseline - 2 * tolerance, baseline + 2 * tolerance]}}
    y = _number("bias", scale=room, axis={"labelExpr": "datum.value ? format(datum.value, '+~%') : '0'"})
    dot = {"type": "point", "stroke": colour, "size": 28, "strokeWidth": 1.2, "opacity": 1}
    layers = [
        _layer(band, {"type": "rect", "color": MUTED, "opacity": 0.12}, **span),
        _layer(values, {"type": "rule", "color": colour, "strokeWidth": 1.5}, x=x, **span),
        _layer(values, dot, x=x, y=y, fill=OWN_COLOUR),
    ]
    return {"width": NARROW, "height": 150, "layer": layers}


def compaction_turns(figures: Figures) -> Spec:
    values = [
        {"needed": row["break_even_turns"], "got": row["reuse_turns"], "colour": _series_colour(figures, row["series"])}
        for row in figures.rows["compaction_points"]
    ]
    most = max(10, *(max(point["needed"], point["got"]) for point in values))
    ticks = [0, *(step * 10**power for power in range(len(str(most)) + 1) for step in (1, 3))]
    top = next(tick for tick in ticks if tick >= most)
    ticks = [tick for tick in ticks if tick <= top and (top <= 300 or str(tick)[0] != "3")]
    scale, axis = {"type": "symlog", "domain": [0, top]}, SHORT_NUMBERS | _ticks(ticks) | {"grid": True}
    x = _number("needed", scale=scale, axis=axis | {"title": "Turns needed to break even"})
    y = _number("got", scale=scale, axis=axis | {"title": "Turns got"})
    diagonal = [{"needed": 0, "got": 0}, {"needed": top, "got": top}]
    layers = [
        _layer(diagonal, {"type": "line", "color": MUTED, "strokeDash": [3, 3], "strokeWidth": 1}, x=x, y=y),
        _layer(values, {"type": "circle", "size": 48, "opacity": 0.6}, x=x, y=y, color=OWN_COLOUR),
    ]
    return {"width": NARROW, "height": 270, "layer": layers}
