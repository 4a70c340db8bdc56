"""Any other table or JSON log, read through its source's [sources.columns]."""

from functools import cache
from typing import Any

from turnledger.loading.formats.base import Columns, Format, JsonReader, TableReader, squashed, text
from turnledger.loading.formats.events import EVENT_FIELDS, FACTS

MAPPABLE_FIELDS = (*EVENT_FIELDS, "claimed_cost")


@cache
def mapped_format(mapping: tuple[tuple[str, str], ...]) -> Format:
    """`mapping` pairs a field with its column. A field that it leaves out is looked for under its own name."""
    taken = {squashed(column) for _, column in mapping}
    headers = {name: "\0" if squashed(name) in taken else name for name in MAPPABLE_FIELDS} | dict(mapping)
    time = headers["event_time"]

    def is_record(record: dict[str, Any]) -> bool:
        return bool(mapping) and time.split(".")[0] in record

    def is_header(cells: list[str]) -> bool:
        return bool(mapping) and len({squashed(time), *taken} & set(cells)) > min(1, len(taken) - 1)

    pointers = ["/" + column.replace("~", "~0").replace("/", "~1").replace(".", "/") for column in headers.values()]
    return Format(
        "mapped",
        FACTS,
        JsonReader("mapped", text(*MAPPABLE_FIELDS), is_record, structures={"paths": pointers}, entries="json_cells"),
        TableReader(
            "mapped",
            Columns(MAPPABLE_FIELDS, is_header, "event_time", headers=headers, required=[name for name, _ in mapping]),
        ),
        macros=("log_macros", "mapped_totals"),
        rank=99,
        drops="every column that is not mapped",
    )


FORMATS = [mapped_format(())]
