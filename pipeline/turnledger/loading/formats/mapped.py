"""Any other table or JSON log, read through its source's [sources.columns]."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from turnledger.loading.formats.base import Columns, Format, JsonReader, TableReader, squashed, text
from turnledger.loading.formats.events import EVENT_FIELDS, FACTS
from turnledger.loading.streams import UnreadableError

MAPPABLE_FIELDS = (*EVENT_FIELDS, "claimed_cost")
UNMAPPED = "\0"  # The header of a field whose own name is another's column.


@cache
def mapped_format(mapping: tuple[tuple[str, str], ...]) -> Format:
    """`mapping` pairs a field with its column. A field that it leaves out is looked for under its own name."""
    taken = {squashed(column) for _, column in mapping}
    headers = {name: UNMAPPED if squashed(name) in taken else name for name in MAPPABLE_FIELDS} | dict(mapping)
    time = headers["event_time"]

    def is_record(record: dict[str, Any]) -> bool:
        return bool(mapping) and time.split(".")[0] in record

    def is_header(cells: list[str]) -> bool:
        return bool(mapping) and len({squashed(time), *taken} & set(cells)) > min(1, len(taken) - 1)

    tree, pointers, cells = _places(headers)
    return Format(
        "mapped",
        FACTS,
        JsonReader(
            "mapped",
            text(*MAPPABLE_FIELDS),
            is_record,
            structures={"": tree, "paths": pointers},
            entries="json_entries",
            cells=cells,
        ),
        TableReader(
            "mapped",
            Columns(MAPPABLE_FIELDS, is_header, "event_time", headers=headers, required=[name for name, _ in mapping]),
        ),
        macros=("log_macros", "mapped_totals"),
        rank=99,
        drops="every column that is not mapped",
    )


def _places(headers: dict[str, str]) -> tuple[dict[str, Any], list[str], dict[str, str]]:
    """A structure for the paths that fit in one, JSON pointers for the others, and each field's place in SQL."""
    tree: dict[str, Any] = {}
    pointers, cells = [], {}
    for name, column in headers.items():
        if column == UNMAPPED:
            cells[name] = "null::varchar"
        elif _graft(tree, column.split(".")):
            cells[name] = "entry" + "".join(f"['{step}']" for step in column.split("."))
        else:
            pointers.append("/" + column.replace("~", "~0").replace("/", "~1").replace(".", "/"))
            cells[name] = f"cells[{len(pointers)}]"
    return tree or text("absent"), pointers, cells


def _graft(tree: dict[str, Any], path: list[str]) -> bool:
    """A structure is the quicker way, but has no place for an index, or for two names that differ only in case."""
    step, *rest = path
    branch = tree.get(step, {} if rest else "varchar")
    has_twin = any(key != step and key.lower() == step.lower() for key in tree)
    is_plain = re.fullmatch(r"[A-Za-z_][\w -]*", step) and not has_twin
    if not is_plain or isinstance(branch, dict) != bool(rest) or (rest and not _graft(branch, rest)):
        return False
    tree[step] = branch
    return True


def require_mapped_counts(columns: dict[str, str], records: Iterable[dict[str, Any]]) -> None:
    """JSON has no header to show a mistyped name. One total without the other would be priced as the whole call."""
    totals = {name: columns[name] for name in ("input_tokens_actual", "output_tokens_actual") if name in columns}
    missing = dict(totals)
    for record in records:
        missing = {name: column for name, column in missing.items() if not _has_path(record, column.split("."))}
        if not missing:
            return
    if len(missing) < len(totals):
        [(name, column)] = missing.items()
        raise UnreadableError(f"has no field {column}, which its source maps to {name}; correct [sources.columns]")


def _has_path(value: Any, path: list[str]) -> bool:
    if isinstance(value, list):
        value = {str(place): item for place, item in enumerate(value)}
    return not path or (isinstance(value, dict) and path[0] in value and _has_path(value[path[0]], path[1:]))


FORMATS = [mapped_format(())]
