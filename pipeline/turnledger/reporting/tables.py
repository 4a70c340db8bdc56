"""Each table's CSV, read from the table itself so that the two cannot disagree, and carried in a link."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from html.parser import HTMLParser
from urllib.parse import quote, unquote

from turnledger.formatting import as_cell_text

Column = str | tuple[str, str | None]
# The byte order mark makes Excel read the file as UTF-8.
LINK_START = "data:text/csv;charset=utf-8,%EF%BB%BF"


@dataclass
class _Cell:
    value: str | None = None
    unit: str | None = None
    text: str = ""


class _Rows(HTMLParser):
    """A cell gives the full digits behind its text, if it has them. A row's small print becomes its note."""

    def __init__(self, body: str) -> None:
        super().__init__()
        self.cells: list[list[_Cell]] = []
        self.notes: list[list[str]] = []
        self._within: str | None = None
        self.feed(body)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        named = dict(attrs)
        if tag == "tr":
            self.cells.append([])
            self.notes.append([])
        elif tag in ("td", "th"):
            self.cells[-1] += [_Cell() for _ in range(int(named.get("colspan") or 1) - 1)]
            self.cells[-1].append(_Cell(named.get("data-value"), named.get("data-unit")))
            self._within = "cell"
        elif self._within == "cell" and (tag == "small" or "basis" in (named.get("class") or "")):
            self.notes[-1].append("")
            self._within = tag

    def handle_endtag(self, tag: str) -> None:
        if tag in ("td", "th"):
            self._within = None
        elif tag == self._within:
            self._within = "cell"

    def handle_data(self, data: str) -> None:
        if self._within == "cell":
            self.cells[-1][-1].text += data
        elif self._within:
            self.notes[-1][-1] += data


def csv_link(columns: Sequence[Column], body: str) -> str:
    """Columns with no heading hold drawings, and are left out."""
    table = _Rows(body)
    fields: list[list[str]] = []
    for index, column in enumerate(columns):
        if column:
            fields += _fields(column, [row[index] if index < len(row) else _Cell() for row in table.cells])
    if any(table.notes):
        fields.append(["Note", *(_text("; ".join(notes)) for notes in table.notes)])
    return _link(zip(*fields, strict=True))


def csv_name(prefix: str, label: str) -> str:
    return f"{prefix}-{slug(label)}.csv"


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9_]+", "-", text.lower())[:48].strip("-")


def replace_cells(page: str, columns: Collection[str], replacements: Mapping[str, str]) -> str:
    """In those columns of every CSV that the page carries. A reference such as 12 must not erase an amount."""
    cells = {_text(old): new for old, new in replacements.items()}

    def replaced(link: re.Match[str]) -> str:
        header, *rows = csv.reader(io.StringIO(unquote(link[1]), newline=""))
        for place in (place for place, name in enumerate(header) if name in columns):
            for row in rows:
                row[place] = cells.get(row[place], row[place])
        return _link([header, *rows])

    return re.sub(f'{re.escape(LINK_START)}([^"]*)', replaced, page)


def _fields(column: Column, cells: list[_Cell]) -> list[list[str]]:
    """The column with its heading. One that mixes currencies is followed by another that names each cell's."""
    name, basis = (column, None) if isinstance(column, str) else column
    units = {cell.unit for cell in cells if cell.unit}
    remarks = ", ".join(filter(None, [*(units if len(units) == 1 else []), basis]))
    values = [_text(cell.text) if cell.value is None else cell.value for cell in cells]
    fields = [[as_cell_text(f"{name} ({remarks})" if remarks else name), *values]]
    return fields + [[as_cell_text(f"{name} currency"), *(cell.unit or "" for cell in cells)]] * (len(units) > 1)


def _text(text: str) -> str:
    return as_cell_text(re.sub(r"\s*\n\s*", " ", text).strip())


def _link(rows: Iterable[Sequence[str]]) -> str:
    content = io.StringIO()
    csv.writer(content).writerows(rows)
    return LINK_START + quote(content.getvalue(), safe=",():/")
