"""Each finding fires, and correct traffic gets none. The policy compacts at 14,000 and stops above 17,000."""

from decimal import Decimal

import pytest

from books import REFERENCE_EVENT
from cases import Cases, call, day, selector

POLICY = """model = "m1"
budget_tokens = 20000
output_reserve_tokens = 2000
warn_tokens = 12000
compact_tokens = 14000
stop_tokens = 17000
"""
cases = Cases()


def given(*events, policy=POLICY):
    return cases(*events, policy=policy)


@pytest.fixture(scope="module")
def ledger(module_books):
    return cases.load(module_books)


@pytest.fixture
def select(ledger, request):
    return selector(ledger, request, "policy_findings", "turn_number, finding")


@pytest.fixture
def found(select):
    return select("turn_number, finding")


def sent(turn, tokens, **fields):
    return call(turn, **{"input": tokens, "estimate": tokens} | fields)


def compacted(turn, before, after, **fields):
    marks = {"post_compaction_tokens_estimated": after, "compaction_triggered": True, "actual_basis": "post_compaction"}
    return call(turn, **{"input": after, "estimate": before} | marks | fields)


def summary(turn, **fields):
    return call(turn, **{"input": 13_000, "output": 600, "call_kind": "compaction", "minute": turn - 0.5} | fields)


def stopped(turn, tokens, error_class, **fields):
    return call(turn, None, None, estimate=tokens, error_class=error_class, **fields)


def growing(inputs, estimates=None, **fields):
    pairs = zip(inputs, estimates or [None] * len(inputs), strict=True)
    return [call(turn, size, 300, estimate=estimate, **fields) for turn, (size, estimate) in enumerate(pairs, 1)]


@given(sent(1, 11_999), sent(2, 12_000), sent(3, 14_000), compacted(4, 17_001, 900), call(5, 12_500), call(6, None, 5))
def test_each_turn_has_a_zone(select, found):
    assert select("zone, basis", view="policy_turns", order="turn_number") == [
        *[(zone, "measured") for zone in ("send", "warn", "compact", "stop")],
        ("warn", "inferred"),
        (None, None),
    ]
    assert found == []


# 17,000 × 1.05 = 17,850.
@given(
    compacted(1, 30_000, 17_000),
    compacted(2, 30_000, 17_001),
    compacted(3, 30_000, 16_900, input=17_849),
    compacted(4, 30_000, 16_900, input=17_851),
    compacted(5, 17_500, 8000, input=17_400, actual_basis="pre_compaction"),
)
def test_sent_above_the_hard_stop(select):
    assert select("turn_number, finding, tokens, threshold_tokens, is_serious") == [
        (turn, "sent_above_stop", tokens, 17_000, True) for turn, tokens in [(2, 17_001), (4, 17_851), (5, 17_500)]
    ]


@given(sent(1, 18_000), sent(2, 18_001), policy="budget_tokens = 20000\noutput_reserve_tokens = 2000")
def test_no_headroom_for_output(select):
    assert select("turn_number, finding, threshold_tokens, is_serious") == [(2, "no_headroom", 18_000, True)]


@given(compacted(1, 30_000, 19_000))
def test_one_oversized_request_is_serious_once(select):
    assert select("finding, is_serious") == [("no_headroom", False), ("sent_above_stop", True)]


@given(sent(1, 14_000), sent(2, 14_001), sent(2, 14_001, retry_count=1), call(3, None, None, estimate=15_000))
def test_over_the_threshold_and_not_compacted(found):
    assert found == [(2, "not_compacted"), (3, "not_compacted")]


@given(
    *(call(1, None, None, estimate=19_000, minute=0.1), summary(1), sent(1, 8000)),
    call(2, None, None, estimate=17_500),
    call(3, None, None, estimate=17_500, decision="send"),
)
def test_an_estimate_alone_does_not_show_that_its_request_was_sent(found):
    assert found == [(2, "not_compacted"), (3, "not_compacted"), (3, "sent_above_stop")]


