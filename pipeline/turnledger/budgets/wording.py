"""Budgets in words, for the terminal, the review and the emails alike."""

from collections.abc import Mapping
from typing import Any

from turnledger.formatting import money
from turnledger.reporting.wording import day_name

Row = Mapping[str, Any]

STATUSES = {
    "over": "over",
    "projected_over": "heading over",
    "at_risk": "at risk",
    "within": "within",
    "no_forecast": "too early to tell",
    "unpriced": "cost unknown",
    "unknown_name": "no such name",
    "no_data": "no data",
    "no_budget": "no budget",
}


def owner_name(row: Row) -> str:
    return "All spend" if row["scope"] == "total" else row["name"] or f"(no {row['scope']})"


def standing(row: Row, currency: str) -> str:
    """What is measured, for a row of budget_status that has a budget and a known cost."""
    actual, budget, gap = (
        money(x, currency) for x in (row["actual"], row["budget"], abs(row["budget"] - row["actual"]))
    )
    is_over = row["actual"] > row["budget"]
    if row["is_whole"]:
        return f"The month ended at {actual}, {gap} {'over' if is_over else 'under'} its budget of {budget}."
    left = f"{gap} over" if is_over else f"leaving {gap}"
    return f"By {day_name(row['through_day'])}, {actual} of a budget of {budget} was spent, {left}."


def outlook(row: Row, currency: str) -> str | None:
    """What is modelled."""
    if row["is_whole"] or row["forecast"] is None:
        return None
    forecast, low, high = (money(row[name], currency) for name in ("forecast", "forecast_low", "forecast_high"))
    text = f"The month is forecast to end at {forecast} (80% range: {low} to {high})."
    if row["runs_out_on"] and row["actual"] <= row["budget"]:
        text += f" The budget would run out on {day_name(row['runs_out_on'])}."
    return text
