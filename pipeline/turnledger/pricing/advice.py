"""Tells a user which row of rates.csv would price what is missing."""

import csv
import io
from typing import Any

from turnledger.formatting import as_cell_text

USUAL_CLASSES = ("input", "cache_read", "cache_write", "cache_write_long", "output")


def rows_to_add(gaps: list[dict[str, Any]]) -> str:
    """CSV text for rows of `missing_rates`: a header, then one row each with RATE where a rate is wanted."""
    blank = {"service_tier": "standard", "above_tokens": 0}
    keys = [name for name in blank if any(gap[name] != blank[name] for gap in gaps)]
    rows: dict[tuple[Any, ...], set[str]] = {}
    for gap in gaps:
        key = (as_cell_text(gap["model"]), "", *("" if gap[name] == blank[name] else gap[name] for name in keys))
        # Reasoning takes the output rate.
        wanted = {"output" if name == "reasoning" else name for name in gap["token_classes"]}
        rows[key] = rows.get(key, set()) | wanted
    fees = [name for name in ("web_search", "request") if any(name in wanted for wanted in rows.values())]
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(["model", "valid_from", *keys, *USUAL_CLASSES, *(f"{fee}_per_thousand" for fee in fees)])
    for key, wanted in rows.items():
        writer.writerow([*key, *("RATE" if name in wanted else "" for name in (*USUAL_CLASSES, *fees))])
    return text.getvalue()
