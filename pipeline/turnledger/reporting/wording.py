"""Words and number formats that the findings, the charts and the templates share."""

from datetime import date
from decimal import Decimal

from turnledger.formatting import exact, money
from turnledger.reporting.figures import Row, Shown

PARTS = {
    "fixed": "Fixed prompt",
    "history": "Re-sent history",
    "new": "New input",
    "attachments": "Attachments",
    "tool_results": "Tool results",
    "unattributed": "Unattributed",
    "output": "Output",
    "compaction": "Compaction calls",
}
MISS_CAUSES = {
    "idle": "idling past the cache's lifetime",
    "model_change": "a change of model",
    "compaction": "compaction",
    "prefix_changed": "a changed prefix",
}
CAUSES = {
    "rate": "Rate",
    "unlogged_usage": "Unlogged usage",
    "unbilled_usage": "Unbilled usage",
    "timing": "Timing",
    "rounding": "Rounding",
    "non_token": "Not tokens",
    "unexplained": "Unexplained",
}
REASONS = {
    "billed_at_list": "billed at the list price, without the discount",
    "batch_as_standard": "batch calls billed at the standard price",
    "regional_uplift": "10% more, as for regional processing",
    "hidden_compaction": "about the size of the compaction calls that are modelled but not logged",
    "outside_logs": "outside the period of the logs",
    "partly_outside_logs": "the logs cover only part of the invoice's period",
    "neighbouring_day": "billed on a neighbouring day",
    "not_billed_yet": "after the last day of the bills loaded",
    "no_quantities": "the bill has no token counts",
    "unverified_usage": "a higher price only if the usage report covers every key and project charged",
    "unpriced": "the ledger has no rate for some of this usage",
    "mixed_rates": "token counts differ, and more than one rate applies",
    "not_in_cost_report": "in the usage report, but not in the cost report",
    "invoice_differs": "the invoice differs from the daily costs",
    "tool": "searches and other tools",
    "tax": "tax",
    "credit": "credits",
    "adjustment": "purchases and adjustments",
    "other": "storage and other services",
}
TIE_STATUSES = {
    "tied": "ties within tolerance",
    "over_tolerance": "the gap is over the tolerance",
    "no_bill": "no bill is loaded",
    "part_billed": "some days have no bill",
    "usage_only": "some days have usage but no costs",
    "outside_logs": "some billed days are outside the period of the logs",
    "unpriced": "some usage is unpriced",
    "faulty_export": "an export is not whole, or two disagree",
}
EXPORT_PROBLEMS = {
    "incomplete": "is incomplete: its last page says that more follow. Load the remaining pages",
    "other_currency": "has amounts in another currency than the project's, which are left out",
    "rejected_rows": "has rejected rows, so the bill is understated. Correct them",
}
FEES = ("web_search", "file_search", "request")
# Spelt out, since strftime's names follow the host program's locale.
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip

SUFFIXES = ((10**12, "T"), (10**9, "B"), (10**6, "M"), (10**3, "k"))

NOTHING = Shown("–")

Number = int | Decimal


def count(number: int | None) -> Shown:
    return Shown("unknown" if number is None else f"{number:,}", number)


def short(number: float) -> str:
    """To three significant digits, such as 1.25M."""
    number = float(f"{number:.3g}")
    size, suffix = next(((size, suffix) for size, suffix in SUFFIXES if abs(number) >= size), (1, ""))
    return exact(Decimal(f"{number / size:.3g}")).replace("-", "−") + suffix


def tokens(number: float | None) -> Shown:
    """In full below a million."""
    if number is None:
        return count(None)
    return Shown(f"{number:,.0f}" if abs(number) < 1_000_000 else short(number), number)


def share(part: Number | None, whole: Number | None) -> Shown:
    """Never rounds a real part to none or to all."""
    if part is None or not whole:
        return NOTHING
    text = f"{Decimal(part) / whole:.1%}"
    if text == "0.0%" and part:
        text = "<0.1%"
    return Shown(">99.9%" if text == "100.0%" and part < whole else text, float(part / whole), "fraction")


