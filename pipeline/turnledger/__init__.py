"""An offline, audited ledger of what LLM conversations cost, and why."""

from typing import TYPE_CHECKING, Any

from turnledger.errors import AuditError, TurnledgerError, UsageError

if TYPE_CHECKING:
    from turnledger.project import Project

__all__ = ["AuditError", "Project", "TurnledgerError", "UsageError"]


def __getattr__(name: str) -> Any:
    # Imported on first use, so that `--help` and DAG parsing do not pay for DuckDB.
    if name == "Project":
        from turnledger.project import Project

        return Project
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
