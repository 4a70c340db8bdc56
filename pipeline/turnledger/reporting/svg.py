"""A Vega-Lite spec as inline SVG that scales with the page."""

import re
from typing import Any

from markupsafe import Markup, escape

from turnledger.formatting import SYMBOLS

Spec = dict[str, Any]

INK, MUTED, RULE = "#1d2733", "#5b6673", "#e4e7eb"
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


def draw(spec: Spec, label: str, currency: str) -> Markup:
    """Specs hold numbers and our own words only. Users' names stay in the HTML, where nothing evaluates them."""
    import vl_convert

    symbol = [SYMBOLS[currency], ""] if currency in SYMBOLS else ["", f" {currency}"]
    svg = vl_convert.vegalite_to_svg(
        spec | {"config": CONFIG, "autosize": {"type": "fit-x", "contains": "padding"}},
        allowed_base_urls=[],
        format_locale={"decimal": ".", "thousands": ",", "grouping": [3], "currency": symbol},
    )
    head, _, body = svg.partition(">")
    [view_box] = re.findall(r'viewBox="[^"]*"', head)
    return Markup(f'<svg {view_box} role="img" aria-label="{escape(label)}">{body}')
