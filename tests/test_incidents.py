"""When an incident opens and resolves, what it says, and that it keeps its id."""

import pytest

from cases import Cases, call, day, estimates, selector
from turnledger.incidents import describe, first_check

given = Cases()


@pytest.fixture(scope="module")
def ledger(module_books):
    return given.load(module_books)


@pytest.fixture
def alerts(ledger, request):
    def select(kind, columns="onset_day, opened_on, resolved_on", as_of=None):
        view = f"(from variance_alerts where kind = '{kind}')"
        return selector(ledger, request, view, "opened_on")(columns, as_of=as_of)

    return select


def days(*numbers):
    return tuple(number and day(number) for number in numbers)


@given(*estimates([0, 0.1, 0.1, 0, 0, 0.1, 0.1, -0.1]))
def test_two_breaches_in_four_open_nothing(alerts):
    assert alerts("bias") == []


@given(*estimates([0, 0.1, 0, 0.1, 0.1, 0.1]))
def test_three_breaches_in_four_open_one_incident(alerts):
    assert alerts("bias") == [days(2, 5, None)]
    assert alerts("bias", "direction, bias, calls") == [("over", 0.08, 100)]
    assert alerts("bias", as_of=str(day(4))) == []


@given(*estimates([0.25, 0, 0, 0, -0.26]))
def test_one_bucket_beyond_a_quarter_opens_at_once(alerts):
    assert alerts("bias", "direction, opened_on") == [("under", day(5))]


@given(*estimates([0] * 3), call(1, 900_000, estimate=1000, at=f"{day(2)}T13:00Z"))
def test_one_wild_call_opens_nothing(alerts):
    assert alerts("bias") == []


@given(*estimates([0.1, 0.1, 0.1, 0, 0, 0.045, 0.04, -0.04, 0, 0.1, 0.1, 0.1]))
def test_three_calm_buckets_resolve_and_a_relapse_is_new(alerts):
    assert alerts("bias") == [days(1, 3, 9), days(10, 12, None)]
    assert len(set(alerts("bias", "alert_id"))) == 2
    assert alerts("bias", as_of=str(day(8))) == [days(1, 3, None)]


@given(*estimates([0.3]), *estimates([0] * 25, first_day=2, conversations=1))
def test_too_little_data_resolves_nothing(alerts):
    assert alerts("bias") == [days(1, 1, None)]


@given(*estimates([0.1] * 6, conversations=10))
def test_pooled_buckets_open_an_incident(alerts):
    assert alerts("bias") == [days(1, 6, None)]


@given(*estimates([0.1] * 3 + [-0.1] * 3))
def test_a_flip_ends_one_incident_and_opens_another(alerts):
    assert alerts("bias", "direction, opened_on, resolved_on") == [("over", *days(3, 6)), ("under", *days(6, None))]


@given(*estimates([0.01 * n for n in range(10)]))
def test_slow_drift_is_not_absorbed(alerts):
    assert alerts("bias") == [days(7, 9, None)]


@given(*estimates([0.3] * 3 + [0.2] * 3), baseline="bias = 0.3")
def test_an_approved_bias_is_no_incident_but_leaving_it_is(alerts):
    assert alerts("bias", "direction, opened_on, baseline") == [("under", day(6), 0.3)]


def shaped(sizes):
    """Three days of growing conversations; `sizes` turns a turn's history into its estimate and actual."""
    return [
        call(turn, actual, estimate=estimate, fixed=2000, new=200, conversation=f"d{n}c{c}", at=f"{day(n)}T12:00Z")
        for n in (1, 2, 3)
        for c in range(20)
        for turn in (1, 2, 3)
        for estimate, actual in [sizes(1000 * (turn - 1))]
    ]


@given(*shaped(lambda history: (2200 + history, 2700 + history)))
def test_a_constant_offset(alerts):
    assert alerts("bias", "shape, mean_error_tokens") == [("offset", 500)]


