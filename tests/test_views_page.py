"""docs/views.md and docs/methods.md agree with the ledger."""

import re
from pathlib import Path

from books import REFERENCE_EVENT
from turnledger.models import audits, models

DOCS = Path(__file__).parent.parent / "docs"


def first_cells(section):
    """The names in backticks in the first column of a section's tables."""
    cells = re.findall(r"^\| (.*?) \|", section, re.MULTILINE)
    return sorted(name for cell in cells for name in re.findall(r"`(\w+)`", cell))


def test_the_page_lists_every_public_view_and_its_columns(books):
    sections = (DOCS / "views.md").read_text(encoding="utf-8").split("\n## ")[1:]
    documented = {section.split("`")[1]: first_cells(section) for section in sections}
    books.load([REFERENCE_EVENT])
    columns = dict(books.rows("select table_name, list(column_name) from information_schema.columns group by 1"))
    public = [model.name for model in models().values() if model.is_public]
    assert documented == {name: sorted(columns[name]) for name in public}


def test_the_methods_page_lists_every_audit():
    section = (DOCS / "methods.md").read_text(encoding="utf-8").split("\n## Audits")[1]
    assert first_cells(section) == sorted(name for name in audits() if not name.endswith("_grain"))