@given(call(1, 15_000), call(2, 15_500), summary(3), call(3, 5000), call(4, 14_600), call(5, 14_690))
def test_without_estimates_only_a_second_turn_clearly_over_counts(select):
    assert select("turn_number, finding, basis") == [(2, "not_compacted", "inferred")]


@given(sent(1, 9001, compaction_threshold_tokens=9000), sent(2, 15_000, compaction_threshold_tokens=16_000))
def test_the_logged_threshold_was_the_one_in_force(found):
    assert found == [(1, "not_compacted")]


@given(sent(1, 15_000, compaction_threshold_tokens=16_000, policy_version="v1"), policy=POLICY + 'version = "v1"')
def test_a_version_is_held_to_its_own_definition(found):
    assert found == [(1, "not_compacted")]


@given(compacted(1, 13_999, 5000), compacted(2, 14_000, 5000), call(3, 6000), summary(4, input=None), call(4, 3000))
def test_compacted_under_the_threshold(select):
    assert select("turn_number, finding, basis") == [
        (1, "compacted_early", "measured"),
        (4, "compacted_early", "inferred"),
    ]


@given(call(1, 7000), summary(2, input=7000), call(2, 9000), sent(3, 7000), compacted(4, 19_000, 13_000))
def test_a_large_new_message_may_explain_a_compaction_and_a_rise(found):
    assert found == []


@given(
    *(summary(1), summary(1, minute=0.7), compacted(1, 15_000, 8000)),
    *(compacted(2, 15_000, 9000), compacted(2, 15_000, 8000, retry_count=1)),
)
def test_more_than_one_compaction_in_a_turn(found):
    assert found == [(1, "compacted_twice"), (2, "compacted_twice")]


@given(
    summary(1, error_class="compaction_failed"),
    summary(1, retry_count=1),
    compacted(1, 15_000, 8000, result="incomplete"),
    compacted(1, 15_000, 8000, retry_count=1),
    stopped(2, 18_000, "threshold_exceeded", minute=1.2),
    summary(2),
    sent(2, 8000, retry_count=1),
    sent(3, 9000, quality_anchor_status="fail"),
    sent(3, 9000, quality_anchor_status="pass", retry_count=1),
)
def test_retries_are_no_findings(found):
    assert found == []


@given(
    call(1, 5000, error_class="counter_unavailable"),
    sent(2, 15_000, error_class="compaction_failed"),
    compacted(3, 15_000, 8000, quality_anchor_status="fail"),
    *(summary(4, error_class="compaction_failed"), sent(4, 15_000)),
)
def test_continued_after_a_failed_count_compaction_or_anchor(found):
    assert found == [(turn, "continued_after_failure") for turn in (1, 2, 3, 4)]


@given(
    stopped(1, None, "counter_unavailable"),
    stopped(2, 30_000, "compaction_failed", compaction_triggered=True),
    compacted(3, 15_000, 9000, error_class="quality_anchor_failed", fallback="truncate"),
    sent(4, 15_000, error_class="compaction_failed", fallback="larger_model", model="cached"),
)
def test_stops_and_fallbacks_are_no_findings(found):
    assert found == []


@given(
    *(compacted(1, 15_000, 15_000), sent(2, 13_500)),
    *(compacted(3, 14_500, 8000, input=14_400), sent(4, 9000)),
    *(compacted(5, 14_500, 8000, input=14_400, actual_basis="pre_compaction"), call(6, 14_600)),
)
def test_input_that_did_not_fall(found):
    assert found == [(turn, "input_did_not_fall") for turn in (1, 3, 5)]


ESTIMATES = [2000, 2500, 3000, 3500, 4000, 4500]


# Each exchange adds 500 tokens, and is billed twice. The excess is a fifth from turn 2, and grows on 3, 4 and 5.
@given(*growing([2000, 3000, 4000, 5000, 6000, 7000], ESTIMATES), policy=None)
def test_history_that_the_provider_adds_again(select):
    assert select("turn_number, finding, basis") == [(5, "state_carried_twice", "inferred")]


