"""Enforces a history policy inside an application, and logs cost events. Uses the standard library only."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from turnledger.guard.guards import AsyncGuard, Guard
    from turnledger.guard.values import Compacted, Count, GuardStop, Outcome

__all__ = ["AsyncGuard", "Compacted", "Count", "Guard", "GuardStop", "Outcome"]


def __getattr__(name: str) -> Any:
    # Imported on first use: every command reads guard.policy, and none needs the rest.
    if name in __all__:
        return getattr(import_module(f"{__name__}.{'guards' if name.endswith('Guard') else 'values'}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
