"""The review's decisions from replay: each workload's best robust levers, on a sample of bounded size."""

import shlex
from collections.abc import Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from turnledger.formatting import counted
from turnledger.ledger import Connection, fetch_dicts, set_variable
from turnledger.replay import advice
from turnledger.replay.levers import Levers
from turnledger.replay.prices import LedgerPrices
from turnledger.replay.recorded import Recorded, Selection
from turnledger.replay.study import BASELINE, Question, Results, Study
from turnledger.resources import read_sql
from turnledger.settings import Settings

Row = dict[str, Any]

SAMPLE_CALLS = 10_000
# Drawing a sample reads every call of its days, so a larger month is sampled from fewer days.
MOST_READ_CALLS = 400_000
# Fewer sampled conversations say too little about the rest.
LEAST_SAMPLED_CONVERSATIONS = 20
# A smaller saving may be an accident of the sample, and is no matter for a budget meeting.
LEAST_SAVING = Decimal("0.03")
CACHE_LEVERS = {
    "Cache the whole prompt": (Levers(cache="on"), "--cache on"),
    "Cache the whole prompt for an hour": (Levers(cache_lifetime=3600), "--cache-lifetime 1h"),
    "Use the five-minute cache": (Levers(cache_lifetime=300), "--cache-lifetime 5m"),
}


def best_levers(
    connection: Connection, settings: Settings, first_day: date, last_day: date, workloads: Sequence[str]
) -> list[Row]:
    """For each workload, at most one decision on history and one on the cache. The two overlap.

    Only calls within those days are read, so later data does not move the result.
    """
    if not workloads:
        return []
    asked = {"since": first_day, "until": last_day, "workloads": list(workloads), "most_read": MOST_READ_CALLS}
    for name, value in asked.items():
        set_variable(connection, f"replay_{name}", value)
    candidates = fetch_dicts(connection, read_sql("replay/candidates"))
    if not candidates:
        return []
    prices, decisions = LedgerPrices(connection, settings), []
    for spend in candidates:
        share = min(1, SAMPLE_CALLS / spend["calls_in_run"])
        is_sample = share < 1 or spend["calls_in_run"] < spend["calls"]
        selection = Selection(spend["workload"], spend["first_day"], spend["last_day"], share, reads_around=False)
        recorded = Recorded(connection, selection, shares_cache=True)
        sample = recorded.total
        is_thin = is_sample and sample["conversations"] < LEAST_SAMPLED_CONVERSATIONS
        if sample["cost"] and not sample["prepaid_cost"] and not is_thin and sample["calls"] <= 10 * SAMPLE_CALLS:
            dates = f"--workload {shlex.quote(spend['workload'])} --since {first_day} --until {last_day}"
            decisions += [
                decision
                | {"workload": spend["workload"], "command": f"turnledger replay {dates} {decision['command']}"}
                for decision in _decisions(Study(recorded, prices, settings), spend["cost"] if is_sample else None)
            ]
    return sorted(decisions, key=lambda decision: (-decision["saving"], decision["workload"]))


def _decisions(study: Study, scaled_to: Decimal | None) -> list[Row]:
    """`scaled_to` is the cost of all the calls, where only a sample was replayed."""
    thresholds, sample = study.thresholds(Levers()), study.recorded.total
    # A log with no cache fields may have used a cache all along, and would then save far less or nothing.
    if 2 * sample["calls_without_cache_fields"] > sample["calls"]:
        return []
    caches = {action: Question(levers) for action, (levers, _) in CACHE_LEVERS.items()}
    results = study.run([*caches.values(), *advice.sweep_questions(Levers(), thresholds)])
    found = []
    if (chosen := advice.robust_range(results, Levers(), thresholds)) and len(chosen.thresholds) > 1:
        found.append(("history", f"Compact at {chosen}", chosen.least_saving, "--sweep"))
    savings = {action: min(each) for action, one in caches.items() if (each := advice.robust_savings(results, one))}
    if savings:
        best = max(savings, key=savings.__getitem__)
        found.append(("cache", best, savings[best], CACHE_LEVERS[best][1]))
    return [
        {
            "topic": topic,
            "action": action,
            "evidence": _evidence(results, topic, saving, is_sample=scaled_to is not None),
            "saving": saving if scaled_to is None else round(saving * scaled_to / sample["cost"], 12),
            "basis": "modelled",
            "command": options,
        }
        for topic, action, saving, options in found
        if saving >= LEAST_SAVING * sample["cost"]
    ]


def _evidence(results: Results, topic: str, saving: Decimal, *, is_sample: bool) -> str:
    conversations = counted(results.actuals["conversations"], "conversation")
    share = saving / (results.costs[BASELINE] or 1)
    replayed = f"Replaying {'a fixed sample of ' * is_sample}{conversations} saves"
    if topic == "cache":
        return f"{replayed} {share:.0%}, on their real idle gaps."
    return f"{replayed} {share:.0%} or more under low to high re-reading; answer quality is not modelled."
