"""Enforces a history policy inside an application, and logs cost events. Uses the standard library only."""

from turnledger.guard.guards import AsyncGuard, Guard
from turnledger.guard.values import Compacted, Count, GuardStop, Outcome

__all__ = ["AsyncGuard", "Compacted", "Count", "Guard", "GuardStop", "Outcome"]
