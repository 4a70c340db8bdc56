"""Did each compaction pay? Costs in comments are tokens × rates per million."""

from decimal import Decimal

import pytest

from books import REFERENCE_EVENT
from cases import RATES, Cases, cached, call, money, selector

given = Cases()
COSTS = "direct_cost, cache_effect_cost, retry_cost"
PAYBACK = "compaction_cost, saving_per_turn, break_even_turns, reuse_turns, net_saving"
SIZES = "tokens_before, tokens_after, token_reduction"


@pytest.fixture(scope="module")
def ledger(module_books):
    return given.load(module_books)


@pytest.fixture
def select(ledger, request):
    return selector(ledger, request, "compactions", "turn_number")


def summary(turn, input, output, **fields):
    return call(turn, input, output, **{"call_kind": "compaction", "minute": turn - 0.5} | fields)


def triggered(before, after, basis="post_compaction"):
    fields = {"estimate": before, "post_compaction_tokens_estimated": after}
    return fields | {"compaction_triggered": True, "actual_basis": basis}


# 14,320 → 8,420 at 3 / 15: the summary costs 0.05196 and each later turn saves 0.0177.
BEFORE, SUMMARY, AFTER = call(1, 14_000, 320), summary(2, 14_320, 600), call(2, 8420)
# 160,000 → 30,000: each later turn saves 130,000 × 0.50 = 0.065.
WARM_BEFORE = cached(1, 159_000, 1000, read=158_000, write=1000)
WARM_SUMMARY = summary(2, 160_000, 4000, model="cached", read=160_000)
WARM_AFTER = cached(2, 30_000, read=20_000, write=10_000)
WARM_LATER = cached(3, 31_000, read=30_000, write=1000)


@given(BEFORE, SUMMARY, AFTER, call(3, 8600), call(4, 8800))
def test_no_cache(select):
    assert select(SIZES) == [(14_320, 8420, 5900)]
    assert select(PAYBACK) == [money("0.05196", "0.0177", 3, 3, "0.00114")]
    assert select("status, basis") == [("paid_back", "inferred")]


@given(WARM_BEFORE, WARM_SUMMARY, WARM_AFTER, WARM_LATER)
def test_warm_cache(select):
    assert select(COSTS) == [money("0.18", "0.0575", "0")]
    assert select(PAYBACK) == [money("0.2375", "0.065", 4, 2, "-0.1075")]


@given(WARM_BEFORE, summary(2, 160_000, 4000, model="cached"), WARM_AFTER)
def test_an_uncached_summariser(select):
    assert select(PAYBACK) == [money("0.9575", "0.065", 15, 1, "-0.8925")]


def test_the_reference_record(books):
    books.load([REFERENCE_EVENT], rates=RATES)
    assert books.rows(f"select token_reduction, {PAYBACK}, status, basis from compactions") == [
        (*money(5900, "0.05181", "0.0177", 3, 0, "-0.05181"), "pending", "modelled")
    ]
    assert books.value("select sum(cost) from daily_spend") == Decimal("0.05124")  # The modelled cost is not spend.
    assert books.rows("from estimate_errors") == []


@given(
    call(1, 13_980, **triggered(14_320, 8420, None)),
    call(2, 8500),
    call(1, 8500, conversation="d", **triggered(14_320, 8420, None)),
    call(2, 8600, conversation="d"),
)
def test_the_actual_belongs_to_the_nearer_estimate(select):
    assert select("reuse_turns", order="conversation_ref") == [(1,), (2,)]


@given(call(1, 13_980, **triggered(14_320, 8420, "post_compaction")))
def test_a_logged_basis_beats_nearness(select):
    assert select("reuse_turns") == [(1,)]


@given(BEFORE, SUMMARY, call(2, 8500, **triggered(14_400, 8400)))
def test_a_call_and_a_triggered_turn_are_one_event(select):
    assert select(f"{SIZES}, direct_cost, basis") == [(*money(14_400, 8400, 6000, "0.05196"), "measured")]


def test_a_marker_a_call_and_a_triggered_turn_are_one_event(books):
    marker = {
        "type": "system",
        "subtype": "compact_boundary",
        "uuid": "0b0e7d52-4c1e-4a53-9d0a-6f1f0c8b1a11",
        "sessionId": "c",
        "timestamp": "2026-08-12T12:01:45Z",
        "compactMetadata": {"trigger": "auto", "preTokens": 14_500},
    }
    events = [BEFORE, SUMMARY, call(2, 8420, compaction_triggered=True)]
    books.write("transcript.jsonl", [marker])
    books.load([record | {"workload": "claude-code"} for record in events], rates=RATES)
    books.project.load(books.path / "transcript.jsonl")
    assert books.rows(f"select turn_number, {SIZES}, direct_cost from compactions") == [
        money(2, 14_500, 8420, 6080, "0.05196")
    ]


