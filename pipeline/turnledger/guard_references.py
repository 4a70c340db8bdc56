"""Finds a conversation whose id the guard hashed before the ledger saw it."""

from pathlib import Path

from turnledger.guard.references import References
from turnledger.ledger import Connection


def as_logged(connection: Connection, project_dir: Path, conversation: str) -> str:
    """The guard's hash if the ledger has it, else the reference as it was given."""
    references = References(project_dir)
    if not references.has_key:
        return conversation
    sql = "select conversation_ref from facts where conversation_ref = ? limit 1"
    found = connection.execute(sql, [references.opaque(conversation)]).fetchone()
    return str(found[0]) if found else conversation