@given(*growing([1000, 2700, 6100, 12_900, 26_500]), policy=None)
def test_input_that_doubles_every_turn(found):
    assert found == [(4, "state_carried_twice")]


# Beyond the reply (300) and the message (200), each turn adds all the history before it.
@given(*growing([2200, 3200, 5200, 9200], fixed=2000, new=200), policy=None)
def test_history_that_the_application_appends_again(found):
    assert found == [(4, "state_carried_twice")]


@given(
    *growing([2 * size for size in ESTIMATES], ESTIMATES, stream="tokenizer"),
    *growing([size + 3000 for size in ESTIMATES], ESTIMATES, stream="tools"),
    *growing([2000, 5500, 6000, 6500, 7000, 7500], ESTIMATES, stream="image"),
    *(sent(n, 2000 + 500 * n, input=2000 + 1500 * n, output=1300, stream="reasoning") for n in range(6)),
    *growing([1000, 2700, 6100, 6600, 13_500], stream="files"),
    policy=None,
)
def test_other_growth_is_not_state_carried_twice(found):
    assert found == []


@given(
    *(sent(1, 100, model="m1-2026-08-01"), sent(2, 100, model="cached"), sent(3, 100, model="cached", stream="helper")),
    *(summary(4, model="cached"), compacted(4, 15_000, 8000)),
    *(sent(5, 100, model="text-embedding-3-small"), sent(None, 100, model="cached", conversation=None)),
)
def test_a_model_that_the_policy_was_not_approved_for(found):
    assert found == [(2, "unapproved_model")]


@given(sent(1, 13_000), compacted(2, 15_000, 8000), sent(2, 13_900, stream="helper"), sent(3, 15_000, stream="helper"))
def test_each_stream_is_judged_alone(select):
    assert select("stream, turn_number, finding") == [("helper", 3, "not_compacted")]


BREACHES = [sent(1, 30_000), compacted(2, 9000, 9500), call(3, 100, error_class="counter_unavailable", model="cached")]


@given(*(breach | {"policy_mode": "observe"} for breach in BREACHES))
def test_observed_turns_are_not_judged(found):
    assert found == []


@given(*BREACHES[:2], sent(3, 14_001, policy_mode="enforce", at=f"{day(1)}T12:00Z"), policy=POLICY + 'mode = "observe"')
def test_a_rollback_leaves_the_turns_that_were_enforced_judged(found):
    assert found == [(3, "not_compacted")]


@given(*BREACHES[:2], policy=POLICY + "enforce_percent = 50")
def test_a_turn_that_may_be_in_the_unenforced_share_is_not_judged(select, found):
    assert (found, select("distinct policy_mode", view="policy_turns", order="1")) == ([], [("unknown",)])


def on_day(number, **fields):
    return sent(number, 17_500, at=f"{day(number)}T12:00Z", conversation=f"c{number}{len(fields)}", **fields)


BEFORE_AND_AFTER = [on_day(1), on_day(2, model="cached"), on_day(3), on_day(4), on_day(5, model="cached")]
AFTER = [(4, "not_compacted"), (4, "sent_above_stop"), (5, "unapproved_model")]


@given(*BEFORE_AND_AFTER, on_day(3, policy_version="v1", policy_mode="observe"), policy=POLICY + 'version = "v1"')
def test_a_version_does_not_judge_the_calls_from_before_it_was_logged(found):
    assert found == AFTER


@given(*BEFORE_AND_AFTER, on_day(3, policy_mode="enforce"), policy=POLICY)
def test_a_policy_with_no_version_starts_when_a_mode_is_logged(found):
    assert found == [(3, "not_compacted"), (3, "sent_above_stop"), *AFTER]


@given(*BEFORE_AND_AFTER, on_day(6, policy_mode="observe"), policy=POLICY + "audit_from = 2026-06-04")
def test_the_first_day_can_be_stated(found):
    assert found == AFTER


