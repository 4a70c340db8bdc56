"""Tells a user what to put in rates.csv to price what is missing."""

import csv
import io
from collections import defaultdict
from typing import Any

from turnledger.formatting import as_cell_text
from turnledger.pricing.rate_columns import COLUMNS, FEES, USUAL_HEADER, split_header

# Reasoning takes the output rate.
COLUMN_OF_CLASS = {"reasoning": "output"} | {token_class: column for column, token_class in FEES.items()}


def rows_to_add(gaps: list[dict[str, Any]]) -> str:
    """Text for rows of `missing_rates`: the cells to fill in, then CSV rows laid out as the project's rates.csv is.

    RATE stands where a rate is wanted. Instructions start with #, so the whole text can be pasted into the file.
    Gaps without the `row_` columns get the rows that an empty file would need.
    """
    own_header = gaps[0].get("rates_header") if gaps else None
    header = own_header or USUAL_HEADER
    separator, names = split_header(header) or (",", [])
    blanks: dict[int, set[str]] = defaultdict(set)
    rows: dict[tuple[str, ...], dict[str, str]] = {}
    for gap in gaps:
        wanted = {COLUMN_OF_CLASS.get(name, name) for name in gap["token_classes"]}
        if gap.get("contract_line"):
            blanks[gap["contract_line"]] |= wanted
        else:
            key = _key_cells(gap)
            rows.setdefault(tuple(key.values()), key).update(dict.fromkeys(wanted, "RATE"))
    used = {name for row in rows.values() for name, cell in row.items() if cell}.union(*blanks.values())
    added = [name for name in COLUMNS if name in used and name not in names]
    text = io.StringIO()
    if added and own_header:
        text.write(f"# Add to the end of the header (with an empty cell on every row): {' and '.join(added)}\n")
    for line, wanted in sorted(blanks.items()):
        text.write(f"# On line {line} fill in {' and '.join(name for name in COLUMNS if name in wanted)}\n")
    if rows:
        text.write(separator.join([header, *added]) + "\n")
        writer = csv.writer(text, delimiter=separator, lineterminator="\n")
        writer.writerows([row.get(name, "") for name in (*names, *added)] for row in rows.values())
    return text.getvalue()


def _key_cells(gap: dict[str, Any]) -> dict[str, str]:
    return {
        "model": as_cell_text(gap.get("row_model", gap["model"])),
        "provider": as_cell_text(gap.get("row_provider") or ""),
        "region": as_cell_text(gap.get("row_region") or ""),
        "service_tier": "" if gap["service_tier"] == "standard" else as_cell_text(gap["service_tier"]),
        "above_tokens": str(gap["above_tokens"] or ""),
        "valid_from": str(gap.get("row_valid_from") or "").removesuffix(" 00:00:00"),
    }
