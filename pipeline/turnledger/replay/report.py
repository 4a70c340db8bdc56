"""What `replay` and `plan` give back."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from turnledger.errors import UsageError
from turnledger.files import write_atomically
from turnledger.results import Rows

Output = Literal["pandas", "arrow", "rows", "report"]
Page = bool | str | os.PathLike[str]


def page_path(page: Page, project_dir: Path, name: str) -> Path | None:
    """True is the usual place, and False no page."""
    if isinstance(page, bool):
        return project_dir / "out" / name if page else None
    path = Path(page).expanduser().absolute()
    if path.suffix.lower() not in (".html", ".htm"):
        raise UsageError(f"The page is HTML, so its name must end in .html: {path}")
    return path


@dataclass
class Report:
    rows: list[dict[str, Any]]
    """The first is the scenario asked for."""
    currency: str
    findings: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    assumptions: list[str] = field(default_factory=list)
    policy: str = ""
    """The blocks to paste into turnledger.toml."""
    page: Path | None = None

    def table(self) -> Rows:
        return Rows(list(self.rows[0]), [tuple(row.values()) for row in self.rows])

    def to(self, output: Output) -> Any:
        """A DataFrame carries the other fields in its `attrs`."""
        if output in ("report", "rows"):
            return self if output == "report" else self.table()
        if output not in ("pandas", "arrow"):
            raise UsageError(f"output={output!r} is not known. Choose from: arrow, pandas, report, rows.")
        import pyarrow as pa

        table = pa.Table.from_pylist(self.rows)
        if output == "arrow":
            return table
        import pandas as pd

        frame = table.to_pandas(types_mapper=pd.ArrowDtype)
        frame.attrs = {name: value for name, value in vars(self).items() if name != "rows"}
        return frame

    def write_page(self, path: Path, template: str, timezone: str, is_synthetic: bool, **context: Any) -> None:
        from turnledger.reporting.figures import Figures
        from turnledger.reporting.rendering import render

        figures = Figures(self.currency, timezone, is_synthetic, {})
        has_index = path.with_name("index.html").exists()
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path, render(template, figures, report=self, has_index=has_index, **context))
        self.page = path