@given(*shaped(lambda history: (2200 + history, round(1.2 * (2200 + history)))))
def test_a_proportional_error(alerts):
    assert alerts("bias", "shape, p95_error") == [("proportional", 0.2)]


@given(*shaped(lambda history: (2200 + history, 2200 + 2 * history)))
def test_history_sent_twice(alerts):
    assert alerts("bias", "direction, shape") == [("over", "history_twice")]


@given(*shaped(lambda history: (2200 + 2 * history, 2200 + history)))
def test_history_estimated_twice(alerts):
    assert alerts("bias", "direction, shape") == [("under", "history_twice")]


@given(*estimates([0.1] * 3))
def test_prompts_of_one_size_have_no_shape(alerts):
    assert alerts("bias", "shape, changed_at_onset") == [("unclear", "there is no earlier data to compare with")]


def changing(before, after):
    return estimates([0] * 3, **before) + estimates([0.1] * 3, first_day=4, **after)


@given(*changing({}, {}))
def test_nothing_changed(alerts):
    assert alerts("bias", "changed_at_onset") == [("no logged model, policy, estimator or fixed size changed",)]


@given(*changing({"policy_version": "v1"}, {"model": "cached", "estimator": "fast", "policy_version": "v1"}))
def test_a_new_model_and_estimator(alerts):
    assert alerts("bias", "changed_at_onset") == [
        ("the model is new to this workload; the estimator is new to this workload",)
    ]


@given(*changing({"policy_version": "v1", "fixed": 200}, {"policy_version": "v2", "fixed": 300}))
def test_a_new_policy_and_fixed_size(alerts):
    assert alerts("bias", "changed_at_onset") == [
        ("the policy version went from v1 to v2; the fixed prompt went from 200 to 300 tokens",)
    ]


@given(*changing({}, {"policy_version": "v1"}))
def test_a_first_policy(alerts):
    assert alerts("bias", "changed_at_onset") == [("the policy version went from none to v1",)]


@given(*estimates([0] * 3), *estimates([0.1] * 3, first_day=4), *estimates([0], policy_version="v1", model="cached"))
def test_another_models_policy_is_not_the_change(alerts):
    assert alerts("bias", "changed_at_onset") == [("no logged model, policy, estimator or fixed size changed",)]


def paired(counts, missing="input_tokens_estimated", **fields):
    """Twenty calls a day, of which `count` have both numbers."""
    dropped = (missing, "output_tokens_actual")
    return [
        record if number < count else {k: v for k, v in record.items() if k not in dropped} | fields
        for n, count in enumerate(counts, 1)
        for number, record in enumerate(estimates([0], first_day=n))
    ]


@given(*paired([20, 18, 10, 10, 20, 20]))
def test_lost_estimates_open_a_coverage_incident(alerts):
    assert alerts("coverage", "opened_on, resolved_on, coverage") == [(day(3), day(6), 0.5)]


@given(*paired([20, 17, 20, 20, 17, 17]))
def test_a_slight_shortfall_must_last_two_days(alerts):
    assert alerts("coverage") == [days(5, 6, None)]


@given(*paired([0, 10, 5]))
def test_coverage_never_had_is_not_lost(alerts):
    assert alerts("coverage") == []


@given(*paired([20, 0, 0], "input_tokens_actual"))
def test_lost_actuals_open_a_coverage_incident(alerts):
    assert alerts("coverage") == [days(2, 2, None)]


@given(*paired([20, 5, 5], "input_tokens_actual", error_class="threshold_exceeded"))
def test_a_stopped_request_owes_no_actual(alerts):
    assert alerts("coverage") == []


def test_the_last_days_actuals_may_still_be_coming(books):
    books.load(paired([20, 20, 0], "input_tokens_actual"))
    assert books.rows("from variance_alerts") == []


@given(*estimates([0] * 10, conversations=1))
def test_silence_is_judged_at_as_of(alerts):
    assert alerts("silence", as_of=str(day(12))) == []
    assert alerts("silence", as_of=str(day(13))) == [days(11, 13, None)]


