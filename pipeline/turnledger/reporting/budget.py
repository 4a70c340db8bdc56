"""The review's section on budgets: its finding, its burn-down and its tables."""

from collections.abc import Iterator
from decimal import Decimal

from turnledger.budgets.wording import STATUSES, outlook, owner_name, standing
from turnledger.formatting import counted
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.findings import Finding
from turnledger.reporting.palette import ALERT, INK
from turnledger.reporting.plot import Axis, Plot
from turnledger.reporting.tie_out import billed_across
from turnledger.reporting.wording import clipped, day_name, listed

__all__ = ["STATUSES", "burn_down", "burn_down_title", "finding", "own_row", "owner_name", "tables"]

NAMED = 3


def own_row(figures: Figures) -> Row:
    """The total's row of budget_status, or the owner's. Empty if `as_of` lies before the month."""
    return next((row for row in figures.rows["budget_owners"] if row["is_own"] and row["through_day"]), {})


def tables(figures: Figures) -> Iterator[tuple[str, list[Row]]]:
    """The teams and the workloads, where any of them has a budget."""
    for scope in ("team", "workload"):
        rows = [row for row in figures.rows["budget_owners"] if row["scope"] == scope and row["through_day"]]
        if rows and rows[0]["all_budgets"]:
            yield scope, rows


def finding(figures: Figures) -> Finding:
    own, currency = own_row(figures), figures.currency
    if own["budget"] is None:
        ahead = outlook(own | {name: own[f"spend_{name}"] for name in own if name.startswith("forecast")}, currency)
        return Finding(ahead, "modelled") if ahead else Finding("There is no budget for this month.", None)
    if own["actual"] is None:
        return Finding(f"Spend against the budget of {figures.money(own['budget'])} is unknown.", None)
    details = [f"Modelled: t{text[1:]}" for text in [outlook(own, currency)] if text]
    if own["unbudgeted"]:
        details.append(f"Another {figures.money(own['unbudgeted'])} was spent under no budget.")
    if own["unpriced_tokens"]:
        details.append(f"Spend leaves out {counted(own['unpriced_tokens'], 'unpriced token')}.")
    if own["from_day"].day > 1:
        details.append(f"The logs start on {day_name(own['from_day'])}, so what was spent before that is missing.")
    others = [(scope, [row for row in rows if not row["is_own"]]) for scope, rows in tables(figures)]
    for scope, rows in others:
        if names := [clipped(row["name"]) for row in rows if row["status"] in ("over", "projected_over")]:
            total, state = rows[0]["all_in_trouble"], "over" if own["is_whole"] else "over or heading over"
            details.append(
                f"{counted(total, scope)} {'is' if total == 1 else 'are'} {state}: {listed(names[:NAMED], total)}."
            )
        if names := [clipped(row["name"]) for row in rows if row["status"] == "unknown_name"]:
            details.append(f"budgets.csv names {listed(names[:NAMED], len(names))}, but no call has such a {scope}.")
    answer, is_in_trouble = standing(own, currency), own["status"] in ("over", "projected_over")
    if (billed := _billed_across_budget(figures)) is None:
        return Finding(answer, "measured", details, is_in_trouble)
    gap = f"{figures.money(abs(billed - own['budget']))} {'over' if billed > own['budget'] else 'under'}"
    answer = f"In the logs, {answer[0].lower()}{answer[1:]} As billed, spend is {figures.money(billed)}, {gap}."
    details.append("Spend as billed takes whatever no bill covers yet at its logged cost.")
    details.append("The chart and the tables follow the logs, since a bill names no owners.")
    return Finding(answer, "inferred" if figures.first("tie_out")["is_inferred"] else "measured", details, True)


def _billed_across_budget(figures: Figures) -> Decimal | None:
    own = own_row(figures)
    return billed_across(figures, own["budget"]) if own["actual"] == figures.first("totals")["cost"] else None


def burn_down_title(figures: Figures) -> str:
    return _lasting(own_row(figures)) + (", going by the logs" if _billed_across_budget(figures) is not None else "")


def _lasting(own: Row) -> str:
    if own["runs_out_on"]:
        verb = "ran" if own["status"] == "over" else "is forecast to run"
        return f"The budget {verb} out on {day_name(own['runs_out_on'])}"
    if own["is_whole"]:
        return "The budget lasted the month"
    if own["forecast"] is None:
        return "It is too early for a forecast"
    doubt = ", but may not" if own["status"] == "at_risk" else ""
    return f"The budget is forecast to last the month{doubt}"


def burn_down(figures: Figures) -> Plot:
    rows, own = figures.rows["budget_burn"], own_row(figures)
    budget, past = own["budget"], [row for row in rows if row["actual"] is not None]
    names = ("forecast", "forecast_low", "forecast_high")
    ahead = [past[-1] | dict.fromkeys(names, past[-1]["actual"]), *(row for row in rows if row["forecast"] is not None)]
    days, (middle, least, most) = (
        [row["day"] for row in ahead],
        ([budget - row[name] for row in ahead] for name in names),
    )
    plot = Plot(Axis.days(rows[0]["day"], rows[-1]["day"]), Axis.money(budget, figures, low=min(0, *most)))
    colour = figures.colour(own["name"]) if own["scope"] == "workload" else INK
    plot.rule(0)
    if ahead[1:]:
        plot.band(days, most, least, colour)
        plot.line(days, middle, colour, dashed=True)
    plot.line([row["day"] for row in past], [budget - row["actual"] for row in past], colour)
    if own["runs_out_on"]:
        plot.dot(own["runs_out_on"], 0, ALERT)
    return plot
