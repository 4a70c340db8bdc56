"""Buckets of estimator bias, and their intervals against an independent computation."""

import math
import random
from datetime import date

import numpy as np
import pytest

from cases import Cases, call, day, estimates, selector

given = Cases()


@pytest.fixture(scope="module")
def ledger(module_books):
    return given.load(module_books)


@pytest.fixture
def select(ledger, request):
    return selector(ledger, request, "variance_buckets", "model, estimator, first_day")


def t_quantile(degrees):
    """Where the integral of Student's density from 0 reaches 0.475."""
    x = np.linspace(0, 4, 400_001)
    scale = math.exp(math.lgamma((degrees + 1) / 2) - math.lgamma(degrees / 2)) / math.sqrt(degrees * math.pi)
    density = scale * (1 + x * x / degrees) ** (-(degrees + 1) / 2)
    return float(np.interp(0.475, np.cumsum((density[1:] + density[:-1]) / 2) * x[1], x[1:]))


@pytest.mark.parametrize("degrees", [4, 5, 9, 19, 60, 5000])
def test_the_t_series_is_within_a_thousandth(ledger, degrees):
    assert ledger.value(f"select student_t({degrees})::double") == pytest.approx(t_quantile(degrees), abs=0.001)


def uneven_conversations():
    draw = random.Random(1)
    for number in range(23):
        factor = draw.gauss(1.04, 0.08)
        for turn in range(1, draw.randint(2, 12)):
            estimate = draw.randint(500, 90_000)
            yield call(turn, round(estimate * factor), estimate=estimate, conversation=f"c{number}")


UNEVEN = list(uneven_conversations())


@given(*UNEVEN)
def test_the_interval_is_a_jackknife_over_conversations(select):
    def bias(without=None):
        kept = [record for record in UNEVEN if record["conversation_ref"] != without]
        return sum(r["input_tokens_actual"] for r in kept) / sum(r["input_tokens_estimated"] for r in kept) - 1

    left_out = [bias(f"c{number}") for number in range(23)]
    variance = 22 / 23 * sum((value - sum(left_out) / 23) ** 2 for value in left_out)
    margin = t_quantile(22) * math.sqrt(variance)
    [row] = select("conversations, bias, bias_low, bias_high")
    assert row == pytest.approx((23, bias(), bias() - margin, bias() + margin), abs=1e-7)


@given(call(1, 1114, estimate=1114, read=1111))
def test_bias_is_against_the_whole_prompt(select):
    assert select("bias") == [(0,)]


@given(call(1, 200, estimate=100), call(2, 900, estimate=900))
def test_bias_is_a_ratio_of_sums(select):
    assert select("bias") == [(0.1,)]


@given(
    call(1, 1100, estimate=1000),
    call(1, 5000, estimate=1000, retry_count=1),
    call(2, 5000),
    call(3, None, None, estimate=1000),
    call(4, 0, estimate=1000, error_class="timeout"),
    call(5, 900, estimate=1000, compaction_triggered=True, post_compaction_tokens_estimated=500),
    call(
        6, 520, estimate=1000, compaction_triggered=True, post_compaction_tokens_estimated=500,
        actual_basis="post_compaction",
    ),
)  # fmt: skip
def test_only_first_attempts_with_both_numbers_count(select):
    assert select("calls, estimated_tokens, actual_tokens") == [(2, 1500, 1620)]


@given(
    call(1, 110, estimate=100),
    call(2, 120, estimate=100, estimator="tiktoken"),
    call(3, 130, estimate=100, model="cached"),
)
def test_a_group_is_workload_model_and_estimator(select):
    assert select("model, estimator, bias") == [
        ("cached", "default", 0.3),
        ("m1", "default", 0.1),
        ("m1", "tiktoken", 0.2),
    ]


@given(*(call(turn, 2000, estimate=1000) for turn in range(1, 101)))
def test_many_calls_of_one_conversation_are_not_enough_data(select):
    assert select("conversations, bias_low, verdict") == [(1, None, "not_enough_data")]


@given(*(call(None, 2000, estimate=1000, conversation=None, minute=n) for n in range(20)))
def test_a_call_with_no_conversation_is_its_own_unit(select):
    assert select("conversations, verdict") == [(20, "over")]


@given(*estimates([0.1] * 7, conversations=7))
def test_thin_days_are_pooled_until_they_hold_twenty(select):
    assert select("first_day, last_day, conversations, verdict") == [
        (day(1), day(3), 21, "over"),
        (day(4), day(6), 21, "over"),
        (day(7), day(7), 7, "not_enough_data"),
    ]


@given(*estimates([0] * 10, conversations=2))
def test_a_thin_week_is_never_called_fine(select):
    assert select("first_day, last_day, verdict") == [
        (day(1), day(7), "not_enough_data"),
        (day(8), day(10), "not_enough_data"),
    ]


@given(*(call(n, 110, estimate=100, conversation=f"c{c}", at=f"{day(n)}T12:00Z") for n in (1, 2) for c in range(10)))
def test_a_conversation_over_two_days_is_one_unit(select):
    assert select("conversations, calls, verdict") == [(10, 20, "not_enough_data")]


@given(*estimates([0.05, 0.051, -0.05, -0.051]))
def test_a_breach_lies_beyond_the_tolerance(select):
    assert select("verdict") == [("no_breach",), ("over",), ("no_breach",), ("under",)]


@given(*(call(1, 1070 + (-1) ** n * 100, estimate=1000, conversation=f"c{n}") for n in range(20)))
def test_the_whole_interval_must_lie_beyond_it(select):
    # With equal sizes the jackknife is the usual standard error: 2.093 × 0.1 / √19 = 0.048.
    assert select("bias, round(bias_low, 3), verdict") == [(0.07, 0.022, "no_breach")]


@given(*estimates([0.12, 0.0]), baseline="bias = 0.1")
def test_the_tolerance_is_around_the_baseline(select):
    assert select("baseline, verdict") == [(0.1, "no_breach"), (0.1, "under")]


@given(
    *(call(1, 1000 + (-1) ** n * 10 * n, estimate=1000, conversation=f"c{n}") for n in range(1, 21)),
)
def test_the_95th_percentile_shows_errors_that_cancel(select):
    assert select("bias, p95_error") == [(0.005, 0.19)]


def test_settings_move_the_zone_tolerance_size_and_baselines(books):
    settings = """
        timezone = "Pacific/Auckland"
        [variance]
        tolerance = 0.01
        min_conversations = 5
        baselines = [{workload = "w", bias = 0.02}, {bias = 0.5}]
    """
    books.load([record | {"workload": "w"} for record in estimates([0.04], conversations=5)], settings=settings)
    assert books.rows("select first_day, baseline, verdict from variance_buckets") == [(date(2026, 6, 2), 0.02, "over")]
