"""Where a turn's input came from, in tokens and in money."""

import pytest

from cases import Cases, cached, call, money, selector

given = Cases()
TOKENS = "fixed_tokens, history_tokens, unattributed_tokens, new_tokens"
COSTS = "fixed_cost, history_cost, unattributed_cost, new_cost, output_cost"


@pytest.fixture(scope="module")
def ledger(module_books):
    return given.load(module_books)


@pytest.fixture
def select(ledger, request):
    return selector(ledger, request, "history_allocations", "conversation_ref, stream, turn_number, age_seconds")


@given(call(3, 1100, estimate=1000, fixed=333, new=100))
def test_logged_parts_are_scaled_to_the_actual(select):
    # 333 × 1.1 = 366.3 and 567 × 1.1 = 623.7, both rounded down.
    assert select(f"{TOKENS}, basis") == [(366, 623, 0, 111, "measured")]


@given(
    call(9, 4400, estimate=9000, fixed=1000, new=200, compaction_triggered=True, post_compaction_tokens_estimated=4000)
)
def test_parts_of_a_compacted_request_use_the_later_estimate(select):
    assert select(TOKENS) == [(1100, 3080, 0, 220)]


@given(call(3, 2**32 - 1, estimate=4 * 10**9, fixed=3 * 10**9, new=0))
def test_the_largest_counts_do_not_overflow(select):
    # Three quarters and one quarter of 4,294,967,295.
    assert select(TOKENS) == [(3_221_225_471, 1_073_741_823, 0, 1)]


@given(call(1, 1000, 50, estimate=1000, fixed=900, new=200))
def test_parts_above_their_estimate_are_not_trusted(select):
    assert select(f"{TOKENS}, basis") == [(900, 0, 0, 100, "inferred")]


@given(call(4, 1000, estimate=1000, new=100), policy="fixed_tokens = 300")
def test_parts_with_the_policys_fixed_size_are_inferred(select):
    assert select(f"{TOKENS}, basis, fixed_source") == [(300, 600, 0, 100, "inferred", "policy")]


@given(*(call(n + 1, 5250 + 550 * n, 400, fixed=5100) for n in range(8)))
def test_eight_turns_with_a_large_fixed_prompt(select):
    assert select("sum(history_tokens), sum(input_tokens)", order="1") == [(15_400, 57_400)]


@given(*(call(n + 1, 200 + 500 * n, 300, fixed=0) for n in range(20)))
def test_twenty_turns_with_no_fixed_prompt(select):
    assert select("sum(history_tokens), sum(input_tokens)", order="1") == [(95_000, 99_000)]


@given(call(1, 400, fixed=500))
def test_fixed_is_at_most_the_input(select):
    assert select(TOKENS) == [(400, 0, 0, 0)]


@given(call(0, 1000, 50, fixed=100), call(1, 1200, fixed=100))
def test_turns_may_count_from_zero(select):
    assert select(TOKENS) == [(100, 0, 0, 900), (100, 950, 0, 150)]


@given(call(7, 5000, 100, fixed=1000), call(8, 5300, fixed=1000))
def test_a_stream_first_seen_midway_is_unattributed(select):
    assert select(TOKENS) == [(1000, 0, 4000, 0), (1000, 4100, 0, 200)]
    assert select(COSTS)[0] == money("0.003", "0", "0.012", "0", "0.0015")


@given(call(1, 1000, 100, fixed=200), call(5, 4000, fixed=200))
def test_after_a_gap_only_what_was_seen_is_history(select):
    assert select(TOKENS)[1] == (200, 900, 0, 2900)


@given(call(None, 1000, conversation=None, fixed=100), call(None, 1000, conversation=None, fixed=100, minute=1))
def test_calls_with_no_conversation_are_not_each_others_history(select):
    assert select(TOKENS) == [(100, 0, 900, 0)] * 2


@given(call(1, 1000, 100, fixed=0), call(1, 300, 10, fixed=0, stream="sub"), call(2, 1200, fixed=0))
def test_each_stream_has_its_own_history(select):
    assert select("stream, history_tokens") == [("main", 0), ("main", 1100), ("sub", 0)]


@given(call(2, 1200, fixed=0, minute=0), call(1, 1000, 100, fixed=0, minute=5))
def test_turn_order_beats_time(select):
    assert select("history_tokens") == [(0,), (1100,)]


@given(
    call(1, 1000, 10, fixed=100),
    call(1, 1000, 100, fixed=100, retry_count=1, minute=1.5),
    call(2, 1300, 20, fixed=100),
    call(2, 1300, 200, fixed=100, retry_count=1, minute=2.5),
    call(3, 1600, fixed=100),
)
def test_a_retry_is_not_a_new_turn(select):
    assert select("history_tokens, new_tokens") == [(0, 900), (0, 900), (1000, 200), (1000, 200), (1400, 100)]


@given(call(1, 1000, 100, fixed=0), call(2, None, None, estimate=1200), call(3, 1500, fixed=0))
def test_a_call_with_no_actual_has_no_allocation(select):
    assert select("turn_number, history_tokens") == [(1, 0), (3, 1100)]


@given(call(1, 1000, 100, fixed=0), call(2, 0, 0, error_class="timeout"), call(3, 1500, fixed=0))
def test_a_failure_logged_as_zeros_does_not_empty_the_history(select):
    assert select("turn_number, history_tokens") == [(1, 0), (2, 0), (3, 1100)]
    assert select("turn_number", view="context_resets", order="1") == []


@given(call(1, 1000, None, fixed=0), call(2, 1500, fixed=0))
def test_an_unknown_reply_is_not_claimed_as_history(select):
    assert select("history_tokens, new_tokens")[1] == (1000, 500)


