"""The first page: one sentence, whether to trust it, and why spend moved."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import Decimal

from turnledger.formatting import counted
from turnledger.reporting import wording
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.tie_out import billed_across
from turnledger.reporting.wording import MONTHS, clipped, day_name, listed, share, with_sign

DRIVERS = {
    "volume": ("Volume", "more calls", "fewer calls"),
    "tokens_per_call": ("Tokens per call", "larger calls", "smaller calls"),
    "model_mix": ("Model mix", "a move to dearer models", "a move to cheaper models"),
    "cache_efficiency": ("Cache efficiency", "worse use of the cache", "better use of the cache"),
    "rates": ("Rates", "higher rates", "lower rates"),
    "exchange_rates": ("Exchange rates", "exchange rates", "exchange rates"),
    "new_workloads": ("New workloads", "new workloads", "new workloads"),
    "ended_workloads": ("Ended workloads", "workloads that ended", "workloads that ended"),
    "fees": ("Tool and request fees", "fees", "fees"),
    "unpriced": ("Unpriced in one month", "usage that had no rate before", "usage that has no rate now"),
}


@dataclass
class Check:
    """One answer to "Can I trust it?"."""

    name: str
    figure: str
    detail: str
    concern: str | None = None
    basis: str | None = None


def sentence(figures: Figures) -> str:
    totals, plan = figures.first("totals"), figures.first("budget_headline")
    cost, calls = totals["cost"], counted(totals["calls"], "call")
    if cost is None:
        why = "no usage was logged" if totals["calls_without_usage"] == totals["calls"] else "there is no rate"
        return f"Spend is unknown: {why} for the month's {calls}."
    who = clipped(figures.owner.name) if figures.owner else "We"
    until = "" if totals["is_whole"] else f" by {day_name(totals['last_day'])}"
    budget, is_part = _against_budget(figures, plan), plan.get("budgeted_cost") != cost
    against = list(filter(None, [None if is_part else budget, _against_last_month(figures)]))
    spent = "at least " * _is_understated(totals) + figures.about(cost)
    text = f"{who} spent {spent} on {calls}{until}" + (f", {' and '.join(against)}" if against else "")
    if budget and is_part:
        text += f"; the budgeted {figures.about(plan['budgeted_cost'])} is {budget}"
    billed = _as_billed(figures, plan["budget"]) if budget and not is_part else ""
    return f"{text}{_forecast(figures, plan)}{billed}."


def _is_understated(totals: Row) -> bool:
    """Whether usage that has no cost is enough to move a whole percentage."""
    return bool(100 * (totals["unpriced_tokens"] or 0) > (totals["billable_tokens"] or 0) or _lacks_counts(totals))


def _lacks_counts(totals: Row) -> bool:
    return bool(100 * (totals["calls_missing_a_count"] or 0) > totals["calls"])


def _as_billed(figures: Figures, budget: Decimal) -> str:
    if (billed := billed_across(figures, budget)) is None:
        return ""
    standing = _gap(figures, billed - budget, budget, "over", "under", "exactly on")
    return f"; as billed, spend is {figures.about(billed)}, {standing} budget"


def _against_budget(figures: Figures, plan: Row) -> str | None:
    budget, covered, totals = plan.get("budget"), plan.get("budgeted_cost"), figures.first("totals")
    if budget is None or covered is None:
        return None
    if totals["is_whole"] or covered > budget or not budget:
        standing = f"{_gap(figures, covered - budget, budget, 'over', 'under', 'exactly on')} the"
    else:
        standing = f"{_whole_percent(covered / budget)} of the"
    return f"{standing} {figures.about(budget)} budget"


def _against_last_month(figures: Figures) -> str | None:
    bridge = figures.first("budget_bridge")
    if bridge.get("previous_cost") is None or bridge.get("cost") is None or bridge.get("is_previous_partial"):
        return None
    change = bridge["cost"] - bridge["previous_cost"]
    period = f"the same days of {previous_month(figures)}" if bridge["through_day"] else previous_month(figures)
    period += f" (the last day is logged only to {bridge['stops_at']})" if bridge.get("stops_at") else ""
    return f"{_gap(figures, change, bridge['previous_cost'], 'more than', 'less than', 'the same as')} in {period}"


def _forecast(figures: Figures, plan: Row) -> str:
    if figures.first("totals")["is_whole"] or plan.get("forecast") is None:
        return ""
    is_part = plan["budget"] is not None and plan["budgeted_cost"] != figures.first("totals")["cost"]
    text = f"{' and' if is_part else '; the month'} is forecast to end at {figures.about(plan['forecast'])}"
    if plan["forecast_low"] is not None:
        text += f" ({figures.about(plan['forecast_low'])} to {figures.about(plan['forecast_high'])})"
    if plan["budget"] is not None:
        text += f", {_gap(figures, plan['forecast'] - plan['budget'], plan['budget'], 'over', 'under', 'on')} budget"
    return text


def _gap(figures: Figures, change: Decimal, base: Decimal, above: str, below: str, level: str) -> str:
    """In percent, or in money where a percentage would say little."""
    if not change:
        return level
    is_telling = base > 0 and Decimal("0.005") <= abs(change) / base < 10
    size = _whole_percent(abs(change) / base) if is_telling else figures.about(abs(change))
    return f"{size} {above if change > 0 else below}"


def _whole_percent(ratio: Decimal) -> str:
    text = f"{ratio:.0%}"
    return share(ratio, 1) if text in ("0%", "100%") and ratio not in (0, 1) else text


def overruns(figures: Figures) -> str:
    """Such as "2 teams and 1 workload". A total that is within its budget can hide them."""
    counts = {row["scope"]: row["all_in_trouble"] for row in figures.rows["budget_owners"] if not row["is_own"]}
    return " and ".join(counted(number, scope) for scope, number in counts.items() if number)


def previous_month(figures: Figures) -> str:
    return MONTHS[(figures.first("totals")["month_end"].replace(day=1) - timedelta(1)).month - 1]


def checks(figures: Figures) -> list[Check]:
    return [*_bill_checks(figures), _priced(figures), _attributed(figures)]


def verdict(figures: Figures, found: list[Check]) -> str:
    concerns = [check.concern for check in found if check.concern]
    is_checked, totals = bool(figures.rows["tie_out"]), figures.first("totals")
    # A bill that ties shows that the assumption did no harm.
    if not is_checked and 10 * (totals["cost_assumed_uncached"] or 0) > (totals["cost"] or 0):
        concerns.append("spend is too high if a cache was used")
    gap_costs = [row["cost"] or 0 for row in figures.rows["gaps"] if row["gap"] != "input_convention"]
    if not is_checked and 100 * max(gap_costs, default=0) > (totals["cost"] or 0):
        concerns.append("gaps in the logs may make spend too low")
    if concerns:
        return (
            f"With care: {listed(concerns + ['no bill has been compared'] * (not is_checked and not figures.owner))}."
        )
    if is_checked:
        return "Yes: the bill ties, and the usage is priced and attributed."
    return "The usage is priced and attributed, but is not checked against a bill here."


def _bill_checks(figures: Figures) -> list[Check]:
    tie, statuses = figures.first("tie_out"), {row["status"] for row in figures.rows["bill_providers"]}
    if not tie:
        why = "No bill covers this month" if statuses else "No usage was billed per token"
        why = "A bill names no owners: see the whole review" if figures.owner else why
        return [Check("Bill against ledger", "Unknown", why), Check("Unexplained", "Unknown", "It takes a bill to say")]
    gap = tie["billed_cost"] - tie["ledger_cost"]
    concern = None
    if "over_tolerance" in statuses:
        concern = "the bill does not tie"
    elif statuses != {"tied"} or figures.rows["conflicting_exports"]:
        concern = "the bill ties only in part"
    compared = f"{figures.about(tie['billed_cost'])} billed against {figures.about(tie['ledger_cost'])}"
    is_large = 100 * abs(tie["unexplained"]) > abs(tie["billed_cost"])
    return [
        Check(
            "Bill against ledger",
            with_sign(figures.about(gap)),
            compared,
            concern,
            "measured" if not tie["is_inferred"] else "inferred",
        ),
        Check(
            "Unexplained",
            figures.about(tie["unexplained"]),
            f"{share(abs(tie['unexplained']), tie['billed_cost'])} of the bill",
            "over 1% of it is unexplained" if is_large and concern else None,
            "inferred",
        ),
    ]


def _priced(figures: Figures) -> Check:
    totals = figures.first("totals")
    tokens, unpriced = totals["billable_tokens"], totals["unpriced_tokens"] or 0
    if not tokens:
        return Check("Priced", "Unknown", "No tokens were logged", "no usage was logged" if tokens is None else None)
    detail = f"of tokens; {wording.tokens(unpriced)} have no rate" if unpriced else "of tokens"
    if totals["list_priced_cost"]:
        detail += f"; {share(totals['list_priced_cost'], totals['cost'])} of spend at list prices"
    concern = "some usage is unpriced" if figures.rows["unpriced"] else None
    if not concern and _lacks_counts(totals):
        concern, detail = "some calls lack a token count", f"{detail}; some were not logged"
    return Check("Priced", share(tokens - unpriced, tokens), detail, concern, "measured")


def _attributed(figures: Figures) -> Check:
    totals = figures.first("totals")
    if not (cost := totals["cost"]):
        return Check("Attributed", "Unknown", "There is no spend to attribute")
    detail = "of spend has a workload or team"
    if 0 < totals["cost_with_team"] < cost:
        detail += f"; {share(totals['cost_with_team'], cost)} a team"
    concern = "some spend has no owner" if 100 * totals["attributed_cost"] < 99 * cost else None
    return Check("Attributed", share(totals["attributed_cost"], cost), detail, concern, "measured")


def bridge_finding(figures: Figures) -> str:
    rows = figures.rows["budget_bridge"]
    change = sum((row["amount"] for row in rows), Decimal())
    if not change:
        return "Spend did not move in all."
    main = max(rows, key=lambda row: row["amount"] * change)
    reason = DRIVERS[main["driver"]][1 if change > 0 else 2]
    return (
        f"Spend {'rose' if change > 0 else 'fell'} by {figures.about(abs(change))}, "
        f"led by {reason} ({with_sign(figures.about(main['amount']))})."
    )


def bridge_steps(figures: Figures) -> list[tuple[str, Decimal | None]]:
    ends, month = figures.first("budget_bridge"), MONTHS[figures.first("totals")["month_end"].month - 1]
    before = previous_month(figures) + (", same days" if ends["through_day"] else "")
    before += " (partly logged)" if ends.get("is_previous_partial") else ""
    return [
        (before, ends["previous_cost"]),
        *((DRIVERS[row["driver"]][0], row["amount"]) for row in figures.rows["budget_bridge"]),
        (f"To {day_name(ends['through_day'])}" if ends["through_day"] else month, ends["cost"]),
    ]
