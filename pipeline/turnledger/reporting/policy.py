"""The sentences and the chart of the review's policy section."""

import math
from collections import Counter
from decimal import Decimal
from itertools import groupby, pairwise
from operator import itemgetter

from turnledger.formatting import counted
from turnledger.policy_words import CONTRACT_FACTS, FINDINGS
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.palette import ALERT
from turnledger.reporting.plot import Axis, Plot
from turnledger.reporting.wording import listed, share

MODES = {"enforce": "enforced", "observe": "observed", "unknown": "mode not logged"}


def lede(figures: Figures) -> str:
    worst, zones = figures.first("policy_breaches"), figures.first("policy_zones")
    if worst:
        return (
            f"The audit has {counted(worst['all_turns'], 'finding')}. The gravest, in {worst['workload']}: "
            f"{FINDINGS[worst['finding']].what}."
        )
    if zones["enforced_turns"]:
        return f"The audit found nothing in {counted(zones['enforced_turns'], 'turn')} under an enforced policy."
    return "No turn is known to be under an enforced policy, so none was held to its thresholds."


def group_name(group: Row) -> str:
    mode = MODES.get(group["policy_mode"])
    return (group["policy_version"] or "no version") + (f" ({mode})" if mode else "")


def comparisons(figures: Figures) -> list[tuple[str, str]]:
    """For each workload, its last group against the one before, and the basis of that."""
    sentences = []
    for workload, rows in groupby(figures.rows["policy_groups"], itemgetter("workload")):
        groups = [row for row in rows if row["cost_per_conversation"]]
        for before, after in list(pairwise(groups))[-1:]:
            change = _whole_cost(after) - _whole_cost(before)
            size = f"{share(abs(change), _whole_cost(before))} {'more' if change > 0 else 'less'}"
            is_modelled = before["modelled_cost"] or after["modelled_cost"]
            sentence = (
                f"In {workload}, a conversation cost {size if change else 'the same'} under {group_name(after)} "
                f"{'than' if change else 'as'} under {group_name(before)}"
                f"{', counting summaries that logged no usage' if is_modelled else ''}"
                f"{_certainty(before, after, float(change))}."
            )
            sentences.append((sentence, "modelled" if is_modelled else "measured"))
    return sentences


def _whole_cost(group: Row) -> Decimal:
    return Decimal(group["cost_per_conversation"] + group["modelled_cost"] / group["conversations"])


def _certainty(before: Row, after: Row, change: float) -> str:
    margins = before["margin_per_conversation"], after["margin_per_conversation"]
    if None in margins:
        return ": too few conversations to tell"
    return ": more than chance would explain" if abs(change) > math.hypot(*margins) else ": within chance"


def missing_facts(figures: Figures) -> dict[str, list[str]]:
    """Models, by the facts that they lack."""
    models: dict[str, list[str]] = {}
    for row in figures.rows["policy_contracts"]:
        models.setdefault(listed([fact for fact in CONTRACT_FACTS if row[fact] is None]), []).append(row["model"])
    return models


def error_columns(classes: list[str]) -> list[tuple[str, str]]:
    return [("Day", ""), *((name, "measured") for name in classes)]


def error_totals(figures: Figures) -> str:
    return listed([f"{calls:,} {name}" for name, calls in _errors_by(figures, "error_class").most_common()])


def error_days(figures: Figures) -> dict[object, Counter[str]]:
    by_day = groupby(figures.rows["policy_errors"], itemgetter("day"))
    return {day: Counter({row["error_class"]: row["calls"] for row in rows}) for day, rows in by_day}


def error_chart(figures: Figures) -> Plot:
    month, by_day = figures.first("totals"), _errors_by(figures, "day")
    plot = Plot(
        Axis.days(month["month_end"].replace(day=1), month["month_end"]), Axis.numbers(max(by_day.values())), 110
    )
    for day, calls in by_day.items():
        plot.column(day, 0, calls, ALERT)
    return plot


def _errors_by(figures: Figures, column: str) -> Counter[str]:
    totals: Counter[str] = Counter()
    for row in figures.rows["policy_errors"]:
        totals[row[column]] += row["calls"]
    return totals