@given(call(1, None, 100))
def test_an_unknown_input_is_not_split(select):
    assert select(f"{TOKENS}, basis, output_cost") == [(None, None, None, None, "unknown", *money("0.0015"))]


@given(
    call(1, 9000, 500, fixed=1000),
    call(2, 9500, 600, call_kind="compaction", minute=1.5),
    call(2, 3000, 100, fixed=1000),
    call(3, 3400, fixed=1000),
)
def test_after_a_compaction_all_but_fixed_is_history(select):
    assert select(TOKENS)[1:] == [(1000, 2000, 0, 0), (1000, 2100, 0, 300)]
    assert select("turn_number", view="context_resets", order="1") == []


@given(call(7, 9500, 600, call_kind="compaction", minute=6), call(7, 3000, fixed=1000))
def test_a_stream_first_seen_at_a_compaction_has_history(select):
    assert select(TOKENS) == [(1000, 2000, 0, 0)]


@given(
    call(1, 9000, 500, fixed=1000),
    call(2, 3000, fixed=1000),
    call(2, 3000, fixed=1000, retry_count=1, minute=2.5),
)
def test_an_unmarked_fall_is_one_context_reset(select):
    assert select("turn_number, tokens_before, tokens_after", view="context_resets", order="1") == [(2, 9000, 3000)]
    assert select("turn_number", view="compactions", order="1") == []
    assert select(TOKENS)[1] == (1000, 2000, 0, 0)


@given(call(1, 1000, fixed=100), call(2, 1000), policy="fixed_tokens = 300")
def test_a_logged_fixed_size_beats_the_policys(select):
    assert select("fixed_tokens, fixed_source") == [(100, "logged"), (300, "policy")]


@given(
    call(1, 1234, conversation="a0"),
    *(call(1, 2345 + 100 * n, conversation=f"b{n:02}") for n in range(39)),
    call(2, 9000, conversation="b00"),
    call(1, 7890, conversation="c", model="cached"),
    call(1, 5678, conversation="d", at="2026-09-30T23:00:00Z"),
    call(2, 6000, conversation="d", at="2026-10-01T01:00:00Z"),
)
def test_fixed_is_learned_per_model_and_opening_month(select):
    # The 5th percentile of 40 openings is the second, 2,345, cut to 2,300; but never above a stream's own first.
    fixed = {(name, turn): tokens for name, turn, tokens in select("conversation_ref, turn_number, fixed_tokens")}
    assert [fixed["a0", 1], fixed["b00", 2], fixed["b38", 1]] == [1234, 2300, 2300]
    assert [fixed["c", 1], fixed["d", 1], fixed["d", 2]] == [7800, 5600, 5600]
    assert select("distinct fixed_source", order="1") == [("learned",)]


@given(call(5, 1000))
def test_with_no_opening_the_fixed_size_is_unknown(select):
    assert select(f"{TOKENS}, fixed_source") == [(0, 0, 1000, 0, "unknown")]


@given(cached(9, 100_000, 200, read=95_000, write=5000, estimate=100_000, fixed=10_000, new=5000))
def test_cost_follows_the_cache(select):
    assert select(COSTS) == [money("0.005", "0.0425", "0", "0.03125", "0.005")]


@given(cached(9, 10_000, read=1000, long=2000, write=3000, estimate=10_000, fixed=2000, new=3000))
def test_classes_run_read_long_write_write_uncached(select):
    # Fixed: 1,000 × 0.5 + 1,000 × 10. History: 1,000 × 10 + 3,000 × 6.25 + 1,000 × 5. New: 3,000 × 5.
    assert select(COSTS) == [money("0.0105", "0.03375", "0", "0.015", "0")]


@given(
    cached(
        9, 2000, read=1500, estimate=1000, fixed=100, new=500,
        attachment_tokens_estimated=200, tool_result_tokens_estimated=100,
    ),
    cached(10, 2000, estimate=1000, fixed=100, new=500),
)  # fmt: skip
def test_attachments_and_tool_results_are_shown_where_logged(select):
    # The attachment lies at 1,400 to 1,800: 100 × 0.5 + 300 × 5.
    assert select("new_tokens, attachment_tokens, tool_result_tokens, attachment_cost, tool_result_cost") == [
        money(1000, 400, 200, "0.00155", "0.001"),
        (1000, None, None, None, None),
    ]


@given(call(1, 1000, 100, fixed=200, model="mystery"), call(2, 1200, fixed=200, model="mystery", read=1000))
def test_an_unpriced_call_has_tokens_but_no_costs(select):
    assert select(TOKENS) == [(200, 0, 0, 800), (200, 900, 0, 100)]
    assert select(COSTS) == [(None,) * 5] * 2


@given(cached(9, 1000, 10, read=400, write=400, estimate=1000, fixed=200, new=300, model="no-write-rate"))
def test_a_partly_priced_call_says_how_much_is_unpriced(select):
    assert select(f"{COSTS}, unpriced_tokens") == [money("0.0001", "0.0001", "0", "0.001", "0.00025", 400)]


def test_growing_calls_under_one_turn_number_are_steps_not_retries(books):
    sizes = {1: 1000, 2: 1500, 3: 1500, 4: 2000}
    books.load([call(1, size, 100, minute=minute, fixed=400) for minute, size in sizes.items()])
    # The third call only repeats the second. History is the step before and its reply, less the fixed 400.
    assert books.rows("select history_tokens from history_allocations order by 1") == [(0,), (700,), (700,), (1200,)]
