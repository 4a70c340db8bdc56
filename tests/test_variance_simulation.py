"""How often the incident rule cries wolf, and how soon it sees a real bias. `pytest -s` prints the figures."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CONVERSATIONS_A_DAY = 20
SIZE_SIGMA = 1.3  # Of the logarithm of a conversation's total input.
NOISES = (4, 5, 6, 8)  # The standard deviation of the error between conversations, in percent.
CALL_ERROR = 0.02
STEADY_YEARS, DRIFTING_GROUPS = 6, 100  # For each noise.
CALM_DAYS, BIASED_DAYS = 1, 12
ONSET = date(2025, 1, 1 + CALM_DAYS)


def traffic(random, name, noise, groups, daily_bias):
    """Only a conversation's sums reach the statistic, so two calls carry all of its tokens."""
    group, day, number, turn = np.indices((groups, len(daily_bias), CONVERSATIONS_A_DAY, 2))
    conversations = (*turn.shape[:3], 1)
    estimate = np.ceil(random.lognormal(np.log(20_000), SIZE_SIGMA, conversations) * (turn + 1))
    error = random.normal(0, noise / 100, conversations) + random.normal(0, CALL_ERROR, turn.shape)
    columns = {
        "event_time": np.datetime64("2025-01-01T12:00:00") + day * 86_400 + number * 60 + turn,
        "workload": np.char.add(f"{name}{noise}-", group.astype(str)),
        "conversation_ref": (day * CONVERSATIONS_A_DAY + number).astype(str),
        "turn_number": turn + 1,
        "model": np.full(turn.shape, "m1"),
        "input_tokens_estimated": estimate.astype(int),
        "input_tokens_actual": np.rint(estimate * (1 + np.array(daily_bias)[day] + error)).astype(int),
    }
    return pa.table({column: values.ravel() for column, values in columns.items()})


@pytest.fixture(scope="module")
def ledger(module_books):
    random = np.random.default_rng(1)
    drift = [0.0] * CALM_DAYS + [0.1] * BIASED_DAYS
    tables = [traffic(random, "steady", noise, STEADY_YEARS, [0.03] * 365) for noise in NOISES]
    tables += [traffic(random, "drifting", noise, DRIFTING_GROUPS, drift) for noise in NOISES]
    path = module_books.path / "events.parquet"
    pq.write_table(pa.concat_tables(tables), path)
    module_books.project.load(path)
    return module_books


@pytest.mark.parametrize("noise", NOISES)
def test_a_bias_of_3_percent_raises_under_one_alarm_a_year(ledger, noise):
    steady = f"where workload like 'steady{noise}-%'"
    [(days, days_over)] = ledger.rows(f"select count(*), count_if(abs(bias) > 0.05) from variance_buckets {steady}")
    alarms = ledger.value(f"select count(*) from variance_alerts {steady}")
    print(f"\n{noise}%: {alarms} false alarms in {STEADY_YEARS} years; {days_over / STEADY_YEARS:.0f} days a year over")
    assert days == STEADY_YEARS * 365
    assert days_over > 20 * STEADY_YEARS  # The traffic is noisy enough to fool a plain threshold.
    assert alarms < STEADY_YEARS


# At 6% about half are caught within 4 days, so the median there is 4 or 5 by the seed.
@pytest.mark.parametrize(("noise", "most_days"), [(4, 4), (5, 4), (6, 5), (8, BIASED_DAYS)])
def test_a_bias_of_10_percent_is_caught_within_days(ledger, noise, most_days):
    caught = ledger.rows(
        f"select min(opened_on) from variance_alerts where workload like 'drifting{noise}-%' and kind = 'bias' "
        "group by workload"
    )
    delays = np.array([(day - ONSET).days + 1 for (day,) in caught] + [np.inf] * (DRIFTING_GROUPS - len(caught)))
    median = np.quantile(delays, 0.5, method="higher")
    print(f"\n{noise}%: a median of {median:.0f} days; {np.mean(delays <= 4):.0%} caught within 4")
    assert 0 < delays.min() <= median <= most_days
