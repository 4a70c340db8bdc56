"""The sentence that opens each section: its finding, or what to log to get one."""

from dataclasses import dataclass, field
from itertools import groupby

from turnledger.formatting import counted
from turnledger.incidents import describe
from turnledger.reporting import wording
from turnledger.reporting.figures import Figures, Row
from turnledger.reporting.tie_out import bill_answer
from turnledger.reporting.wording import day_name, listed, share

NAMED = 3


@dataclass
class Finding:
    answer: str
    basis: str | None = None
    """None where there is no figure to mark."""
    details: list[str] = field(default_factory=list)
    needs_attention: bool = False


def review_findings(figures: Figures) -> dict[str, Finding | None]:
    """By the id of the section that each opens."""
    asks = {
        "spend": _spend,
        "units": _unit_costs,
        "tie_out": _bill,
        "money": _history,
        "cache": _cache_misses,
        "compactions": _compactions,
        "estimates": _drift,
        "conversations": _conversations,
        "rates": _rate_changes,
        "restatements": _restated,
    }
    return {section: ask(figures) for section, ask in asks.items()}


def _spend(figures: Figures) -> Finding:
    totals, top = figures.first("totals"), figures.first("workloads")
    cost, calls = totals["cost"], counted(totals["calls"], "call")
    finding = Finding(f"{top['workload']} spent {figures.money(cost)} on {calls}.", "measured")
    if cost is None:
        finding = Finding(f"The cost of the month's {calls} is unknown.")
    elif totals["workloads"] > 1:
        finding.answer = f"{totals['workloads']:,} workloads spent {figures.money(cost)}"
        finding.answer += f", and {top['workload']} took {share(top['cost'], cost)} of it." if cost else "."
    for amount, caveat in (
        (totals["list_priced_cost"], "is at list prices, not at contracted rates."),
        (totals["cost_assumed_uncached"], "assumes no cache, as no cache fields were logged; the bill may be lower."),
    ):
        if amount:
            finding.details.append(f"{'All' if amount == cost else figures.money(amount)} of the total {caveat}")
    if totals["pruned_calls"]:
        pruned = counted(totals["pruned_calls"], "call")
        finding.details.append(f"Totals include {pruned} since pruned, which charts of turns and conversations do not.")
    if left_out := _left_out(figures):
        finding.details.append(f"Left out of spend: {'; '.join(left_out)}.")
    finding.needs_attention = cost is None or bool(figures.rows["unpriced"])
    return finding


def _unit_costs(figures: Figures) -> Finding | None:
    total = figures.first("unit_costs")
    costs = [
        f"a {unit} {'cost ' * (not place)}{figures.unit_cost(total[f'per_{unit}'])}"
        for place, unit in enumerate(u for u in ("conversation", "task", "turn") if total.get(f"per_{u}") is not None)
    ]
    if not costs:
        return None
    finding = Finding(f"On average {listed(costs)}.", "measured", _without_pruned(figures))
    if total["previous_per_turn"] and total["per_turn"] is not None:
        finding.details.append(f"Last month a turn cost {figures.unit_cost(total['previous_per_turn'])}.")
    if total["per_task"] is None:
        finding.details.append("Log task_ref to see the cost of a task.")
    return finding


def _conversations(figures: Figures) -> Finding | None:
    rows, spend = figures.rows["conversations"], figures.first("totals")["cost"]
    if not rows:
        return None
    cost, everyone = sum(row["cost"] for row in rows), rows[0]["all_conversations"]
    which = f"The costliest {len(rows)} of {everyone:,} conversations"
    which = which if everyone > len(rows) else f"The month's {counted(everyone, 'conversation')}"
    answer = f"{which} cost {figures.money(cost)}" + (f", {share(cost, spend)} of spend." if spend else ".")
    return Finding(answer, "measured", _without_pruned(figures))


def _without_pruned(figures: Figures) -> list[str]:
    totals = figures.first("totals")
    pruned = f"This leaves out {counted(totals['pruned_calls'], 'pruned call')} of the month's {totals['calls']:,}."
    return [pruned] if totals["pruned_calls"] else []


def _left_out(figures: Figures) -> list[str]:
    totals, gaps = figures.first("totals"), figures.rows["unpriced"]
    left_out = []
    if gaps:
        usage = [counted(totals["unpriced_tokens"], "unpriced token")] if totals["unpriced_tokens"] else []
        usage += ["unpriced searches"] if any(set(wording.FEES) & set(gap["token_classes"]) for gap in gaps) else []
        models = list(dict.fromkeys(gap["model"] for gap in gaps))
        others = ["others"] if len(models) > NAMED or gaps[0]["all_gaps"] > len(gaps) else []
        left_out.append(f"{listed(usage)} of {listed(models[:NAMED] + others)}")
    for number, noun, rest in (
        (totals["estimates_without_actual"], "estimate", " with no actual"),
        (totals["calls_missing_a_count"], "input or output count", " missing from the logs"),
        (figures.first("rejects").get("all_records"), "rejected record", " of unknown date"),
        (figures.first("unread_files").get("all_files"), "file", " that could not be read as a log"),
    ):
        left_out += [counted(number, noun) + rest] if number else []
    return left_out


