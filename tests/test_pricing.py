"""Which rate a call takes. Amounts are worked out by hand; list prices are those of the pinned genai-prices."""

from datetime import datetime, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import pytest

from books import REFERENCE_EVENT, event

M = 1_000_000
NOVEMBER = "2026-11-01T12:00:00Z"
SONNET = "claude-sonnet-4-5"  # Listed at 3 / 15 with reads at 0.30; above 200,000 at 6 / 22.5; half in a batch.
RATES = f"""\
model,provider,region,service_tier,above_tokens,valid_from,valid_until,input,cache_read,output,reasoning,tool,\
web_search_per_thousand,request_per_thousand
configured-model,,,,,,,3,,15,,,,
m1,,,,,,,3,0.3,15,,,,
m1,,eu,,,,,4,,,,,,
m1,acme,,,,,,5,,,,,,
m1,,,batch,,,,1.5,,,,,,
m1-20260101,,,,,,,7,,,,,,
midday,,,,,,,5,,,,,,
midday,,,,,2026-08-12T12:00:00Z,,4,,,,,,
term,,,,,2026-08-01,2026-09-01,2,,,,,,
banded,,,,,,,3,0.3,15,,,,
banded,,,,1000,,,6,0.6,22.5,,,,
thinker,,,,,,,,,10,20,,,
fees,,,,,,,1,,,,2,10,5
free,,,,,,,0,,0,,,,
fine,,,,,,,0.000000000001,,,,,,
{SONNET},,,,,,,2,,10,,,,
gpt-4o,Azure OpenAI,,,,,,2,,,,,,
"""
SETTINGS = """
timezone = "America/New_York"
aliases = { "My-Deployment" = "m1", "listed-deployment" = "gpt-4o" }
discounts = { openai = 12.5 }
"""
# Each case is a workload: its call, then cost, source and unpriced tokens.
CASES = {
    "reference_record": (REFERENCE_EVENT, "0.05124", "contract", 0),
    "just_before_a_change": ({"model": "midday", "input": M, "at": "2026-08-12T11:59:59.999999Z"}, "5", "contract", 0),
    "at_a_change": ({"model": "midday", "input": M}, "4", "contract", 0),
    "before_local_first_day": ({"model": "term", "input": M, "at": "2026-08-01T03:59:59Z"}, None, "unpriced", M),
    "on_local_first_day": ({"model": "term", "input": M, "at": "2026-08-01T04:00:00Z"}, "2", "contract", 0),
    "on_local_last_day": ({"model": "term", "input": M, "at": "2026-09-01T03:59:59Z"}, "2", "contract", 0),
    "at_valid_until": ({"model": "term", "input": M, "at": "2026-09-01T04:00:00Z"}, None, "unpriced", M),
    "region_with_a_row": ({"input": M, "region": "EU"}, "4", "contract", 0),
    "region_without": ({"input": M, "region": "us"}, "3", "contract", 0),
    "provider_with_a_row": ({"input": M, "provider": "Acme"}, "5", "contract", 0),
    "tier_with_a_row": ({"input": M, "service_tier": "Batch"}, "1.5", "contract", 0),
    "blank_tier_is_only_standard": ({"input": M, "service_tier": "flex"}, None, "unpriced", M),
    "dated_spelling": ({"model": "M1-2026-03-04", "input": M}, "3", "contract", 0),
    "dated_spelling_with_a_row": ({"model": "m1-20260101", "input": M}, "7", "contract", 0),
    "resemblance": ({"model": "m1-mini", "input": M}, None, "unpriced", M),
    "alias": ({"model": "my-deployment", "input": M}, "3", "contract", 0),
    # 1 x 6 + 1,000 x 0.6 + 10 x 22.5
    "reads_reach_a_band": ({"model": "banded", "input": 1001, "read": 1000, "output": 10}, "0.000831", "contract", 0),
    "output_reaches_no_band": ({"model": "banded", "input": 1000, "output": 1000}, "0.018", "contract", 0),
    "reasoning_rate": ({"model": "thinker", "output": M, "reasoning_tokens_actual": M // 4}, "12.5", "contract", 0),
    # 1 + 2 + 3 x 0.01 + 0.005
    "fees": ({"model": "fees", "input": M, "tool_tokens_actual": M, "web_searches_actual": 3}, "3.035", "contract", 0),
    "a_rate_of_zero": ({"model": "free", "input": M, "output": M}, "0", "contract", 0),
    "eighteen_places": ({"model": "fine", "input": 1}, "1e-18", "contract", 0),
    "class_with_no_rate": ({"input": M + 50, "write": 50}, "3", "contract", 50),
    "output_unknown": ({"input": M}, "3", "contract", 0),
    "no_actual": ({"estimate": M}, None, None, 0),
    "contract_beats_list": ({"model": f"{SONNET}-20250929", "input": 1000}, "0.002", "contract", 0),
    "the_lists_naming_rules": ({"model": f"anthropic/{SONNET}", "input": 1000}, "0.002", "contract", 0),
    "class_from_the_list": ({"model": SONNET, "input": 2000, "read": 1000}, "0.0023", "contract+list", 0),
    "listed_tier": ({"model": SONNET, "input": 1000, "service_tier": "batch", "at": NOVEMBER}, "0.0015", "list", 0),
    "tier_before_the_list_has_it": ({"model": SONNET, "input": 1000, "service_tier": "batch"}, None, "unpriced", 1000),
    "band_from_the_list": ({"model": SONNET, "input": 200_001}, "1.200006", "list", 0),
    "discount": ({"model": "gpt-4o", "input": M}, "2.1875", "list", 0),  # 2.5 less an eighth
    "alias_of_a_listed_model": ({"model": "listed-deployment", "input": M}, "2.1875", "list", 0),
    "parents_rate": ({"model": "gpt-4o", "input": M, "long": M}, "2.1875", "list", 0),
    "tier_the_list_lacks": ({"model": "gpt-4o", "input": M, "service_tier": "flex"}, None, "unpriced", M),
    "providers_other_name": ({"model": "gpt-4o", "input": M, "provider": "azure"}, "2", "contract", 0),
    "unlisted_provider": ({"model": "gpt-4o", "input": M, "provider": "acme"}, None, "unpriced", M),
    "regional_uplift": ({"model": "claude-opus-4-6", "input": M // 10, "region": "us"}, "0.55", "list", 0),
    "no_uplift_on_older_models": ({"model": "claude-haiku-4-5", "input": M // 10, "region": "us"}, "0.1", "list", 0),
}  # fmt: skip


@pytest.fixture(scope="module")
def calls(module_books):
    records = [event(**fields | {"workload": case}) for case, (fields, *_) in CASES.items()]
    assert module_books.load(records, rates=RATES, settings=SETTINGS).rejected == 0
    return {call["workload"]: call for call in module_books.dicts("select * from calls")}


@pytest.mark.parametrize("case", CASES)
def test_price(calls, case):
    _, cost, source, unpriced = CASES[case]
    call = calls[case]
    assert (call["cost"], call["rate_source"], call["unpriced_tokens"]) == (cost and Decimal(cost), source, unpriced)


def test_a_missing_provider_follows_from_the_model(calls):
    assert [calls[case]["provider"] for case in ("discount", "contract_beats_list", "alias")] == [
        "openai",
        "anthropic",
        None,
    ]


def test_spend_that_assumes_no_cache_is_counted(calls, module_books):
    sql = "select cost_assumed_uncached from daily_spend where workload in ('alias', 'reference_record') order by all"
    assert module_books.rows(sql) == [(3,), (None,)]


def test_dollar_list_prices_are_not_used_in_another_currency(books):
    totals = books.load([event(model="gpt-4o", input=M)], settings='currency = "EUR"').totals
    assert (totals.cost, totals.unpriced_tokens) == (None, M)


def test_editing_or_deleting_the_rates_reprices_the_past(books):
    assert books.load([event(model="gpt-4o", input=M)], rates="model,input\ngpt-4o,2\n").totals.cost == 2
    books.write("rates.csv", "model,input\ngpt-4o,1\n")
    assert books.project.load().totals.cost == 1
    (books.path / "rates.csv").unlink()
    assert books.project.load().totals.cost == Decimal("2.5")


@pytest.mark.parametrize(
    ("zone", "start"),
    [("Asia/Kathmandu", "2026-03-28"), ("Europe/London", "2026-03-28"), ("Atlantic/Azores", "2026-10-24")],
)
def test_days_follow_odd_offsets_and_clock_changes(books, zone, start):
    first = datetime.fromisoformat(f"{start}T00:00:00Z")
    moments = [first + timedelta(minutes=15 * step, seconds=-back) for step in range(300) for back in (1, 0)]
    books.load([event(at=moment.isoformat(), input=1) for moment in moments], settings=f'timezone = "{zone}"')
    days = books.rows("select day from calls order by event_time")
    assert days == [(moment.astimezone(ZoneInfo(zone)).date(),) for moment in moments]