@given(sent(1, 17_500), policy='model = "router/M1-latest"\nstop_tokens = 17000')
def test_a_routers_name_for_the_model_is_that_model(found):
    assert found == [(1, "sent_above_stop")]


@given(sent(1, 900_000), compacted(2, 9000, 500, model="cached"), policy=None)
def test_no_policy_has_no_zones_or_findings(select, found):
    assert (found, select("zone", view="policy_turns", order="1")) == ([], [])


@given(REFERENCE_EVENT, policy=POLICY.replace("m1", "configured-model"))
def test_the_reference_record_is_clean(select, found):
    assert (found, select("zone", view="policy_turns", order="1")) == ([], [("compact",)])


@given(
    *(stopped(n, None, "counter_unavailable", at=f"{day(1 + n // 3)}T12:00Z") for n in (1, 2, 3)),
    sent(4, 100, error_class="none"),
)
def test_error_classes_by_day(select):
    assert select("day, error_class, calls", view="daily_errors", order="day") == [
        (day(1), "counter_unavailable", 2),
        (day(2), "counter_unavailable", 1),
    ]


def on_days(bad, good):
    return [
        call(1, 100, conversation=f"d{n}c{c}", at=f"{day(n)}T12:00Z", model="cached" if n in bad else "m1")
        for n in bad + good
        for c in range(3)
    ]


@given(*on_days(bad=[1, 2, 10, 30, 50], good=[9, 17, 19, 20]), sent(2, 14_001))
def test_cases_join_one_incident_until_a_week_of_calls_has_none(ledger):
    workload = "test_cases_join_one_incident_until_a_week_of_calls_has_none"
    assert ledger.rows(
        f"select shape, opened_on, resolved_on, calls from variance_alerts where kind = 'policy' "
        f"and workload = '{workload}' order by 2"
    ) == [("unapproved_model", day(1), day(19), 3), ("unapproved_model", day(30), day(73), 3)]


def conversation(name, *inputs, **fields):
    labels = {"conversation": name, "policy_version": "v1", "policy_mode": "enforce"} | fields
    return [call(turn, size, **labels) for turn, size in enumerate(inputs, 1)]


@given(
    *conversation("a", 1000, 2000, task_ref="t1"),
    call(2, 3000, conversation="a", call_kind="compaction"),
    call(2, 2000, conversation="a", retry_count=1, policy_version="v1", policy_mode="enforce", task_ref="t1"),
    *conversation("b", 4000, task_ref="t1", policy_version="a-larger-model", decision="fallback"),
    call(2, 0, conversation="b", policy_version="v1", policy_mode="enforce", retry_count=1),
    *conversation("unlogged", 500, task_ref="t2"),
    call(
        2, None, None, estimate=900, conversation="unlogged", policy_version="v1", policy_mode="enforce", task_ref="t2"
    ),
    call(1, 500, conversation="older"),
    call(2, 500, conversation="older", policy_version="v1", policy_mode="enforce"),
    *conversation("changed", 500),
    call(2, 500, conversation="changed", policy_version="v2"),
    *conversation("unpriced", 500, model="nobody-knows"),
    *(record for n in range(1, 6) for record in conversation(f"o{n}", 1000 * n, policy_mode="observe")),
    policy=None,
)
def test_groups_are_compared_per_unit_of_work(select):
    units = "conversations, left_out, turns, compactions, cost_per_conversation, cost_per_turn, cost_per_task"
    # At 3 per million. Enforced: 8,000 + 4,000 tokens, of which the task has 9,000. Observed: 15,000.
    assert select(units, view="policy_comparisons", order="policy_mode") == [
        (2, 4, 3, 1, Decimal("0.018"), Decimal("0.012"), Decimal("0.027")),
        (5, 0, 5, 0, Decimal("0.009"), Decimal("0.009"), None),
    ]
    # 2.776 × 0.003 × √(2.5 / 5)
    assert select("margin_per_conversation", view="policy_comparisons", order="policy_mode") == [
        (None,),
        (pytest.approx(0.005889, abs=1e-5),),
    ]
