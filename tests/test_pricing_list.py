"""List prices: equal to genai-prices, kept across its upgrades, and looked up only for new names."""

import random
import subprocess
import sys
from datetime import UTC, datetime, time, timedelta
from decimal import Decimal

import pytest
from genai_prices import Usage, calc_price
from genai_prices.data import providers
from genai_prices.types import ModelPrice

from books import event
from turnledger.errors import TurnledgerError
from turnledger.pricing import price_list

TIER_KEYS = {"processing", "service_tier", "speed"}
FIRST, LAST = datetime(2025, 1, 1, tzinfo=UTC), datetime(2026, 12, 31, tzinfo=UTC)


def conditions(model):
    return [*(model.prices if isinstance(model.prices, list) else []), *(model.price_variants or [])]


def moments(model, rng):
    """A random time, and both sides of every change of price."""
    found = [FIRST + (LAST - FIRST) * rng.random()]
    for rule in (entry.constraint for entry in conditions(model) if entry.constraint):
        if hasattr(rule, "start_date"):
            edges = [datetime.combine(rule.start_date, time(), UTC)]
        else:
            edges = [datetime.combine(found[0].date(), clock) for clock in (rule.start_time, rule.end_time)]
        found += [edge - timedelta(seconds=back) for edge in edges for back in (0, 1)]
    return sorted({moment for moment in found if FIRST <= moment <= LAST})


def random_usage(prices, rng):
    thresholds = [tier.start for tier in getattr(prices.input_mtok, "tiers", ())]
    size = rng.choice([rng.randrange(1, 400_000), *thresholds, *(start + 1 for start in thresholds)])
    read, write, long = (rng.randrange(size // 3 + 1) for _ in range(3))
    output = rng.randrange(5000) if prices.output_mtok is not None else 0
    searches = rng.randrange(3) if prices.web_searches_kcount is not None else 0
    reasoning = rng.randrange(output + 1)
    fields = {"input": size, "read": read, "write": write, "long": long, "output": output}
    return fields | {"reasoning_tokens_actual": reasoning, "web_searches_actual": searches}, Usage(
        input_tokens=size,
        cache_read_tokens=read,
        cache_write_tokens=write + long,
        cache_write_1h_tokens=long,
        output_tokens=output,
        output_reasoning_tokens=reasoning,
        web_searches=searches,
    )


def test_list_priced_calls_equal_genai_prices(books):
    rng = random.Random(20260812)
    records, expected = [], {}
    for provider, model in ((seller, model) for seller in providers for model in seller.models):
        is_chosen = conditions(model) or provider.id in ("anthropic", "openai", "aws") or rng.random() < 0.1
        if not is_chosen or provider.find_model(model.id) is not model:
            continue
        for moment in moments(model, rng):
            variants = [
                one for one in model.price_variants or [] if not one.constraint or one.constraint.active(moment)
            ]
            for context in [{}, *(one.when for one in variants if one.when.keys() <= TIER_KEYS)]:
                prices = model.get_prices(moment, context)
                if prices.input_mtok is None:
                    continue
                fields, usage = random_usage(prices, rng)
                name, tier = f"call{len(records)}", next(iter(context.values()), None)
                call = {"model": model.id, "provider": provider.id, "service_tier": tier, "at": moment.isoformat()}
                records.append(event(request_id=name, **call, **fields))
                options = {"provider_id": provider.id, "genai_request_timestamp": moment, "price_context": context}
                expected[name] = (call, calc_price(usage, model.id, **options).total_price)
    assert len(records) > 1000
    assert books.load(records).rejected == 0
    costs = dict(books.rows("select request_id, cost from calls where rate_source = 'list' and unpriced_tokens = 0"))
    # The ledger keeps a rate per million to 12 places; a few listed rates have more.
    wrong = [
        (call, cost, costs.get(name))
        for name, (call, cost) in expected.items()
        if name not in costs or abs(costs[name] - cost) > Decimal("1e-12")
    ]
    assert wrong == []


def test_upgrading_the_list_reprices_nothing_until_a_refresh(books, monkeypatch):
    assert books.load([event(model="gpt-4o", input=1_000_000)]).totals.cost == Decimal("2.5")
    [openai] = [provider for provider in providers if provider.id == "openai"]
    monkeypatch.setattr(openai.find_model("gpt-4o"), "prices", ModelPrice(input_mtok=Decimal(1)))
    monkeypatch.setattr(price_list, "installed_version", lambda: "99.0")
    totals = books.load([event(model="gpt-4o-2024-08-06", input=1_000_000)], name="more.jsonl").totals
    assert (totals.cost, totals.has_older_list_prices) == (5, True)
    totals = books.project.load(refresh_list_prices=True).totals
    assert (totals.cost, totals.has_older_list_prices) == (2, False)


def test_the_list_is_imported_only_for_a_new_name(books):
    books.load([event(model="gpt-4o", input=1), event(input=1)], settings="discounts = { anthropic = 10 }")
    books.write("more.jsonl", [event(model="gpt-4o", input=2), event(input=2)])
    script = (
        "import sys, turnledger; print(turnledger.Project().load('more.jsonl').records, 'genai_prices' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=books.path, capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["2", "False"]


def test_a_discount_under_a_name_the_list_does_not_use_is_refused(books):
    with pytest.raises(TurnledgerError, match=r"discounts\.bedrock is not a provider.*Write it as aws"):
        books.load([event(input=1)], settings="discounts = { bedrock = 10 }")


def test_a_row_for_a_tier_that_the_list_lacks_covers_only_the_lowest_band(books):
    batch = {"at": "2026-01-12T12:00:00Z", "model": "claude-sonnet-4-5", "service_tier": "batch", "output": 0}
    rates = "model,service_tier,above_tokens,input\nclaude-sonnet-4-5,batch,,1.5\n"
    totals = books.load([event(**batch, input=size) for size in (200_000, 300_000)], rates=rates).totals
    assert (totals.cost, totals.unpriced_tokens) == (Decimal("0.3"), 300_000)
    assert "claude-sonnet-4-5,batch,200000,RATE" in books.cli("load", "logs").stderr
    books.write("rates.csv", rates + "claude-sonnet-4-5,batch,200000,3\n")
    assert books.value("select sum(cost) from calls") == Decimal("1.2")