def percent(ratio: float | None) -> Shown:
    return Shown("–" if ratio is None else f"{ratio:.1%}", ratio, "fraction")


def signed(ratio: float) -> Shown:
    return Shown(f"{ratio:+.1%}".replace("-", "−") if round(ratio, 3) else "0.0%", ratio, "fraction")


def seconds(milliseconds: int) -> Shown:
    return Shown(f"{milliseconds / 1000:,.1f} s", milliseconds / 1000, "seconds")


def with_sign(amount: Shown) -> Shown:
    """For a change in money."""
    return Shown(f"+{amount}", amount.digits, amount.unit) if Decimal(amount.digits or 0) > 0 else amount


def day_name(day: date) -> Shown:
    return Shown(f"{day.day} {MONTHS[day.month - 1]}", day)


def short_day(day: date) -> Shown:
    return Shown(f"{day.day} {MONTHS[day.month - 1][:3]}", day)


def day_span(row: Row) -> str:
    """For a row whose first and last day are in one month."""
    first, last = row["first_day"], row["last_day"]
    return day_name(last) if first == last else f"{first.day}\N{EN DASH}{day_name(last)}"


def change(number: int) -> Shown:
    return Shown(f"{number:+,}".replace("-", "−") if number else "0", number)


def date_name(day: date) -> str:
    return f"{day_name(day)} {day.year}"


def month_name(day: date) -> str:
    return f"{MONTHS[day.month - 1]} {day.year}"


def listed(items: list[str], total: int = 0) -> str:
    """ "a, b and c", or with a larger total, "a, b and 7 more"."""
    items = [*items, f"{total - len(items):,} more"] if total > len(items) else items
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} and {items[-1]}"


def clipped(name: str, longest: int = 32) -> str:
    """For the first page, which must fit one sheet whatever things are called."""
    return name if len(name) <= longest else f"{name[: longest - 1]}…"


def rate(per_million: Decimal, token_class: str, currency: str) -> Shown:
    """Unrounded, in the unit that rates.csv uses: per million tokens, or per thousand for a fee."""
    amount = per_million.scaleb(-3) if token_class in FEES else per_million
    return Shown(money(amount, currency, max(2, len(exact(amount).partition(".")[2]))), amount, currency)


def class_name(token_class: str) -> str:
    return token_class.replace("_", " ") + (" (per thousand)" if token_class in FEES else "")


def priced_item(change: Row) -> str:
    """The model of a rate change, with whatever narrows it."""
    narrowing = [
        change["service_tier"] != "standard" and f"{change['service_tier']} tier",
        change.get("region"),
        change["above_tokens"] and f"above {change['above_tokens']:,} tokens",
    ]
    return f"{change['model']} ({', '.join(filter(None, narrowing))})" if any(narrowing) else str(change["model"])


def group_name(group: Row) -> str:
    """The workload, model and estimator of a variance group or an incident."""
    if group.get("kind") == "bill":
        return f"Bill from {group['provider']}"
    if group.get("kind") == "overrun" and group.get("team"):
        return f"Team {group['team']}"
    if group.get("kind") == "overrun" and group["workload"] is None:
        return "All workloads"
    estimator = f" (estimator {group['estimator']})" if group["estimator"] not in (None, "default") else ""
    return str(group["workload"]) + (f" on {group['model']}" if group["model"] else "") + estimator


def is_history_known(turns: Row) -> bool:
    """Where no history was found and most input could not be placed in a conversation, it is unknown, not nil."""
    if turns.get("history_tokens"):
        return True
    return bool(turns.get("placed_tokens")) and 2 * turns["unattributed_tokens"] < turns["turn_input_tokens"]


def history_basis(history: Row) -> str:
    return "measured" if history and history["measured_tokens"] == history["turn_input_tokens"] else "inferred"
