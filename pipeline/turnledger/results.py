"""What the commands return."""

from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from turnledger.errors import TurnledgerError

MAX_REJECT_SHARE = Decimal("0.01")


@dataclass
class Rows:
    """A query's result as plain Python values."""

    columns: list[str]
    rows: list[tuple[Any, ...]]


@dataclass
class Totals:
    """The whole ledger after a command. `cost` is None when nothing in it could be priced."""

    currency: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: Decimal | None
    list_priced_cost: Decimal | None
    unpriced_tokens: int
    estimates_without_actual: int
    conflicting_calls: int
    reused_ids: int
    missing_rates: list[dict[str, Any]]
    has_older_list_prices: bool
    rates_currency: str


@dataclass
class LoadResult:
    read_files: int = 0
    unchanged_files: int = 0
    records: int = 0
    """Records read and stored, before copies of one call are merged."""
    rejected: int = 0
    first_rejects: list[dict[str, Any]] = field(default_factory=list)
    unknown_files: list[str] = field(default_factory=list)
    unreadable_files: dict[str, str] = field(default_factory=dict)
    empty_files: list[str] = field(default_factory=list)
    unfinished_files: list[str] = field(default_factory=list)
    unloaded_files: list[str] = field(default_factory=list)
    corrected_files: list[str] = field(default_factory=list)
    """Rewritten files whose earlier records, from the same times, stay in the ledger beside the new ones."""
    empty_sources: list[str] = field(default_factory=list)
    dropped_fields: list[str] = field(default_factory=list)
    """Names not seen before this load."""
    cut_short_files: int = 0
    already_pruned: int = 0
    """Records left out because their calls are in the pruned totals."""
    grown_calls: int = 0
    """Pruned calls of which a copy with more output arrived. The difference was added to the pruned totals."""
    late_records: int = 0
    """New records dated in a pruned period. They are stored, and add to its figures."""
    totals: Totals | None = None

    @property
    def is_over_reject_limit(self) -> bool:
        """A file that could not be read to its end counts as over: nobody knows how many records it holds."""
        is_share_over = self.rejected > MAX_REJECT_SHARE * (self.records + self.rejected)
        return is_share_over or bool(self.unreadable_files or self.cut_short_files)

    def require_a_known_file(self) -> None:
        """Paths that hold nothing but unknown or unreadable files were probably the wrong ones."""
        problems = [f"{name} is in no known format" for name in self.unknown_files]
        problems += [f"{name} {problem}" for name, problem in self.unreadable_files.items()]
        if problems and not (self.read_files or self.unchanged_files or self.empty_files):
            raise TurnledgerError(
                "\n".join(problems[:10]) + (f"\n... and {len(problems) - 10:,} more" if problems[10:] else "")
                + "\nNothing was loaded. turnledger reads logs (docs/formats.md), bills (docs/bills.md) and "
                "cost events, which need the fields event_time, model and a count such as input_tokens_actual "
                "(docs/events.md)."
            )  # fmt: skip


@dataclass
class UnloadResult:
    files: list[str]
    records: int
    totals: Totals | None = None


@dataclass
class RunResult:
    load: LoadResult
    open_alerts: int
    pages: list[Path]
    """The pages written by this run; those that had not changed are not among them."""
    review: Path | None
    """The latest month's review."""
    index: Path
    notes: list[str] = field(default_factory=list)
    """Bills that are not whole, overcharges, and changes to closed months."""


@dataclass
class CloseResult:
    month: str
    outcome: Literal["closed", "already_closed", "left_open", "reopened"]
    currency: str
    cost: Decimal | None = None
    """The spend that was signed."""
    inputs_hash: str | None = None
    not_tied: list[str] = field(default_factory=list)
    """Why the month does not tie to its bills."""
    notes: list[str] = field(default_factory=list)
    """What may be missing from the signed spend."""


@dataclass(frozen=True)
class SmtpLogin:
    """Where and as whom to send, from an Airflow connection. Whatever is given replaces the settings."""

    host: str | None = None
    port: int | None = None
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    security: str | None = None


@dataclass
class MailResult:
    sent: list[str] = field(default_factory=list)
    """The subjects of the emails sent."""
    files: list[Path] = field(default_factory=list)
    """What a dry run wrote instead."""


@dataclass
class Check:
    """One line of `doctor`."""

    subject: str
    status: Literal["ok", "warning", "problem"]
    finding: str
    fix: str | None = None


@dataclass
class PruneResult:
    before: date | None = None
    """Conversations that ended before this day were pruned. None when no period is set, or one was named."""
    conversations: int = 0
    calls: int = 0
    cost: Decimal | None = None
    """What the pruned calls cost. It stays in the daily totals."""
