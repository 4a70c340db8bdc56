"""Splits CSV and TSV into cells, keeping each row's true line and letting no bad row cost another."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from turnledger.loading.batches import Numbers
from turnledger.loading.streams import (
    CUT_SHORT,
    MAX_RECORD_BYTES,
    TOO_LONG,
    Lines,
    RawFile,
    UnreadableError,
    whole_lines,
)

UNCLOSED_QUOTE = "has a quote that is not closed; close it, or double a quote that is part of the text"


@dataclass
class Cells:
    lines: Numbers
    columns: dict[int, pa.Array]
    problems: list[tuple[int, str]] = field(default_factory=list)
    is_provisional: bool = False


def read_cells(file: RawFile, delimiter: str, width: int, header_line: int) -> Iterator[Cells]:
    line = 1
    try:
        for lines in _whole_rows(file):
            if lines.data is None:
                yield Cells(np.arange(0), {}, [(line, TOO_LONG)])
                line += 1
                continue
            data = bytes(lines.data) + (b"" if lines.is_ended else b"\n")
            if line <= header_line:
                *above, data = data.split(b"\n", header_line - line + 1)
                line += len(above)
            if data:
                cells = _split(data, line, delimiter, width)
                cells.is_provisional = not lines.is_ended
                yield cells
                line += data.count(b"\n")
    except UnreadableError as error:
        yield Cells(np.arange(0), {}, [(line, f"{CUT_SHORT} {error}")])


def _plain_blocks(file: RawFile) -> Iterator[bytes]:
    ended_in_return = False
    for block in file.utf8_blocks():
        rest = block.removeprefix(b"\n") if ended_in_return else block
        ended_in_return = block.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def _whole_rows(file: RawFile) -> Iterator[Lines]:
    """Blocks of lines that do not end inside a quoted cell."""
    held = b""
    for lines in whole_lines(_plain_blocks(file)):
        data = str(lines.data or b"", errors="replace").encode()
        closes_a_cell = lines.data is not None and not lines.is_ended and data.count(b'"') % 2 == 1
        if held and (lines.data is None or not (lines.is_ended or closes_a_cell) or len(held) > MAX_RECORD_BYTES):
            yield Lines(held, len(held))
            held = b""
        held += data
        if lines.data is None or not lines.is_ended or held.count(b'"') % 2 == 0:
            yield Lines(None if lines.data is None else held, len(held), lines.is_ended)
            held = b""
    if held:
        yield Lines(held, len(held))


def _split(data: bytes, first_line: int, delimiter: str, width: int) -> Cells:
    mark = re.escape(delimiter).encode()
    if delimiter.encode() + b' "' in data:
        # People type a space after the separator; before a quote it would make the quote part of the text.
        data = re.sub(mark + rb' +"(?![\n' + mark + rb"])", delimiter.encode() + b'"', data)
    if data.count(b'"') % 2 == 0 and (cells := _parse(data, first_line, None, delimiter, width)):
        return cells

    # Some row spans lines, or seems to. A line that starts no well-formed row is rejected alone.
    # A quoted cell cannot run on into a line with a date and the header's width: that is the next row.
    next_row = rb"(?=[^\n]*\d[/.-]\d\d?[/.-]\d\d)(?:[^\n%b]*+%b){%d}[^\n%b]*+\n" % (mark, mark, width - 1, mark)
    cell = rb'(?:"(?:[^"\n]++|""|\n(?!' + next_row + rb'))*+" *+|(?!")[^\n' + mark + rb"]*+)"
    row_or_stray = rb"(" + cell + rb"(?:" + mark + cell + rb")*+\n)|([^\n]*+\n)"
    rows, strays = map(pa.array, zip(*re.findall(row_or_stray, data), strict=True))
    is_stray = pc.binary_length(strays).to_numpy() > 0
    heights = pc.count_substring(rows, "\n").to_numpy() + is_stray
    lines = first_line + np.cumsum(heights) - heights
    text = b"".join(rows.to_pylist())
    cells = (text and _parse(text, first_line, lines[~is_stray], delimiter, width)) or Cells(np.arange(0), {})
    cells.problems += [(int(line), UNCLOSED_QUOTE) for line in lines[is_stray]]
    return cells


def _parse(data: bytes, first_line: int, lines: Numbers | None, delimiter: str, width: int) -> Cells | None:
    """With no `lines` given, each line is taken to be a row, and None is returned if that proves wrong."""
    misfits: dict[int, str | None] = {}

    def note_misfit(row: pyarrow.csv.InvalidRow) -> str:
        is_remark = not row.text.strip(f' \t"\x1a{delimiter}') or re.match(
            rf"#(\s|[^{re.escape(delimiter)}]*$)", row.text
        )
        misfits[row.number - 1] = None if is_remark else (
            f"has {row.actual_columns} cells where the header has {width}; "
            "add the missing separators, or put quotes around a cell that contains one"
        )  # fmt: skip
        return "skip"

    names = [str(place) for place in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=note_misfit
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
    )
    places = first_line + np.arange(data.count(b"\n")) if lines is None else lines
    if table.num_rows + len(misfits) != len(places):
        assert lines is None, "well-formed rows parse one for one"
        return None
    return Cells(
        np.delete(places, list(misfits)),
        {place: column.combine_chunks() for place, column in enumerate(table.columns)},
        [(int(places[row]), problem) for row, problem in misfits.items() if problem],
    )
