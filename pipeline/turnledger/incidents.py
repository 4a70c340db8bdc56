"""An incident in words, for the terminal, the pages and the emails alike."""

import math
from collections.abc import Mapping
from typing import Any

from turnledger.formatting import money
from turnledger.policy_words import FINDINGS

FIRST_CHECKS = {
    "offset": "The error is a near-constant number of tokens: look for tools or attachments that are not counted.",
    "proportional": "The error grows with the prompt: check that the estimator uses this model's tokenizer.",
    "history_twice": "The error is about the size of the history: look for conversation state carried twice.",
    "unclear": "The prompts are of one size, or pruned, so the error's shape is unknown: check tokenizer and tools.",
    "coverage": "Check that estimates and actuals are both still logged, with the same request id or turn.",
    "silence": "Check that the workload is still running and that its logs still arrive.",
    "rate": "Most of it is price: check rates.csv against the contract, then run turnledger export dispute.",
    "unlogged_usage": "Most of it is usage that no log has: look for a service or key that does not log its calls.",
    "unbilled_usage": "Most of it is usage that the bill lacks: export the bill again, with all of its accounts.",
    "unexplained": "Most of it is unexplained: load the provider's usage report too, and price any unpriced usage.",
    "overrun": "See why spend moved in the month's review. If the spend is intended, raise the budget in budgets.csv.",
    "spike": "More calls suggest a loop, retries or a batch job; dearer calls, a lost cache or another model.",
}


def describe(alert: Mapping[str, Any]) -> str:
    """For a row of variance_alerts."""
    if alert["kind"] == "bias":
        text = f"actual input {abs(alert['bias']):.1%} {'above' if alert['bias'] > 0 else 'below'} its estimates"
        return f"{text}, against an approved {alert['baseline']:+.1%}" if alert.get("baseline") else text
    if alert["kind"] == "coverage":
        # Rounded down, so that 89.6% does not read as the 90% it fell short of.
        return f"only {math.floor(round(100 * alert['coverage'], 6))}% of calls had both an estimate and an actual"
    if alert["kind"] == "policy":
        return FINDINGS[alert["shape"]].what
    if alert["kind"] == "bill":
        return f"a gap of {money(alert['amount'], alert['currency'])} to the ledger in {alert['onset_day']:%Y-%m}"
    if alert["kind"] == "spike":
        return f"spent {money(alert['amount'], alert['currency'])} more than usual on {alert['onset_day']:%Y-%m-%d}"
    if alert["kind"] == "overrun" and alert["shape"] == "projected":
        excess = money(alert["amount"], alert["currency"])
        return f"forecast on {alert['opened_on']:%Y-%m-%d} to end the month {excess} over budget"
    if alert["kind"] == "overrun":
        return f"passed the budget for {alert['onset_day']:%Y-%m}"
    return f"no events from {alert['onset_day']:%Y-%m-%d}"


def basis(alert: Mapping[str, Any]) -> str:
    return {"projected": "modelled", "state_carried_twice": "inferred"}.get(alert["shape"], "measured")


def first_check(alert: Mapping[str, Any]) -> str:
    if alert["kind"] == "policy":
        return FINDINGS[alert["shape"]].first_check
    return FIRST_CHECKS[alert["shape"] if alert["kind"] in ("bias", "bill") else alert["kind"]]