def _restated(figures: Figures) -> Finding | None:
    if not (restated := figures.first("restatements")):
        return None
    months = listed([wording.month_name(month) for month in restated["all_months"]])
    answer = f"{figures.money(restated['all_amount'])} is restated for {months}."
    details = ["The signed figures stand. The change is booked in this month, on top of its spend."]
    return Finding(answer, "measured", details, needs_attention=True)


def _bill(figures: Figures) -> Finding:
    answer, details, needs_attention = bill_answer(figures)
    basis = "inferred" if figures.rows["tie_out"] else None
    return Finding(answer, basis, details, needs_attention)


def _history(figures: Figures) -> Finding:
    history, spend = figures.first("history"), figures.first("totals")["cost"]
    if not wording.is_history_known(history):
        if not history.get("turn_input_tokens"):
            advice = "Log input_tokens_actual, with conversation_ref and turn_number."
        elif history["conversation_turns"]:
            advice = "Earlier turns were not seen: load them, or log fixed_tokens_estimated and new_tokens_estimated."
        else:
            advice = "Log conversation_ref and turn_number."
        return Finding("How much was re-sent history cannot be told from these logs.", details=[advice])
    tokens, whole = history["history_tokens"], history["turn_input_tokens"]
    answer = f"Re-sent history was {share(tokens, whole)} of input tokens"
    details = [f"That is {tokens:,} of the {whole:,} input tokens of turn calls."]
    if spend and history["history_cost"] is not None:
        answer += (
            f" and cost {figures.money(history['history_cost'])}, "
            f"{share(history['history_cost'], spend)} of total spend"
        )
    elif spend is None:
        details.append("Its cost is unknown.")
    if history["unattributed_tokens"]:
        details.append(
            f"A further {share(history['unattributed_tokens'], whole)} of those tokens is unattributed, "
            "because the turns before were not seen, and may be history too."
        )
    if history["history_tokens_with_fixed"]:
        details.append("Where the fixed prompt's size is unknown it counts as history: log fixed_tokens_estimated.")
    if 0 < history["measured_tokens"] < whole:
        details.append(f"The split is measured for {share(history['measured_tokens'], whole)} of the input.")
    details.append("This is an internal allocation, not a billing field.")
    return Finding(f"{answer}.", wording.history_basis(history), details)


def _drift(figures: Figures) -> Finding:
    groups, totals = figures.first("estimators"), figures.first("totals")
    drifts = [incident for incident in figures.rows["incidents"] if incident["kind"] == "bias"]
    finding = Finding("", "measured")
    if drifts:
        is_open = any(drift["resolved_on"] is None for drift in drifts)
        workloads = list(dict.fromkeys(drift["workload"] for drift in drifts[:NAMED]))
        more = drifts[0]["bias_incidents"] - NAMED
        where = listed(workloads + ([counted(more, "more incident")] if more > 0 else []))
        finding.answer = f"Estimates {'are drifting' if is_open else 'drifted'} in {where}."
        finding.details = [_incident_sentence(drift) for drift in drifts[:NAMED]]
        finding.needs_attention = True
    elif not groups:
        finding.answer, finding.basis = "Not enough data: no estimate could be compared with its actual.", None
        finding.details.append("Log input_tokens_estimated beside the actual, and actual_basis on compaction turns.")
    elif not groups["judged_groups"]:
        finding.answer, finding.basis = "Not enough data: too few conversations had estimates to judge them.", None
    elif groups["breaching_groups"]:
        breaching = [wording.group_name(group) for group in figures.rows["estimators"] if group["breaches"]]
        finding.answer = "Estimates left the tolerance, but no incident has opened."
        finding.details.append(f"Watch {listed(breaching[:NAMED], groups['breaching_groups'])}.")
    else:
        finding.answer = f"No drift was found in the {counted(groups['judged_groups'], 'group')} with enough data."
    if groups and groups["judged_groups"] and (unjudged := groups["all_groups"] - groups["judged_groups"]):
        finding.details.append(f"Not enough data to judge {counted(unjudged, 'other group')}.")
    if groups and totals["actuals_without_estimate"]:
        finding.details.append(f"{counted(totals['actuals_without_estimate'], 'call')} had no estimate to check.")
    incidents = figures.first("incidents")
    if others := incidents and incidents["all_incidents"] - incidents["bias_incidents"]:
        finding.details.append(f"{counted(others, 'incident')} of lost pairing or silent logs touched this month.")
    return finding


def _incident_sentence(incident: Row) -> str:
    state = f"resolved on {day_name(incident['resolved_on'])}" if incident["resolved_on"] else "still open"
    return f"{wording.group_name(incident)} had {describe(incident)} from {day_name(incident['onset_day'])} ({state})."


