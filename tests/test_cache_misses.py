"""What was paid above the read rate for a prefix that the stream had already cached."""

import pytest

from cases import Cases, cached, call, money, selector

given = Cases()
OPENING = cached(1, 10_000, 500, write=10_000, fixed=2000)
LONG_OPENING = cached(1, 10_000, 500, long=10_000, fixed=2000)


@pytest.fixture(scope="module")
def ledger(module_books):
    return given.load(module_books)


@pytest.fixture
def select(ledger, request):
    return selector(ledger, request, "cache_misses", "cause")


@pytest.fixture
def misses(select):
    return select("cause, missed_tokens, cost")


def miss(cause, tokens, cost):
    return (cause, *money(tokens, cost))


@given(OPENING, cached(2, 11_000, read=10_000, write=1000))
def test_a_first_write_and_a_full_read_are_no_miss(select, misses):
    assert misses == []
    assert select("cache_miss_cost", view="history_allocations", order="1") == [(0,), (0,)]


@given(OPENING, cached(2, 11_000, write=11_000, minute=6.01))
def test_idle_past_five_minutes(misses):
    assert misses == [miss("idle", 10_000, "0.0575")]  # 10,000 × (6.25 − 0.50)


@given(OPENING, cached(2, 11_000, read=2000, write=9000, minute=6))
def test_within_the_lifetime_the_prefix_changed(misses):
    assert misses == [miss("prefix_changed", 8000, "0.046")]


@given(
    LONG_OPENING,
    cached(2, 10_000, read=10_000),
    cached(3, 10_000, long=10_000, minute=60),
    cached(4, 10_000, read=4000, long=6000, minute=121),
)
def test_a_long_write_lasts_an_hour(misses):
    assert misses == [miss("idle", 6000, "0.057"), miss("prefix_changed", 10_000, "0.095")]


@given(
    cached(1, 10_000, read=8000, provider="openai"),
    cached(2, 11_000, read=1000, provider="openai", minute=20),
    cached(3, 12_000, provider="openai", minute=51),
)
def test_openai_keeps_a_prefix_for_half_an_hour(misses):
    assert misses == [miss("idle", 1000, "0.0045"), miss("prefix_changed", 7000, "0.0315")]  # At 5 − 0.50


@given(OPENING, cached(2, 11_000, write=11_000, model="cached-too"))
def test_a_model_change(misses):
    assert misses == [miss("model_change", 10_000, "0.0575")]


@given(OPENING, cached(2, 4000, read=2000, write=2000, compaction_triggered=True, actual_basis="post_compaction"))
def test_a_compaction(misses):
    assert misses == [miss("compaction", 2000, "0.0115")]


@given(OPENING, cached(2, 11_000, write=11_000, model="cached-too", minute=30))
def test_idle_is_named_before_other_causes(misses):
    assert misses == [miss("idle", 10_000, "0.0575")]


@given(OPENING, cached(2, 11_000, write=11_000, estimate=11_000, fixed=2000, new=6000))
def test_new_content_is_never_a_miss(misses):
    assert misses == [miss("prefix_changed", 5000, "0.02875")]


@given(OPENING, call(2, 11_000, model="cached"))
def test_no_miss_is_claimed_without_cache_fields(select, misses):
    assert misses == []
    assert select("cache_miss_cost", view="history_allocations", order="turn_number")[1] == (None,)


@given(cached(1, 10_000), cached(2, 11_000))
def test_what_was_never_cached_is_no_miss(misses):
    assert misses == []


@given(OPENING, cached(1, 10_000, write=10_000, stream="sub", minute=2))
def test_another_streams_cache_is_no_miss(misses):
    assert misses == []


@given(OPENING | {"model": "no-write-rate"}, cached(2, 11_000, write=11_000, model="no-write-rate"))
def test_an_unpriced_miss_has_tokens_and_no_cost(select):
    assert select("missed_tokens, cost, unpriced_calls") == [(10_000, None, 1)]
