"""What a format's entry in the registry says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any


@lru_cache(maxsize=1024)
def squashed(name: str) -> str:
    """The twin of the SQL macro: names are compared without case, spaces, hyphens or underscores."""
    return "".join(name.lower().replace("_", "").replace("-", "").split())


def text(*names: str) -> dict[str, Any]:
    """Fields of a JSON structure. They are read as text, so that nothing is coerced on the way."""
    return dict.fromkeys(names, "varchar")


@dataclass(frozen=True)
class Columns:
    """The columns that a kind of table may have, and how its header is told from a title."""

    names: Sequence[str]
    is_header: Callable[[list[str]], bool]
    """Given a row's cells, cleaned and squashed."""
    time: str
    clean: Callable[[str], str] = str
    headers: Mapping[str, str] = field(default_factory=dict)
    """The header of each column that does not go by its name."""
    required: Sequence[str] = ()

    def header_of(self, name: str) -> str:
        return squashed(self.headers.get(name, name))


@dataclass(frozen=True)
class JsonReader:
    sql: str
    """The file in sql/sources that reads `json_records`."""
    structure: dict[str, Any]
    """The only parts of a record that it can see."""
    recognises: Callable[[dict[str, Any]], bool]
    structures: Mapping[str, Any] = field(default_factory=dict)
    """For the parts that it parses later. The SQL has each as the variable structure_NAME.

    One with no name is parsed in place of `structure`, and `cells` then makes the one from the other.
    """
    entries: str | None = None
    """The file in sql/sources that parses the records first, as `entries`. A table's rows come the same way."""
    cells: Mapping[str, str] = field(default_factory=dict)
    """The SQL for each part of `structure`."""
    companion: str | None = None
    """The format whose records may be mixed in. The reader hands them over with the problem `for_companion`."""
    idle_mark: str | None = None
    """With `entries`: text within the first 50 characters of a line that holds no spend. If whole, it is not parsed."""
    can_resume: bool = True
    """False where a record depends on those above it."""


@dataclass(frozen=True)
class TableReader:
    sql: str
    """The file in sql/sources that reads `table_records`."""
    columns: Columns


@dataclass(frozen=True)
class Destination:
    """Where a kind of record is kept."""

    table: str
    """It has file_id, file_version, line and is_provisional."""
    check: str
    """The file in sql/loading that turns `records` into rows with a reject_field and a reject_reason."""
    record_columns: dict[str, str]
    """What a reader may give, with types. Whatever it leaves out is null."""


@dataclass(frozen=True)
class Format:
    name: str
    destination: Destination
    json: JsonReader | None = None
    table: TableReader | None = None
    macros: tuple[str, ...] = ()
    """Files in sql/loading that its readers need."""
    folders_are_private: bool = False
    rank: int = 50
    """Where two formats recognise a record, the lower rank takes it."""
    gather: str | None = None
    """A file in sql/sources whose rows the reader has as `gathered`. They give span links."""
    fills: tuple[str, ...] = ()
    """The optional fields of `facts` that its records mostly have. Others work too, more slowly the first time."""
    drops: str = ""
    """What it never reads, for `inspect`."""

    @property
    def needs_whole_files(self) -> bool:
        return self.json is not None and not self.json.can_resume
