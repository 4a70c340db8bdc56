"""The columns of rates.csv, and the ways a header may spell them."""

import csv
import re

from turnledger.loading.formats.base import squashed

USUAL_CLASSES = ("input", "cache_read", "cache_write", "cache_write_long", "output")
USUAL_HEADER = ",".join(("model", "valid_from", *USUAL_CLASSES))
FEES = {f"{fee}_per_thousand": fee for fee in ("web_search", "file_search", "request")}
RATE_COLUMNS = (
    *USUAL_CLASSES,
    "reasoning",
    "audio_input",
    "audio_cache_read",
    "audio_output",
    "image_output",
    "tool",
    *FEES,
)
COLUMNS = (
    "model", "valid_from", "valid_until", "provider", "service_tier", "region", "above_tokens", "currency",
    *RATE_COLUMNS,
)  # fmt: skip
# The ending of "Input (USD per 1M tokens)".
UNIT = re.compile(
    r"(?i)[\s_(\[,]*(?:(?P<currency>usd|eur|gbp|[$€£])[\s_]*)?"
    r"(?:per|/)[\s_]*(?:1?\s*m(?:illion)?|mtok)(?:[\s_]*tok(?:ens)?)?[)\]]?$"
)
# Columns for people. Any other unknown column is refused, since it may be a rate or a date that would go unused.
REMARK = re.compile(
    r"(?i)note|comment|remark|descri|updated|approv|^#"
    r"|(?:^|[\s_-])(?:source|ref|reference|owner|url|link)$|^(?:contract[\s_-]*)?(?:id|no\.?|number)$|^contract$"
)


def without_unit(name: str) -> str:
    return UNIT.sub("", name)


def split_header(line: str) -> tuple[str, list[str]] | None:
    """The separator and the column that each cell names ("" for a remark), or None if the line is no header."""
    known = {squashed(name): name for name in COLUMNS}
    for separator in ",;\t|":
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
        names = [known.get(squashed(without_unit(cell.strip())), "") for cell in cells]
        if len(names) > 1 and "model" in names:
            return separator, names
    return None
