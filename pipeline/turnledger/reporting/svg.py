"""The look of the emails' Vega-Lite charts. Pages draw theirs with `plot`."""

from typing import Any

from turnledger.reporting.palette import MUTED, RULE

__all__ = ["CONFIG", "MUTED", "Spec"]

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