@given(SUMMARY, AFTER)
def test_with_no_turn_before_the_summarised_input_is_the_size(select):
    assert select(PAYBACK) == [money("0.05196", "0.0177", 3, 1, "-0.03426")]


@given(BEFORE, SUMMARY)
def test_with_no_turn_after_the_saving_is_unknown(select):
    assert select(PAYBACK) == [money("0.05196", None, None, 0, "-0.05196")]


@given(WARM_BEFORE, WARM_AFTER | {"compaction_triggered": True})
def test_a_modelled_call_carries_at_the_last_rate_and_writes_at_most_4000(select):
    assert select("logged_cost, direct_cost, basis") == [(*money(None, "0.18"), "modelled")]


@given(BEFORE, call(2, 8420, compaction_triggered=True), policy="summary_tokens = 1000")
def test_the_policy_sizes_a_modelled_summary(select):
    assert select("direct_cost") == [money("0.05796")]


@given(BEFORE, summary(2, 14_320, 6), AFTER)
def test_a_snapshot_output_is_modelled_and_spend_keeps_it(select):
    assert select("logged_cost, direct_cost, basis") == [(*money("0.04305", "0.05181"), "modelled")]
    assert select("cost", view="calls", order="event_time")[1] == money("0.04305")


@given(BEFORE, summary(2, None, 600), AFTER)
def test_a_summarys_missing_input_is_modelled(select):
    assert select("logged_cost, direct_cost, basis") == [(*money("0.009", "0.05196"), "modelled")]


@given(BEFORE, summary(2, 0, 0), AFTER)
def test_a_summary_logged_as_zeros_is_not_free(select):
    assert select("direct_cost, basis") == [(*money("0.05181"), "modelled")]


@given(
    BEFORE,
    summary(2, 14_320, 100, error_class="compaction_failed", minute=1.2),
    summary(2, 14_320, 600, retry_count=1),
    AFTER,
)
def test_a_failed_attempt_adds_to_the_direct_cost(select):
    assert select("direct_cost, reuse_turns, status") == [(*money("0.09642", 1), "pending")]


@given(BEFORE, summary(2, 14_320, 600, error_class="compaction_failed"), call(2, 14_400), call(3, 14_500))
def test_a_failed_compaction_keeps_its_cost_and_saves_nothing(select):
    assert select(f"{PAYBACK}, status") == [(*money("0.05196", "0", None, 0, "-0.05196"), "failed")]
    assert select("new_tokens", view="history_allocations")[1] == (80,)


@given(BEFORE, SUMMARY, call(2, 8420, 100, quality_anchor_status="fail"), call(3, 8600))
def test_a_failed_anchor_costs_its_turn_too(select):
    assert select(f"{COSTS}, net_saving, status") == [(*money("0.05196", "0", "0.02676", "-0.07872"), "failed")]
    assert select("turn_number", view="context_resets") == []


@given(WARM_BEFORE, WARM_SUMMARY, WARM_AFTER | {"error_class": "post_count_high"}, WARM_LATER)
def test_a_failed_compaction_that_was_used_still_rebuilt_the_cache(select):
    assert select(f"{COSTS}, net_saving, status") == [(*money("0.18", "0.0575", "0", "-0.2375"), "failed")]


@given(BEFORE, SUMMARY, call(2, 8420, error_class="threshold_exceeded", **triggered(14_320, 8420)), call(3, 8600))
def test_the_threshold_that_set_a_compaction_off_does_not_fail_it(select):
    assert select(f"{PAYBACK}, status") == [(*money("0.05196", "0.0177", 3, 2, "-0.01656"), "pending")]


@given(BEFORE, SUMMARY, call(2, None, None, error_class="threshold_exceeded", **triggered(14_320, 14_100)))
def test_a_request_still_too_large_to_send_fails_its_compaction(select):
    assert select("net_saving, status") == [(*money("-0.05196"), "failed")]


@given(
    BEFORE,
    SUMMARY,
    AFTER | {"error_class": "quality_anchor_failed", "fallback": "truncate", "quality_anchor_status": "pass"},
)
def test_a_fallback_that_passed_the_anchors_is_no_cost_of_the_failed_summary(select):
    assert select("retry_cost, status") == [(0, "failed")]


@given(BEFORE, SUMMARY, AFTER, summary(3, 8420, 100, error_class="compaction_failed"), call(3, 8600), call(4, 8700))
def test_a_failure_that_changed_nothing_does_not_end_the_reuse(select):
    assert select("reuse_turns, status") == [(3, "paid_back"), (0, "failed")]


