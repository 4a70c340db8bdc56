"""How many turns each modelled compaction needs to pay for itself, by the rule of the `compactions` view."""

import numpy as np

from turnledger.replay.arrays import Numbers, Rows, previous, sums_before
from turnledger.replay.caching import Split
from turnledger.replay.tariffs import INPUT, OUTPUT, READ, REASONING, Tariffs
from turnledger.replay.traffic import Billing, Traffic


class Costs:
    """Single calls' costs as floats. They only decide a count of turns; no amount that is shown comes from here."""

    def __init__(self, tariffs: Tariffs, tariff: Rows, billing: Billing) -> None:
        self._tariffs, self._tariff, self._billing = tariffs, tariff, billing

    def of(self, rows: Rows, calls: Split, summary: Numbers | None = None) -> Numbers:
        band, rates = self._tariffs.band(self._tariff[rows], calls.size), self._tariffs.float_rates
        parts: list[tuple[int | Rows, Numbers]] = [
            (READ, calls.read),
            (calls.write_class, calls.cached - calls.read),
            (INPUT, calls.size - calls.cached),
            (OUTPUT, self._billing.text_output[rows] if summary is None else summary),
        ]
        if summary is None:
            parts.append((REASONING, self._billing.reasoning[rows]))
        return sum((np.where(tokens > 0, tokens * rates[band, kind], 0) for kind, tokens in parts), np.zeros(len(rows)))


def _picked(turns: Split, rows: Rows) -> Split:
    return Split(turns.size[rows], turns.read[rows], turns.cached[rows], turns.write_class[rows])


def _carrying_cost(costs: Costs, turns: Split, rows: Rows, like: Rows, tokens: Numbers) -> Numbers:
    """What those turns would have cost more with that much more history, carried as the turns `like` carried theirs."""
    calls = _picked(turns, rows)
    is_warm = (turns.read[like] > 0) & (2 * turns.read[like] >= previous(turns.size)[like])
    is_cached = is_warm | (2 * turns.cached[like] >= turns.size[like] + turns.read[like])
    longer = Split(
        calls.size + tokens, calls.read + tokens * is_warm, calls.cached + tokens * is_cached, calls.write_class
    )
    return costs.of(rows, longer) - costs.of(rows, calls)


def break_even_turns(
    traffic: Traffic, costs: Costs, rows: Rows, turns: Split, unsent: Split, direct_cost: Numbers
) -> Numbers:
    """Infinite for never, and NaN where a rate is missing."""
    reduction = unsent.size - turns.size[rows]
    counts = np.minimum(np.append(rows[1:], len(traffic)), traffic.stream_end[rows]) - rows - 1
    owners = np.repeat(np.arange(len(rows)), counts)
    later = np.arange(len(owners)) + (rows + 1 - sums_before(counts.astype(float))[:-1].astype(np.int64))[owners]
    summed = np.bincount(owners, _carrying_cost(costs, turns, later, later, reduction[owners]), len(rows))
    # The first turn after rebuilds the cache, so with no later one the turn before shows how history was carried.
    saving = np.where(counts > 0, summed / counts.clip(1), _carrying_cost(costs, turns, rows, rows - 1, reduction))
    cost = direct_cost + costs.of(rows, _picked(turns, rows)) - costs.of(rows, unsent) + saving
    needed = np.ceil(np.round(cost / np.where(saving > 0, saving, 1), 9)).clip(0)
    return np.where((saving <= 0) & (cost > 0), np.inf, needed)
