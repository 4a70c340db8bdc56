"""Tells from a file's content which log it is and how its records are laid out."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING, Any

from turnledger.loading.formats import FORMATS
from turnledger.loading.formats.base import Format
from turnledger.loading.formats.mapped import mapped_format
from turnledger.loading.json_records import JsonDocument, JsonLines
from turnledger.loading.streams import HEAD_BYTES, RawFile

if TYPE_CHECKING:
    from turnledger.loading.tables import Table
    from turnledger.settings import Source

SAMPLE_RECORDS = 1000
UNFINISHED_JSON = re.compile(r"\s*\{[^\n]*[^}\s]\s?|\s*\{")
OPENS_ARRAY = re.compile(r"\s*\[\s*\{")
OPENS_WRAPPER = re.compile(r"(?s)\s*\{.*?:\s*\[\s*\{")


@dataclass(frozen=True)
class Recognised:
    log_format: Format
    records: "JsonLines | JsonDocument | Table"
    options: dict[str, object] = field(default_factory=dict)
    """The source's settings for its reader."""


def has_no_records(file: RawFile) -> bool:
    """Empty, an empty array, an API's empty page, or a first line still being written."""
    head = file.text_head()
    is_blank = "".join(head.split()) in ("", "[]")
    return len(head) < HEAD_BYTES // 4 and bool(is_blank or UNFINISHED_JSON.fullmatch(head) or _is_empty_page(head))


def _is_empty_page(text: str) -> bool:
    return _parsed(text).get("data") == []


def _parsed(text: str) -> dict[str, Any]:
    """Empty unless the text is one JSON object."""
    try:
        record = json.loads(text)
    except (ValueError, RecursionError):
        return {}
    return record if isinstance(record, dict) else {}


def recognise(file: RawFile, source: "Source") -> Recognised | None:
    formats = [FORMATS[source.format]] if source.format else list(FORMATS.values())
    if source.columns:
        formats = [mapped_format(tuple(source.columns.items()))]
    found = _find_format(file, formats, is_stated=bool(source.format))
    return found and replace(found, options=source.reader_options)


def _find_format(file: RawFile, formats: list[Format], *, is_stated: bool) -> Recognised | None:
    head = file.text_head()
    for depth in _json_layouts(head):
        for record in islice(sample(_records(file, depth)), SAMPLE_RECORDS):
            for log_format in formats:
                if log_format.json and log_format.json.recognises(record):
                    return Recognised(log_format, _records(file, depth))
    if not re.match(r"\s*(\{|\[\s*\{)", head):
        from turnledger.loading.tables import find_table

        for log_format in formats:
            if log_format.table and (table := find_table(file, log_format.table.columns)):
                return Recognised(log_format, table)
    if is_stated and formats[0].json and (layouts := list(_json_layouts(head))):
        return Recognised(formats[0], _records(file, layouts[0]))
    if file.is_gzipped and len(file.head()) < HEAD_BYTES:
        list(file.blocks())  # Raises if the head is short because the data is damaged.
    return None


def _json_layouts(head: str) -> Iterator[int | None]:
    """The depths at which records may lie, the likeliest first. None is one record per line."""
    if "{" not in head or head.startswith(("PAR1", "PK\x03\x04")):
        return
    if not (is_document := _opens_document(head)):
        yield None
    if head.lstrip().startswith(("{", "[")):
        yield 0
    if OPENS_WRAPPER.match(head):
        yield 1
    if is_document:
        yield None


def _opens_document(head: str) -> bool:
    """The start of an array, or a first line that stops in the middle of an object."""
    text = head.lstrip()
    second_start = text.find("\n") + 1
    first_line = text[:second_start].rstrip(" \t\r\n")
    if not (first_line.startswith("{") and first_line.endswith(("{", "[", ","))):
        return bool(OPENS_ARRAY.match(text))
    # Inside a document, no whole object is followed by another without a comma. So the first line was cut short.
    second_line, _, rest = text[second_start:].partition("\n")
    return not (rest.startswith("{") and _parsed(second_line))


def _records(file: RawFile, depth: int | None) -> JsonLines | JsonDocument:
    return JsonLines(file) if depth is None else JsonDocument(file, depth)


def sample(records: JsonLines | JsonDocument) -> Iterator[dict[str, Any]]:
    """The first records, with an empty one in place of any that is not a JSON object."""
    for text in records.texts():
        yield _parsed(text.decode(errors="replace").removeprefix("\ufeff"))
