"""The charts of incident emails, as Vega-Lite."""

from typing import Any

from turnledger.mail.story import Chart
from turnledger.reporting.figures import Row
from turnledger.reporting.palette import COLOURS, MUTED, RULE

Spec = dict[str, Any]

CONFIG = {
    "background": None,
    "padding": 4,
    "aria": False,  # The chart is labelled as a whole; a label on every mark would only be noise.
    "view": {"stroke": None},
    "axis": {
        "title": None,
        "domain": False,
        "ticks": False,
        "labelColor": MUTED,
        "labelFontSize": 12,
        "labelPadding": 8,
        "labelAngle": 0,
        "gridColor": RULE,
        "tickCount": 4,
        "titleColor": MUTED,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "titlePadding": 8,
    },
    "axisX": {"grid": False},
    "text": {"color": MUTED, "fontSize": 12},
    "legend": {"disable": True},
}

COLOUR = COLOURS[1]


def quantity(name: str, **options: Any) -> Spec:
    return {"field": name, "type": "quantitative", **options}


def day_chart(label: str, values: list[Row], *layers: Spec) -> Chart:
    """Days are labels, so that no time zone can move them. Nothing from a log but numbers enters a spec."""
    days = [value["day"] for value in values]
    ticks = days[:: -max(2, (len(days) + 5) // 6)]
    x = {"field": "day", "type": "ordinal", "scale": {"domain": days}, "axis": {"values": ticks}}
    placed = [
        layer if "data" in layer else layer | {"data": {"values": values}, "encoding": layer["encoding"] | {"x": x}}
        for layer in layers
    ]
    return Chart(label, {"layer": placed})


def bars(label: str, values: list[Row], axis_format: str) -> Chart:
    encoding = {"y": quantity("height", axis={"format": axis_format})}
    return day_chart(label, values, {"mark": {"type": "bar", "color": COLOUR}, "encoding": encoding})
