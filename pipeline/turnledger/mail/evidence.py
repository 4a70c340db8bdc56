"""The rows of sql/mail as sentences, tables and charts."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from turnledger.formatting import counted, money
from turnledger.mail import budget_evidence
from turnledger.mail.charts import COLOUR, bars, day_chart, quantity
from turnledger.mail.outbox import Details
from turnledger.mail.story import Line, Section, Table
from turnledger.reporting.figures import Row
from turnledger.reporting.palette import MUTED
from turnledger.reporting.tie_out import difference_sentence
from turnledger.reporting.wording import MONTHS, count, listed, share, signed

THRESHOLDS = {"warn": "warning", "compact": "compaction", "stop": "stop", "budget": "budget"}
VERDICTS = {"over": "over", "under": "under", "no_breach": "no breach", "not_enough_data": "too few"}


def _day(day: date) -> str:
    return f"{day.day} {MONTHS[day.month - 1][:3]}"


def _bias_impact(row: Row, details: Details) -> list[Line]:
    is_over, calls = details["alert"]["bias"] > 0, counted(row["calls"], "call")
    what = "really reached a threshold while estimated under it"
    if not is_over:
        what = "were estimated at or over a threshold that they did not reach"
    by_threshold = [f"{row[name]:,} at the {word} threshold" for name, word in THRESHOLDS.items() if row[name]]
    crossing = Line(
        f"{row['misjudged_calls']:,} of {calls} {what}{f': {listed(by_threshold)}' if by_threshold else ''}.",
        "measured",
    )
    if not row["calls_with_a_threshold"]:
        crossing = Line(f"No threshold is set or logged for these {calls}, so the effect on limits is unknown.")
    if row["unforecast_cost"] is None:
        return [crossing, Line("The unforecast cost is unknown: these calls have no rate.")]
    cost, currency = row["unforecast_cost"], details["currency"]
    unpriced = f", without {counted(row['unpriced_calls'], 'unpriced call')}" if row["unpriced_calls"] else ""
    text = (
        f"{'Unforecast cost' if cost >= 0 else 'Cost forecast but not spent'}: "
        f"{money(abs(cost) / row['days'], currency)} a day, or {money(abs(cost), currency)} over "
        f"{counted(row['days'], 'day')}{unpriced}, at each call's average input rate."
    )
    return [crossing, Line(text, "modelled")]


def _coverage_impact(row: Row, _: Details) -> list[Line]:
    losses = (
        (row["estimates_without_actual"], "estimate", "had no actual, and so no cost in the ledger"),
        (row["actuals_without_estimate"], "actual", "had no estimate to check"),
    )
    return [Line(f"Since the onset, {counted(n, noun)} {loss}.", "measured") for n, noun, loss in losses if n]


def _silence_impact(row: Row, details: Details) -> list[Line]:
    cost = "an unknown amount" if row["cost"] is None else money(row["cost"] / row["days"], details["currency"])
    text = (
        f"In the {counted(row['days'], 'day')} before the silence, it made {counted(row['calls'], 'call')}, costing "
        f"{cost} a day{', without its unpriced usage' if row['unpriced_tokens'] and row['cost'] else ''}. "
        "If it ran on without logging, that spend is missing from the ledger."
    )
    return [Line(text, "measured")]


def _bias_recent(rows: list[Row]) -> Section:
    values = [
        {"day": _day(b["last_day"]), "bias": b["bias"], "low": b["bias_low"], "high": b["bias_high"]} for b in rows
    ]
    baseline, tolerance = rows[-1]["baseline"], rows[-1]["tolerance"]
    span = {"y": quantity("low"), "y2": {"field": "high"}}
    band = {"values": [{"low": baseline - tolerance, "high": baseline + tolerance}]}
    chart = day_chart(
        "Bias by bucket, with its 95% interval. The grey band is the tolerance.",
        values,
        {"data": band, "mark": {"type": "rect", "color": MUTED, "opacity": 0.14}, "encoding": span},
        {"mark": {"type": "rule", "color": COLOUR, "strokeWidth": 1.5}, "encoding": span},
        {
            "mark": {"type": "circle", "color": COLOUR, "size": 50, "opacity": 1},
            "encoding": {"y": quantity("bias", axis={"format": "+~%"})},
        },
    )
    cells = [[_day(b["last_day"]), count(b["calls"]), signed(b["bias"]), VERDICTS[b["verdict"]]] for b in rows]
    caption = Line("Bias is actual input against estimated.", "measured")
    return Section(
        "The last buckets", table=Table(caption, [["Ending", "Calls", "Bias", "Verdict"], *cells]), chart=chart
    )


def _coverage_recent(rows: list[Row]) -> Section:
    values = [{"day": _day(row["day"]), "height": row["paired_calls"] / row["calls"]} for row in rows]
    cells = [[_day(row["day"]), count(row["calls"]), share(row["paired_calls"], row["calls"])] for row in rows]
    caption = Line("A paired call has both an estimate and an actual.", "measured")
    table = Table(caption, [["Day", "Calls", "Paired"], *cells])
    return Section("The last days", table=table, chart=bars("The share of calls paired, by day.", values, "~%"))


def _silence_recent(rows: list[Row]) -> Section:
    values = [{"day": _day(row["day"]), "height": row["calls"]} for row in rows]
    cells = [[_day(row["day"]), count(row["calls"])] for row in rows]
    table = Table(Line("Calls logged, on all models.", "measured"), [["Day", "Calls"], *cells])
    return Section("Around the silence", table=table, chart=bars("Calls logged, by day.", values, ",~r"))


def _bill_impact(row: Row, details: Details) -> list[Line]:
    return [Line(difference_sentence(row, details["currency"]), "inferred")]


def _bill_recent(rows: list[Row]) -> Section:
    amounts = [(row["ledger_cost"], row["billed_cost"], row["billed_cost"] - row["ledger_cost"]) for row in rows]
    cells = [
        [_day(row["day"]), *(money(amount, row["currency"]) for amount in three)]
        for row, three in zip(rows, amounts, strict=True)
    ]
    table = Table(Line("By UTC day, as billed.", "measured"), [["Day", "Ledger", "Bill", "Difference"], *cells])
    return Section("The days that differ most", table=table)


def _policy_impact(row: Row, _: Details) -> list[Line]:
    where = f" in {counted(row['conversations'], 'conversation')}" if row["conversations"] else ""
    largest = f" The largest request had {row['largest_tokens']:,} tokens." if row["largest_tokens"] else ""
    text = f"{counted(row['turns'], 'turn')}{where} since the onset, on {listed(row['models'], row['all_models'])}."
    return [Line(text + largest, row["basis"])]


def _policy_recent(rows: list[Row]) -> Section:
    caption = Line("Turns with this finding.", rows[0]["basis"] or "measured")
    cells = [[_day(row["day"]), count(row["turns"])] for row in rows]
    return Section("The last days", table=Table(caption, [["Day", "Turns"], *cells]))


@dataclass
class Kind:
    impact: Callable[[Row, Details], list[Line]]
    recent: Callable[[list[Row]], Section]
    examples_caption: str = ""


KINDS = {
    "bias": Kind(_bias_impact, _bias_recent, "The largest errors, in input tokens, one per conversation."),
    "coverage": Kind(_coverage_impact, _coverage_recent, "The latest unpaired calls, in input tokens."),
    "silence": Kind(_silence_impact, _silence_recent),
    "bill": Kind(_bill_impact, _bill_recent),
    "overrun": Kind(budget_evidence.overrun_impact, budget_evidence.overrun_recent),
    "spike": Kind(budget_evidence.spike_impact, budget_evidence.spike_recent),
    "policy": Kind(_policy_impact, _policy_recent, "The latest turns with this finding, in input tokens."),
}


def impact(details: Details) -> list[Line]:
    return [line for row in details.get("impact", []) for line in KINDS[details["alert"]["kind"]].impact(row, details)]


def recent(details: Details) -> Section | None:
    return KINDS[details["alert"]["kind"]].recent(details["recent"]) if details.get("recent") else None


def examples(details: Details) -> Section | None:
    if not details.get("examples"):
        return None
    numbers = ("turn_number", "estimated_tokens", "actual_tokens")
    cells = [
        [row["reference"], *("–" if row[name] is None else count(row[name]) for name in numbers)]
        for row in details["examples"]
    ]
    caption = Line(KINDS[details["alert"]["kind"]].examples_caption, "measured")
    return Section("Examples", table=Table(caption, [["Reference", "Turn", "Estimate", "Actual"], *cells]))