@given(*estimates([0] * 10 + [None] * 5 + [0], conversations=1))
def test_a_silence_resolves_when_events_return(alerts):
    assert alerts("silence", as_of=str(day(16))) == [days(11, 13, 16)]


WEEK = [0] * 5 + [None] * 2


@given(*estimates(WEEK + [None, *WEEK[1:]] + WEEK * 2, conversations=1))
def test_weekends_and_a_holiday_are_no_silence(alerts):
    assert alerts("silence", as_of=str(day(30))) == []


@given(*estimates(WEEK * 3, conversations=1))
def test_a_weekday_workload_that_stops_is_silent(alerts):
    assert alerts("silence", as_of=str(day(24))) == [days(20, 24, None)]


@given(*estimates([0], conversations=1))
def test_a_one_off_job_is_not_silent(alerts):
    assert alerts("silence", as_of=str(day(30))) == []


def load(books, name, records):
    books.load(records, name=f"logs/{name}.jsonl")
    return books.rows("select alert_id, opened_on from variance_alerts where kind = 'bias' order by opened_on")


def test_late_data_and_reruns_keep_the_id(books):
    [(alert_id, opened_on)] = load(books, "first", estimates([0.1] * 3, first_day=4))
    assert opened_on == day(6)
    assert load(books, "late", estimates([0.1] * 3)) == [(alert_id, day(3))]
    assert load(books, "next", estimates([0.1], first_day=7)) == [(alert_id, day(3))]


def test_incidents_joined_by_late_data_keep_the_open_ones_id(books):
    groups = [{"workload": f"w{n}"} for n in range(8)]  # Several, so that no order of the ids is right by luck.

    def open_ids(name, records):
        books.load([record | group for group in groups for record in records], name=f"logs/{name}.jsonl")
        return books.rows("select alert_id from variance_alerts where resolved_on is null order by workload")

    first = open_ids("first", estimates([0.3, 0, 0, None, 0, 0.3]))
    assert books.value("select count(*) from variance_alerts") == 16
    assert open_ids("late", estimates([0.3], first_day=4)) == first
    assert books.value("select count(*) from variance_alerts") == 8
    assert open_ids("next", estimates([0.3], first_day=7)) == first


def test_an_incident_split_twice_keeps_its_ids_apart(books):
    gap = [None] * 3
    [(alert_id, _)] = load(books, "first", estimates([0.3, *gap, 0.3, *gap, 0.3]))
    [(earlier_id, _), later] = load(books, "late", estimates([0] * 3, first_day=6))
    assert later == (alert_id, day(9))
    [(earliest_id, _), *others] = load(books, "later", estimates([0] * 3, first_day=2))
    assert others == [(earlier_id, day(5)), (alert_id, day(9))]
    assert len({alert_id, earlier_id, earliest_id}) == 3


def test_quick_flips_keep_their_ids(books):
    first = load(books, "first", estimates([0.3, -0.3, 0.3]))
    assert len(first) == 3
    assert load(books, "next", estimates([0.3], first_day=4)) == first


@pytest.mark.parametrize(
    ("alert", "words", "advice"),
    [
        ({"kind": "bias", "bias": 0.123, "shape": "offset"}, "actual input 12.3% above its estimates", "tools"),
        (
            {"kind": "bias", "bias": -0.01, "baseline": 0.1, "shape": "proportional"},
            "actual input 1.0% below its estimates, against an approved +10.0%",
            "tokenizer",
        ),
        ({"kind": "coverage", "coverage": 0.897}, "only 89% of calls had both an estimate and an actual", "request id"),
        ({"kind": "silence", "onset_day": day(3)}, "no events from 2026-06-03", "still running"),
    ],
)
def test_an_incident_in_words(alert, words, advice):
    assert describe(alert) == words
    assert advice in first_check(alert)
