"""What the guard and its caller hand to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

STOP_REASONS = {
    "counter_unavailable": "the request could not be counted",
    "threshold_exceeded": "the request is too large, and this turn cannot be compacted",
    "compaction_failed": "compacting failed, or did not make the request smaller",
    "post_count_high": "the request is still above the policy's limit after compacting",
    "quality_anchor_failed": "the shortened request did not keep the policy's anchors",
}


@dataclass(frozen=True)
class Count:
    """A count with its parts, which make the ledger's split of history measured instead of inferred."""

    total: int
    fixed: int | None = None
    new: int | None = None


@dataclass(frozen=True)
class Compacted:
    """The smaller request, and the summariser's response, whose cost is logged."""

    request: Any = field(repr=False)
    response: Any = field(default=None, repr=False)
    model: str | None = None  # The summariser, if it is another model and its response does not name it.


@dataclass(frozen=True)
class Outcome:
    """A request that was sent. Keep `request` as the history: it may have been compacted."""

    response: Any = field(repr=False)
    request: Any = field(repr=False)
    decision: str
    zone: str | None
    enforced: bool
    record: Callable[[Any], None] = field(repr=False)  # Logs the final response of a stream.


class GuardStop(Exception):
    """Nothing was sent. If one of the caller's functions raised, its exception is the `__cause__`."""

    def __init__(self, error_class: str, fallback: str | None = None) -> None:
        super().__init__(error_class, fallback)
        self.error_class = error_class
        self.fallback = fallback

    def __str__(self) -> str:
        return f"{self.error_class}: {STOP_REASONS[self.error_class]}. It was not sent."