@given(BEFORE, SUMMARY, AFTER, call(2, 8420, 100, retry_count=1, minute=2.5), call(3, 8600))
def test_a_retry_costs_but_is_no_reuse_turn(select):
    assert select(f"{COSTS}, reuse_turns") == [money("0.05196", "0", "0.02676", 2)]


@given(
    BEFORE,
    call(2, 14_400, error_class="threshold_exceeded", minute=1.2),
    SUMMARY,
    call(2, 8420, retry_count=1),
    call(3, 8600),
)
def test_an_attempt_before_the_summary_is_not_the_first_call_after(select):
    assert select(f"{SIZES}, reuse_turns") == [(14_400, 8420, 5980, 2)]


@given(
    call(2, 14_320, compaction_triggered=True, actual_basis="pre_compaction"),
    call(2, 8420, compaction_triggered=True, actual_basis="post_compaction", retry_count=1, minute=2.5),
)
def test_a_turn_may_be_sent_on_both_sides(select):
    assert select(f"{SIZES}, reuse_turns") == [(14_320, 8420, 5900, 1)]


@given(
    call(2, 3000, quality_anchor_status="fail", **triggered(14_320, 3000)),
    call(2, 8420, retry_count=1, minute=2.5, **triggered(14_320, 8420)),
)
def test_the_last_attempts_size_is_the_one_kept(select):
    assert select(f"{SIZES}, status") == [(14_320, 8420, 5900, "pending")]


@given(BEFORE, SUMMARY, AFTER, summary(3, 8420, 200), call(3, 4420), call(4, 4500))
def test_two_compactions_in_a_row(select):
    assert select("token_reduction, reuse_turns, net_saving") == [
        money(5900, 1, "-0.03426"),
        money(4000, 2, "-0.00426"),  # 2 × 0.012 − 0.02826
    ]


@given(BEFORE, SUMMARY, AFTER, call(9, 9000), call(3, 100, stream="sub"))
def test_only_the_streams_logged_turns_are_reuse(select):
    assert select("reuse_turns") == [(2,)]


@given(BEFORE, SUMMARY, AFTER, call(3, 9100), call(4, 9101), call(5, 9000), policy="context_window_tokens = 15000")
def test_reuse_ends_where_the_uncompacted_turn_would_not_fit(select):
    assert select("reuse_turns, context_window_tokens") == [(2, 15_000)]


@given(*(record | {"model": "claude-haiku-4-5"} for record in (BEFORE, SUMMARY, AFTER, call(3, 195_000))))
def test_the_window_comes_from_the_price_list(select):
    assert select("reuse_turns, context_window_tokens") == [(1, 200_000)]


@given(
    WARM_BEFORE,
    WARM_SUMMARY | {"event_time": "2026-08-12T12:30:00Z"},
    cached(2, 30_000, write=30_000, minute=31),
    policy="context_window_tokens = 159500",
)
def test_a_turn_that_could_not_have_been_sent_earns_no_cache_credit(select):
    assert select("reuse_turns, cache_effect_cost, net_saving") == [money(0, "0", "-0.18")]


@given(WARM_BEFORE, WARM_SUMMARY, WARM_AFTER, WARM_LATER, cached(4, 32_000, read=15_499, write=16_501))
def test_the_saving_is_at_the_mean_carry_rate(select):
    assert select("saving_per_turn") == [money("0.43875")]  # 130,000 × (0.50 + 6.25) / 2


@given(WARM_BEFORE, WARM_SUMMARY, WARM_AFTER, cached(3, 40_000, read=15_000, write=25_000))
def test_reading_half_of_the_previous_input_is_warm(select):
    assert select("saving_per_turn") == [money("0.065")]


@given(
    WARM_BEFORE,
    WARM_SUMMARY | {"event_time": "2026-08-12T12:06:01Z"},
    cached(2, 30_000, write=30_000, minute=7),
    cached(3, 31_000, read=30_000, write=1000, minute=8),
)
def test_compacting_an_expired_cache_pays_at_once(select):
    # The 130,000 tokens would have been written again: 130,000 × (0.50 − 6.25).
    assert select(f"cache_effect_cost, {PAYBACK}") == [money("-0.7475", "-0.5675", "0.065", 0, 2, "0.6975")]


@given(WARM_BEFORE, WARM_SUMMARY, WARM_AFTER | {"model": "cached-too"})
def test_another_model_would_not_have_had_the_cache(select):
    assert select("cache_effect_cost") == [money("-0.7475")]


@given(
    WARM_BEFORE,
    WARM_SUMMARY,
    cached(2, 30_000, read=20_000, write=10_000, fixed=20_000, new=4000, **triggered(160_000, 30_000)),
)
def test_new_tokens_are_no_part_of_the_cache_effect(select):
    assert select("cache_effect_cost") == [money("0.0345")]  # 6,000 × 5.75