def _compactions(figures: Figures) -> Finding:
    if not figures.rows["compactions"]:
        advice = "If there were some, log compaction_triggered, or the summarising call with call_kind compaction."
        return Finding("No compaction was logged.", details=[advice])
    total, *workloads = figures.rows["compactions"]
    net, number = total["net_saving"], counted(total["compactions"], "compaction")
    if net is None:
        why = "A rate or a size is missing: add the rate, or log post_compaction_tokens_estimated."
        return Finding(f"{number} could not be valued.", details=[why])
    losers = [row for row in workloads if row["is_losing"]][:NAMED]
    valued = counted(total["compactions"] - total["unvalued"], "compaction")
    if net >= 0 and losers:
        where = listed([row["workload"] for row in losers], total["losing_workloads"])
        answer = f"Compactions lost money in {where}, although in all {valued} saved a net {figures.money(net)}."
    elif net >= 0:
        answer = f"{valued} saved a net {figures.money(net)}."
    elif total["is_losing"]:
        answer = f"{valued} lost a net {figures.money(-net)}."
    else:
        answer = f"{valued} left us {figures.money(-net)} behind so far."
    details = [
        f"{row['workload']} lost {figures.money(-row['net_saving'])} on {counted(row['compactions'], 'compaction')}, "
        f"of which {row['paid_back']:,} paid back."
        for row in losers
    ]
    behind = [row for row in workloads if not row["is_losing"] and (row["net_saving"] or 0) < 0]
    if behind and workloads[1:]:
        details += [
            f"{row['workload']} is {figures.money(-row['net_saving'])} behind so far." for row in behind[:NAMED]
        ]
    if losers and (ahead := [row for row in workloads if (row["net_saving"] or 0) > 0]):
        details.append(f"{ahead[-1]['workload']} saved {figures.money(ahead[-1]['net_saving'])}.")
    if total["pending"]:
        details.append(f"{total['pending']:,} may still pay back, in conversations active in the last day.")
    if total["unvalued"]:
        details.append(f"Another {total['unvalued']:,} could not be valued.")
    return Finding(answer, "modelled", details, bool(losers))


def _cache_misses(figures: Figures) -> Finding:
    totals = figures.first("totals")
    if totals["cache_read_tokens"] is None:
        advice = "Log cached_tokens_actual and cache_write_tokens_actual."
        return Finding("Cache misses are unknown: no cache fields were logged.", details=[advice])
    if not figures.rows["cache_misses"]:
        if not figures.first("history").get("conversation_turns"):
            advice = "Log conversation_ref and turn_number."
            return Finding("Cache misses are unknown: the calls belong to no conversation.", details=[advice])
        unused = [] if totals["cache_read_tokens"] else ["Nothing was read from a cache either."]
        return Finding("No cache miss was found.", "inferred", unused)
    total, *rows = figures.rows["cache_misses"]
    if not total["cost"]:
        extra = "an unknown" if total["cost"] is None else "no extra"
        answer = f"{counted(total['calls'], 'call')} missed the cache, at {extra} cost."
        return Finding(answer, "inferred")
    priced = [row for row in rows if row["cost"] is not None]
    causes = [f"{wording.MISS_CAUSES[r['cause']]} ({figures.money(r['cost'])})" for r in priced if not r["workload"]]
    worst = next(row for row in priced if row["workload"])
    details = [
        f"Likely {'causes' if causes[1:] else 'cause'}: {listed(causes)}.",
        f"The dearest case was {worst['workload']}, with {figures.money(worst['cost'])} "
        f"from {wording.MISS_CAUSES[worst['cause']]}.",
    ]
    if totals["cost_assumed_uncached"]:
        details.append("Calls with no cache fields could not be checked.")
    answer = f"Cache misses cost {figures.money(total['cost'])}, {share(total['cost'], totals['cost'])} of total spend."
    return Finding(answer, "inferred", details, total["cost"] * 10 > totals["cost"])


def _rate_changes(figures: Figures) -> Finding | None:
    changes = figures.rows["rate_changes"]
    if not changes:
        return None
    details = []
    for (day, item), group in groupby(changes, lambda change: (change["day"], wording.priced_item(change))):
        moves = [
            f"{wording.class_name(change['token_class'])} "
            f"from {wording.rate(change['old_per_million'], change['token_class'], change['old_currency'])} "
            f"to {wording.rate(change['per_million'], change['token_class'], change['currency'])}"
            for change in group
        ]
        details.append(f"{item}, per million tokens, first used on {day_name(day)}: {listed(moves)}.")
    models = list(dict.fromkeys(change["model"] for change in changes))
    is_cut = len(details) > NAMED or changes[0]["all_changes"] > len(changes)
    answer = f"Rates changed for {listed(models[:NAMED] + ['others'] * (len(models) > NAMED))}."
    details = details[:NAMED] + [f"In all, {changes[0]['all_changes']:,} rates changed."] * is_cut
    return Finding(answer, "measured", details)
