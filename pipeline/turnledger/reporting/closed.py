"""The reviews of closed months, which come from the ledger as they were signed and are never rendered again."""

from collections.abc import Mapping
from dataclasses import asdict

from markupsafe import escape

from turnledger import typed_json
from turnledger.ledger import Connection
from turnledger.reporting.figures import Figures
from turnledger.reporting.tables import replace_cells

ERASED = "erased"


def to_stored(figures: Figures) -> str:
    return typed_json.dumps(asdict(figures) | {"signed_page": None, "details": {}})


def read_closed_months(connection: Connection) -> dict[str, Figures]:
    """Their rows are those of the release that closed them: a query added since has none."""
    rows = connection.execute("select month, figures, page from closings where reopened_at is null").fetchall()
    return {
        f"{month:%Y-%m}": Figures(**typed_json.loads(figures) | {"signed_page": page.encode()})
        for month, figures, page in rows
    }


def erase_from_closings(connection: Connection, references: set[str], new_file_names: Mapping[str, str]) -> None:
    """Takes pruned conversations' references, and files named after them, out of every closing. No amount changes."""
    for closing_id, stored, page in connection.execute("select closing_id, figures, page from closings").fetchall():
        figures = typed_json.loads(stored)
        for row in (row for rows in figures["rows"].values() for row in rows):
            if (reference := row.get("conversation_ref")) and reference in references:
                page = page.replace(f"<code>{escape(reference)}</code>", f"<code>{ERASED}</code>")
                page = replace_cells(page, ["Conversation"], {reference: ERASED})
                row["conversation_ref"] = ERASED
            for column, value in row.items():
                if column.endswith("file") and value in new_file_names:
                    page = page.replace(f"<code>{escape(value)}</code>", f"<code>{new_file_names[value]}</code>")
                    page = replace_cells(page, ["File", "First in"], {value: new_file_names[value]})
                    row[column] = new_file_names[value]
        connection.execute(
            "update closings set figures = ?, page = ? where closing_id = ?",
            [typed_json.dumps(figures), page, closing_id],
        )
