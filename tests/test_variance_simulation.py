"""How often the incident rule cries wolf, and how soon it sees a real bias. `pytest -s` prints the figures."""

from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

CONVERSATIONS_A_DAY = 20
SIZE_SIGMA = 1.3  # Of the logarithm of a conversation's total input.
CONVERSATION_ERROR, CALL_ERROR = 0.06, 0.02
STEADY_YEARS, DRIFTING_GROUPS = 25, 100
CALM_DAYS, BIASED_DAYS = 4, 14
ONSET = date(2025, 1, 1 + CALM_DAYS)


def traffic(random, name, groups, daily_bias):
    """Only a conversation's sums reach the statistic, so two calls carry all of its tokens."""
    group, day, number, turn = np.indices((groups, len(daily_bias), CONVERSATIONS_A_DAY, 2))
    conversations = (*turn.shape[:3], 1)
    estimate = np.ceil(random.lognormal(np.log(20_000), SIZE_SIGMA, conversations) * (turn + 1))
    error = random.normal(0, CONVERSATION_ERROR, conversations) + random.normal(0, CALL_ERROR, turn.shape)
    columns = {
        "event_time": np.datetime64("2025-01-01T12:00:00") + day * 86_400 + number * 60 + turn,
        "workload": np.char.add(name, group.astype(str)),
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
    steady = traffic(random, "steady", STEADY_YEARS, [0.03] * 365)
    drifting = traffic(random, "drifting", DRIFTING_GROUPS, [0.0] * CALM_DAYS + [0.1] * BIASED_DAYS)
    path = module_books.path / "events.parquet"
    pq.write_table(pa.concat_tables([steady, drifting]), path)
    module_books.project.load(path)
    return module_books


def test_a_bias_of_3_percent_raises_under_one_alarm_a_year(ledger):
    [(days, days_over)] = ledger.rows(
        "select count(*), count(*) filter (abs(bias) > 0.05) from variance_buckets where workload like 'steady%'"
    )
    alarms = ledger.value("select count(*) from variance_alerts where workload like 'steady%'")
    print(f"\n{alarms} false alarms in {STEADY_YEARS} years; {days_over / STEADY_YEARS:.0f} days a year pass 5%")
    assert days == STEADY_YEARS * 365
    assert days_over > 30 * STEADY_YEARS  # The traffic is noisy enough to fool a plain threshold.
    assert alarms < STEADY_YEARS


def test_a_bias_of_10_percent_is_caught_in_a_median_of_4_days(ledger):
    caught = ledger.rows(
        "select min(opened_on) from variance_alerts where workload like 'drifting%' and kind = 'bias' group by workload"
    )
    delays = [(opened_on - ONSET).days + 1 for (opened_on,) in caught]
    assert min(delays) > 0
    delays += [np.inf] * (DRIFTING_GROUPS - len(caught))
    median, slow = np.quantile(delays, [0.5, 0.9], method="higher")
    print(f"\n{len(caught)} of {DRIFTING_GROUPS} caught: half within {median} days, 90% within {slow}")
    assert median <= 4