BANDED = [
    call(1, 249_000, 1000, model="banded"),
    summary(2, 250_000, 1000, model="banded"),  # 1.5225
    call(2, 50_000, 1000, model="banded"),
]


@given(*BANDED, call(3, 60_000, 1000, model="banded"))
def test_a_dearer_band_saves_the_difference_of_whole_prices(select):
    # 260,000 × 6 + 1,000 × 22.5 against 60,000 × 3 + 1,000 × 15.
    assert select(PAYBACK) == [money("1.5225", "1.3875", 2, 2, "1.2525")]


@given(*BANDED)
def test_a_dearer_band_counts_for_a_single_reuse_turn(select):
    assert select(f"cache_effect_cost, {PAYBACK}") == [money("0", "1.5225", "1.3575", 2, 1, "-0.165")]


@given(call(1, 150_000, model="banded"), call(2, 50_000, model="banded", compaction_triggered=True),
       call(3, 100_000, model="banded"))  # fmt: skip
def test_exactly_the_threshold_is_the_cheaper_band(select):
    assert select("saving_per_turn") == [money("0.3")]


@given(call(1, 10_000), summary(2, 10_000, 1000), call(2, 5000), call(3, 5100), call(4, 5200))
def test_an_exact_break_even_is_not_rounded_up(select):
    assert select(f"{PAYBACK}, status") == [(*money("0.045", "0.015", 3, 3, "0"), "paid_back")]


@given(BEFORE, SUMMARY, call(2, 15_320))
def test_a_context_that_grew_never_breaks_even(select):
    assert select(PAYBACK) == [money("0.05196", "-0.003", None, 1, "-0.05496")]


@given(BEFORE, SUMMARY, AFTER)
def test_pending_turns_to_lost_after_a_quiet_day(select):
    assert select("status", as_of="2026-08-13T12:01:59Z") == [("pending",)]
    assert select("status", as_of="2026-08-13T12:02:00Z") == [("lost",)]


@given(BEFORE, SUMMARY | {"model": "mystery"}, AFTER)
def test_an_unpriced_summary_has_no_verdict(select):
    assert select(f"{PAYBACK}, status", as_of="2026-09-01") == [(*money(None, "0.0177", None, 1, None), "unknown")]


@given(BEFORE, SUMMARY, AFTER, call(3, 8600, model="mystery"))
def test_an_unpriced_reuse_turn_makes_the_saving_unknown(select):
    assert select("direct_cost, saving_per_turn, net_saving") == [money("0.05196", None, None)]


@given(BEFORE, SUMMARY, AFTER, call(2, 8420, retry_count=1, model="mystery", minute=2.5))
def test_an_unpriced_retry_is_not_free(select):
    assert select("direct_cost, retry_cost, compaction_cost") == [money("0.05196", None, None)]


@given(*(record | {"model": "no-write-rate"} for record in (WARM_BEFORE, WARM_SUMMARY, WARM_AFTER)))
def test_unpriced_writes_make_the_cache_effect_unknown(select):
    assert select("direct_cost, cache_effect_cost, net_saving") == [money("0.18", None, None)]


@given(*(record | {"conversation_ref": "told"} for record in (BEFORE, SUMMARY, AFTER)))
def test_explain_shows_the_arithmetic(ledger):
    table = ledger.project.explain("told", output="arrow").to_pydict()
    assert table["call_kind"] == ["turn", "compaction", "turn"]
    assert table["arithmetic"][1] == "14,320 input × 3 + 600 output × 15"
    assert table["compaction"] == [
        None,
        "pending (inferred): 14,320 → 8,420 tokens; cost 0.05196 = direct 0.05196 + cache effect 0 + retries 0; "
        "needs 3 turn(s), got 1; net -0.03426 = 1 × 0.0177 − 0.05196",
        None,
    ]


@pytest.mark.parametrize(("trigger", "window", "reuse_turns"), [("auto", 200_000, 1), ("manual", 1_000_000, 2)])
def test_an_automatic_compaction_shows_the_window_that_claude_code_used(books, trigger, window, reuse_turns):
    def line(minute, **fields):
        return {"timestamp": f"2026-08-12T12:0{minute}:00Z", "sessionId": "s", "uuid": f"u{minute}"} | fields

    def answer(minute, size):
        message = {"id": f"msg_{minute}", "model": "claude-opus-4-6", "usage": {"input_tokens": size}}
        return line(minute, type="assistant", message=message)

    sizes = {"trigger": trigger, "preTokens": 170_000}
    marker = line(2, type="system", subtype="compact_boundary", compactMetadata=sizes)
    # 140,000 tokens were removed, so the last turn would have been 210,000.
    books.load([answer(1, 169_000), marker, answer(3, 30_000), answer(4, 70_000)])
    assert books.rows("select context_window_tokens, reuse_turns from compactions") == [(window, reuse_turns)]
