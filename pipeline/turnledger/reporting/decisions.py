"""The three largest savings on offer. Two that act on the same calls are marked, and none is added to another."""

from dataclasses import dataclass, field
from decimal import Decimal

from turnledger.formatting import counted
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.wording import REASONS, clipped

MOST = 3
SMALLEST_SHARE = Decimal("0.005")  # Of the month's spend.
FEWEST_DAYS_TO_SCALE = 7
SECTIONS = dict.fromkeys(("cache", "prefix_changed", "model_change"), "cache") | {
    "history": "compactions",
    "fixed_prompt": "money",
    "overcharge": "tie_out",
}


@dataclass
class Decision:
    action: str
    workload: str | None
    owner: str
    evidence: str
    saving: Decimal
    period: str
    basis: str
    section: str | None
    is_ceiling: bool = False
    command: str | None = None
    overlaps: list[int] = field(default_factory=list)
    """The numbers of the other decisions that act on the same calls."""


def top_decisions(figures: Figures) -> list[Decision]:
    floor = (figures.first("totals")["cost"] or 0) * SMALLEST_SHARE
    rows = [row for row in _candidates(figures) if row["saving"] > floor]
    found = sorted((_decision(figures, row) for row in rows), key=lambda decision: -decision.saving)[:MOST]
    for decision in found:
        decision.overlaps = [
            number
            for number, other in enumerate(found, 1)
            if other is not decision and decision.workload and other.workload == decision.workload
        ]
    return found


def _candidates(figures: Figures) -> list[Row]:
    """A replay nets off what its lever costs, so it replaces the simpler estimate on the same topic."""
    rows = [row for name, rows in figures.rows.items() if name.endswith("_decisions") for row in rows]
    rows.sort(key=lambda row: row["saving"] or 0)
    rows += figures.details.get("levers", [])
    best = {(row.get("workload") or row.get("provider"), row["topic"]): row for row in rows if row["saving"]}
    return list(best.values())


def _decision(figures: Figures, row: Row) -> Decision:
    if row["topic"] == "overcharge":
        return _overcharge(row)
    totals = figures.first("totals")
    days, month_days = (totals["last_day"] - totals["first_day"]).days + 1, totals["month_end"].day
    saving, period, basis = row["saving"], "a month", row["basis"]
    if days < FEWEST_DAYS_TO_SCALE:
        period = f"in {counted(days, 'day')}"
    elif days < month_days:
        saving, period, basis = saving * month_days / days, f"a month, from {days} days", "modelled"
    teams = {listed["workload"]: listed["team"] for listed in figures.rows["all_workloads"]}
    return Decision(
        row["action"],
        row["workload"],
        clipped(teams.get(row["workload"]) or "no team logged"),
        row["evidence"],
        saving,
        period,
        basis,
        SECTIONS.get(row["topic"]),
        row.get("is_ceiling", False),
        row.get("command"),
    )


def _overcharge(row: Row) -> Decision:
    models = clipped(row["model"] or "Usage") + (f" and {row['models'] - 1} more" if row["models"] > 1 else "")
    why = REASONS.get(row["reason"]) or f"billed above the {'list' if row['is_against_list'] else 'contracted'} rate"
    action = "Check a possible overcharge" if row["reason"] == "unverified_usage" else "Dispute the overcharge"
    return Decision(
        f"{action} from {clipped(row['provider'])}",
        None,
        "Finance",
        f"{models}: {why}.",
        row["saving"],
        "this month",
        row["basis"],
        SECTIONS["overcharge"],
    )
