"""Spend as billed, beside the budgets, which follow the logs."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any


def bill_excess(tie: Mapping[str, Any]) -> Decimal:
    """What a month's bills add to its logged spend, given its tie-out. Days not billed yet keep their logged cost."""
    return Decimal(tie["billed_cost"] - tie["ledger_cost"] + tie.get("awaited_cost", 0))


def is_across(budget: Decimal, logged: Decimal, billed: Decimal) -> bool:
    """Whether the bill and the logs disagree on whether the budget held."""
    return (billed > budget) != (logged > budget)
