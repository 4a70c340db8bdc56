"""The review's findings on the bill."""

from decimal import Decimal

from turnledger.budgets.billed import bill_excess, is_across
from turnledger.formatting import money
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.wording import CAUSES, REASONS, TIE_STATUSES, day_span, listed, share

NAMED = 3
EXPORTS = {
    "openai": "OpenAI's costs export, grouped by line item",
    "anthropic": "Anthropic's cost report, grouped by description, with its usage report",
    "aws": "the AWS Cost and Usage Report or its FOCUS export",
}


def export_to_load(provider: str) -> str:
    seller = "models of unknown provider" if provider == "unknown" else provider
    return EXPORTS.get(provider, f"a FOCUS file or an invoice sheet for {seller}")


def billed_across(figures: Figures, budget: Decimal) -> Decimal | None:
    """The month's spend as billed, where that is on the other side of a budget for all of it."""
    cost, tie = figures.first("totals")["cost"], figures.first("tie_out")
    if cost is None or not tie:
        return None
    billed: Decimal = cost + bill_excess(tie)
    return billed if is_across(budget, cost, billed) else None


def steps(tie: Row) -> list[tuple[str, Decimal]]:
    """The causes that have an amount. What is unexplained is stated even when it is nothing."""
    return [(name, tie[cause]) for cause, name in CAUSES.items() if tie[cause] or cause == "unexplained"]


def difference_sentence(row: Row, currency: str) -> str:
    amount = money(abs(row["amount"]), currency)
    where = f"{row['model'] or row['provider']}, {day_span(row)}"
    what = {
        "rate": "An overcharge" if row["amount"] > 0 else "An undercharge",
        "unlogged_usage": "A logging gap",
        "unbilled_usage": "Logged but unbilled usage",
    }.get(row["cause"], "An unexplained difference")
    if (row["cause"], row["reason"]) == ("rate", "unverified_usage"):
        what = "A possible overcharge"
    return f"{what} of {amount} on {where}" + (f": {REASONS[row['reason']]}." if row["reason"] else ".")


def bill_answer(figures: Figures) -> tuple[str, list[str], bool]:
    """The answer, its details, and whether it needs attention."""
    tie, providers = figures.first("tie_out"), figures.rows["bill_providers"]
    missing = [export_to_load(row["provider"]) for row in providers if row["status"] in ("no_bill", "part_billed")]
    advice = [f"Load {listed(missing[:NAMED], len(missing))}."] if missing else []
    if not tie:
        why = "No bill covers this month." if providers else "No usage was billed per token."
        return why, advice, False
    statuses = {row["status"] for row in providers}
    verdict = (
        "ties" if statuses == {"tied"} else "does not tie" if "over_tolerance" in statuses else "ties only in part"
    )
    answer = (
        f"The bill {verdict}: {figures.money(tie['billed_cost'])} was billed against "
        f"{figures.money(tie['ledger_cost'])} in the ledger, with {figures.money(tie['unexplained'])} unexplained."
    )
    over = {row["provider"] for row in providers if row["status"] == "over_tolerance"}
    gaps = [row for row in figures.rows["bill_differences"] if row["is_gap"] and row["provider"] in over]
    details = [
        difference_sentence(row, figures.currency)
        for row in gaps[:NAMED]
        if abs(row["amount"]) * 20 > abs(gaps[0]["amount"])
    ]
    details.append(f"Logged calls account for {share(tie['logged_cost'], tie['charged_cost'])} of the bill.")
    if conflicts := figures.rows.get("conflicting_exports"):
        size = f" by {figures.money(amount)}" if (amount := conflicts[0].get("all_amount")) else ""
        left_out = f"{conflicts[0]['file']} disagrees with another and is left out"
        details.append(f"The bill may be understated{size}: {left_out}.")
    details += ["A dispute sheet is ready (turnledger export dispute)."] if figures.rows["disputes"] else []
    details += [
        f"{row['provider']}: {TIE_STATUSES[row['status']]}."
        for row in providers
        if row["status"] not in ("tied", "over_tolerance", "no_bill")
    ][:NAMED]
    return answer, details + advice, bool(over or conflicts)
