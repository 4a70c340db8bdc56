"""What each derived table was made from, and so whether it is current, partly stale, or stale throughout."""

import hashlib
import json
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass

from turnledger.ledger import Connection, fetch_dicts, read_info, write_info
from turnledger.models import Model, models
from turnledger.pricing.price_list import installed_version


@dataclass
class Stamp:
    revision: str  # Changes whenever the rows may have.
    basis: str = ""  # All that the table reads whose changes cannot be traced to particular rows.
    generation: str = ""  # Changes when the table is rebuilt whole.


def digest(parts: Iterable[object]) -> str:
    return hashlib.sha256(repr(list(parts)).encode()).hexdigest()[:16]


class Stamps:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        info = read_info(connection)
        self.of = {name: Stamp(**fields) for name, fields in json.loads(info.get("stamps", "{}")).items()}
        self._facts_revision = info["facts_revision"]
        self._pruned_revision = info.get("pruned_revision", "")
        tables = connection.execute("select table_name from duckdb_tables() where not temporary").fetchall()
        self._state = {name for (name,) in tables} - models().keys()
        [self._settings] = fetch_dicts(connection, "from settings")
        self._contents: dict[str, str] = {}
        # Views and tables of calls have a column for each field that the facts have.
        self._shape = digest(connection.table("facts").columns)
        self.views = {name for name, stamp in self.of.items() if stamp.revision == self._shape}

    def save(self) -> None:
        self.of |= dict.fromkeys(self.views, Stamp(self._shape))
        write_info(self._connection, stamps=json.dumps({name: asdict(stamp) for name, stamp in self.of.items()}))

    def revision(self, model: Model) -> str:
        """Of all that the model reads."""
        tables = [self.of[name].revision for name in sorted(model.tables)]
        return digest([self._shape, *tables, *self._state_read([model], ())])

    def basis(self, readers: Collection[Model], traced: Collection[str]) -> str:
        """`traced` are the tables of which the caller can tell which rows changed, unless they were rebuilt whole."""
        names = sorted({name for model in readers for name in model.tables} - {model.name for model in readers})
        tables = [self.of.get(name, Stamp("")).generation if name in traced else self.content(name) for name in names]
        return digest([self._shape, *tables, *self._state_read(readers, traced)])

    def _state_read(self, readers: Collection[Model], traced: Collection[str]) -> list[object]:
        words = {word for model in readers for word in model.words}
        settings = [value for name, value in self._settings.items() if name in words and "settings" in words]
        return settings + [self.content(name) for name in sorted(words & self._state - {"settings", *traced})]

    def content(self, table: str) -> str:
        if table == "pruned_prints":
            return ""  # A new print bears only on facts that share a name with the pruned one.
        if table.startswith("pruned_") and table in self._state - {"pruned_totals"}:
            return self._pruned_revision  # Only pruning writes these. A load may add to the totals.
        if table == "facts":
            return self._facts_revision
        if table not in self._contents:
            sql = f"select count(*), sum(hash(whole_row)) from ledger.{table} as whole_row"
            self._contents[table] = digest(self._connection.execute(sql).fetchall())
        # A newer price list may know a name that the last one did not.
        return self._contents[table] + (installed_version() if table == "list_models" else "")

    def note_changed(self, *tables: str) -> None:
        for table in tables:
            self._contents.pop(table, None)
