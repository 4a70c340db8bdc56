"""The review's findings on the bill and on restatements, and the waterfall from ledger to bill."""

from decimal import Decimal
from itertools import accumulate

from turnledger.formatting import money
from turnledger.reporting.charts import MONEY_AXIS, NARROW
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.palette import COLOURS
from turnledger.reporting.svg import INK, Spec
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


def steps(tie: Row) -> list[tuple[str, Decimal]]:
    """The causes that have an amount. What is unexplained is stated even when it is nothing."""
    return [(name, tie[cause]) for cause, name in CAUSES.items() if tie[cause] or cause == "unexplained"]


def difference_sentence(row: Row, currency: str) -> str:
    amount, where = money(abs(row["amount"]), currency), f"{row['model'] or row['provider']}, {day_span(row)}"
    what = {
        "rate": "An overcharge" if row["amount"] > 0 else "An undercharge",
        "unlogged_usage": "A logging gap",
        "unbilled_usage": "Logged but unbilled usage",
    }.get(row["cause"], "An unexplained difference")
    return f"{what} of {amount} on {where}" + (f": {REASONS[row['reason']]}." if row["reason"] else ".")


def bill_answer(figures: Figures) -> tuple[str, list[str], bool]:
    """The answer, its details, and whether it needs attention."""
    tie, providers, currency = figures.first("tie_out"), figures.rows["bill_providers"], figures.currency
    missing = [export_to_load(row["provider"]) for row in providers if row["status"] in ("no_bill", "part_billed")]
    advice = [f"Load {listed(missing[:NAMED], len(missing))}."] if missing else []
    if not tie:
        why = "Unknown: no bill covers this month." if providers else "No usage was billed per token."
        return why, advice, False
    statuses = {row["status"] for row in providers}
    verdict = "Yes" if statuses == {"tied"} else "No" if "over_tolerance" in statuses else "Only in part"
    answer = (
        f"{verdict}: {money(tie['billed_cost'], currency)} was billed against {money(tie['ledger_cost'], currency)} "
        f"in the ledger, with {money(tie['unexplained'], currency)} unexplained."
    )
    over = {row["provider"] for row in providers if row["status"] == "over_tolerance"}
    gaps = [row for row in figures.rows["bill_differences"] if row["is_gap"] and row["provider"] in over]
    details = [
        difference_sentence(row, currency) for row in gaps[:NAMED] if abs(row["amount"]) * 20 > abs(gaps[0]["amount"])
    ]
    details.append(f"Logged calls account for {share(tie['logged_cost'], tie['charged_cost'])} of the bill.")
    if conflicts := figures.rows.get("conflicting_exports"):
        details.append(f"The bill may be understated: {conflicts[0]['file']} disagrees with another and is left out.")
    details += ["A dispute sheet is ready (turnledger export dispute)."] if figures.rows["disputes"] else []
    details += [
        f"{row['provider']}: {TIE_STATUSES[row['status']]}."
        for row in providers
        if row["status"] not in ("tied", "over_tolerance", "no_bill")
    ][:NAMED]
    return answer, details + advice, bool(over or conflicts)


def waterfall(tie: Row) -> Spec:
    """The axis spans only the path from ledger to bill, or the causes would be too small to see."""
    names, amounts = zip(*steps(tie), strict=True)
    levels = [float(level) for level in accumulate(amounts, initial=tie["ledger_cost"])]
    bars = [
        {"step": name, "from": start, "to": end, "colour": COLOURS[4 if end > start else 1]}
        for name, start, end in zip(names, levels, levels[1:], strict=False)
    ]
    ends = [{"step": "Ledger", "to": levels[0]}, {"step": "Bill", "to": levels[-1]}]
    order = ["Ledger", *names, "Bill"]
    links = [{"step": a, "next": b, "to": level} for a, b, level in zip(order, order[1:], levels, strict=False)]
    margin = (max(levels) - min(levels)) / 20 or 1
    scale = {"domain": [min(levels) - margin, max(levels) + margin], "zero": False}
    place = {
        "y": {"field": "step", "type": "ordinal", "scale": {"domain": order}},
        "x": {"field": "to", "type": "quantitative", "scale": scale, "axis": MONEY_AXIS | {"tickCount": 3}},
    }
    coloured = {"x2": {"field": "from"}, "color": {"field": "colour", "type": "nominal", "scale": None}}
    layers: list[tuple[list[Row], Spec, Spec]] = [
        (links, {"type": "rule", "color": COLOURS[0]}, {"y2": {"field": "next"}}),
        (bars, {"type": "bar", "height": 16}, coloured),
        (ends, {"type": "circle", "color": INK, "size": 90, "opacity": 1}, {}),
    ]
    return {
        "width": NARROW,
        "height": 34 * len(order),
        "layer": [{"data": {"values": rows}, "mark": mark, "encoding": place | more} for rows, mark, more in layers],
    }
