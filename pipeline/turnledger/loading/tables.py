"""CSV, TSV, Parquet and xlsx as batches of text cells under known column names, with true line numbers."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from turnledger.loading.batches import PLACE_FIELDS, Numbers, make_batch, problem_batch
from turnledger.loading.delimited import Cells, read_cells
from turnledger.loading.formats.base import Columns, squashed
from turnledger.loading.streams import CUT_SHORT, MAX_UNPACKED_BYTES, RawFile, UnreadableError

HEADER_SEARCH_ROWS = 100
BATCH_ROWS = 50_000
ABOVE_TWELVE, ANY_NUMBER = "(1[3-9]|[23][0-9])", r"\d\d?"
OTHER_HEADER = "has a second header here, with its columns in another order; split the file at this line"
SLASHED_DATE = r"^\s*{}[/.-]{}[/.-]\d\d"


def schema_of(columns: Columns) -> pa.Schema:
    return pa.schema([*PLACE_FIELDS, *((name, pa.string()) for name in columns.names)])


def _locate(columns: Columns, header: Sequence[str]) -> dict[str, int] | None:
    """The place of each known column, or None if this row is no header."""
    cleaned = [squashed(columns.clean(cell.strip())) for cell in header]
    if not columns.is_header(cleaned):
        return None
    for name in columns.names:
        found, spelt = cleaned.count(columns.header_of(name)), columns.headers.get(name, name)
        if found > 1:
            raise UnreadableError(f"has the column {spelt} twice; delete or rename one")
        if not found and name in columns.required:
            raise UnreadableError(f"has no column {spelt}, which its source maps to {name}; correct [sources.columns]")
    return {
        name: cleaned.index(columns.header_of(name)) for name in columns.names if columns.header_of(name) in cleaned
    }


@dataclass
class Table:
    """One or more grids of cells, each under its own header."""

    columns: Columns
    grids: list[tuple[dict[str, int], Callable[[], Iterable[Cells]]]] = field(default_factory=list)
    other_names: list[str] = field(default_factory=list)
    skipped_sheets: list[int] = field(default_factory=list)

    def add(self, header: Sequence[str], places: dict[str, int], read: Callable[[], Iterable[Cells]]) -> None:
        self.grids.append((places, read))
        self.other_names += [
            name.strip() for at, name in enumerate(header) if at not in places.values() and name.strip()
        ]

    def batches(self, day_first: bool | None) -> Iterator[pa.RecordBatch]:
        schema = schema_of(self.columns)
        for places, read in self.grids:
            time_at, is_settled = places.get(self.columns.time), day_first is not None
            for cells in read():
                for line, problem in cells.problems:
                    unended = cells.is_provisional
                    yield problem_batch(schema, line, problem, is_provisional=unended, is_unfinished=unended)
                if not len(cells.lines):
                    continue
                columns = {name: cells.columns[at] for name, at in places.items()}
                if (
                    not is_settled
                    and time_at is not None
                    and _has_dates(cells.columns[time_at], ANY_NUMBER, ANY_NUMBER)
                ):
                    # The date that shows the order may be anywhere in the file.
                    orders = (_date_order(later.columns[time_at]) for later in read() if len(later.lines))
                    day_first, is_settled = next((order for order in orders if order is not None), None), True
                batch = make_batch(
                    schema, cells.lines, is_provisional=cells.is_provisional, day_first=day_first, **columns
                )
                end = _other_header(columns, self.columns)
                yield batch[:end].filter(_are_records(columns, self.columns)[:end])
                if end is not None:
                    yield problem_batch(schema, int(cells.lines[end]), f"{CUT_SHORT} {OTHER_HEADER}")
                    break


def _other_header(columns: dict[str, pa.Array], kind: Columns) -> int | None:
    """The first row that is a header with its columns in other places, under which every cell would be misread."""
    if kind.time in columns and pc.all(pc.match_substring_regex(columns[kind.time], r"\d\d")).as_py():
        return None
    any_name = _spelling(*map(kind.header_of, kind.names))
    rows = {
        at
        for cells in columns.values()
        for at in pc.indices_nonzero(pc.match_substring_regex(cells, any_name)).to_pylist()
    }
    for at in sorted(rows):
        row = {name: squashed(kind.clean((cells[at].as_py() or "").strip())) for name, cells in columns.items()}
        if kind.is_header(list(row.values())) and any(word != kind.header_of(name) for name, word in row.items()):
            names = set(map(kind.header_of, kind.names))
            if sum(word in names for word in row.values()) > 1:
                return int(at)
    return None


def _spelling(*headers: str) -> str:
    """A pattern for a cell that is one of these headers, in any case and spacing."""
    spelt = "|".join("[ _-]*".join(f"\\x{{{ord(letter):x}}}" for letter in header) for header in headers)
    return rf"(?i)^[\s\x{{FEFF}}\x{{A0}}\x1a]*({spelt})\s*$"


def _has_dates(times: pa.Array, first: str, second: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(times, SLASHED_DATE.format(first, second))).as_py())


def _date_order(times: pa.Array) -> bool | None:
    """True for day first, when the column itself proves the order, as 25/03/2026 does."""
    day_first, month_first = _has_dates(times, ABOVE_TWELVE, ANY_NUMBER), _has_dates(times, ANY_NUMBER, ABOVE_TWELVE)
    return None if day_first == month_first else bool(day_first)


def _are_records(columns: dict[str, pa.Array], kind: Columns) -> pa.Array:
    """False for empty rows, and for the header repeated where files were joined."""
    keep = None
    for name, cells in columns.items():
        is_filled = pc.invert(pc.match_substring_regex(cells, _spelling(kind.header_of(name), "")))
        keep = is_filled if keep is None else pc.or_kleene(keep, is_filled)
        if pc.all(keep, skip_nulls=False).as_py():
            break
    return keep


def find_table(file: RawFile, columns: Columns) -> Table | None:
    """None when the file is no table, or has no header of this kind."""
    table = Table(columns)
    magic = file.head()[:4]
    find = {b"PAR1": _find_in_parquet, b"PK\x03\x04": _find_in_workbook}.get(magic, _find_in_text)
    find(file, table)
    return table if table.grids else None


def _find_in_text(file: RawFile, table: Table) -> None:
    rows = islice(io.StringIO(file.text_head().replace("\0", ""), newline=None), HEADER_SEARCH_ROWS)
    for line, text in enumerate(rows, start=1):
        for delimiter in ",;\t|":
            header = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
            if len(header) > 1 and (places := _locate(table.columns, header)):
                table.add(header, places, lambda: read_cells(file, delimiter, len(header), line))  # noqa: B023
                return


def _find_in_parquet(file: RawFile, table: Table) -> None:
    import pyarrow.parquet as pq

    damaged = UnreadableError("is a damaged or unfinished Parquet file; export it again")

    def read() -> Iterator[Cells]:
        row = 1
        try:
            with file.seekable() as stream:
                wanted = [header[at] for at in set(places.values())]
                for batch in pq.ParquetFile(stream).iter_batches(BATCH_ROWS, columns=wanted):
                    cells = {at: _as_text(batch[header[at]]) for at in places.values()}
                    yield Cells(np.arange(row, row + batch.num_rows), cells)
                    row += batch.num_rows
        except (pa.ArrowException, OSError):
            yield Cells(np.arange(0), {}, [(row, f"{CUT_SHORT} {damaged}")])

    try:
        with file.seekable() as stream:
            header = pq.read_schema(stream).names
    except (pa.ArrowException, OSError):
        raise damaged from None
    places = _locate(table.columns, header) or {}
    if places:
        table.add(header, places, read)


def _as_text(column: pa.Array) -> pa.Array:
    if pa.types.is_timestamp(column.type) and column.type.tz:
        column = column.cast(pa.timestamp(column.type.unit, "UTC"))
    if pa.types.is_decimal(column.type):
        # 500.000 is a typed number here, not a spelling that might be thousands.
        return pc.replace_substring_regex(column.cast(pa.string()), r"\.0+$", "")
    try:
        return column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        # A map, list or struct reads as it would in JSON. The ledger's connection is busy with this very scan.
        with duckdb.connect() as connection:
            nested = connection.from_arrow(pa.table({"cell": column})).select("cast(to_json(cell) as varchar)")
            return nested.to_arrow_table().column(0).combine_chunks()


def _find_in_workbook(file: RawFile, table: Table) -> None:
    from python_calamine import CalamineError, CalamineWorkbook

    def sheets() -> Iterator[Sequence[Sequence[object]]]:
        with file.seekable() as stream:
            workbook = CalamineWorkbook.from_filelike(stream)
        for name in workbook.sheet_names:
            yield workbook.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)

    def reader(sheet: int, first_row: int, places: dict[str, int]) -> Callable[[], Iterator[Cells]]:
        # The sheet is read again rather than held, so that a folder of workbooks needs the memory of one.
        def read() -> Iterator[Cells]:
            rows = next(islice(sheets(), sheet, None))[first_row:]
            if rows:
                grid = list(zip(*rows, strict=True))
                lines: Numbers = np.arange(len(rows)) + first_row + 1
                yield Cells(lines, {at: pa.array(map(str, grid[at]), pa.string()) for at in places.values()})

        return read

    try:
        with file.seekable() as stream, zipfile.ZipFile(stream) as archive:
            parts = archive.infolist()
        if not any(re.match("xl/|content.xml", part.filename) for part in parts):
            return
        if sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
            raise UnreadableError(f"unpacks to over {MAX_UNPACKED_BYTES >> 30} GiB; save it as CSV")
        for sheet, rows in enumerate(sheets()):
            for row, cells in enumerate(rows[:HEADER_SEARCH_ROWS], start=1):
                header = list(map(str, cells))
                if places := _locate(table.columns, header):
                    table.add(header, places, reader(sheet, row, places))
                    break
            else:
                table.skipped_sheets += [sheet + 1] if rows else []
    except (CalamineError, zipfile.BadZipFile):
        raise UnreadableError("is a damaged or unfinished workbook; save it again") from None
