"""Writes one true bill in each provider's format, from the providers' descriptions of them."""

import csv
import io
import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal

CENT = Decimal("0.01")
SECRETS = {"api_key": "key-of-alice", "user_email": "alice@example.com", "account": "123456789012"}


@dataclass(frozen=True)
class Item:
    """A line of the true bill. A search has no model or class."""

    day: date
    model: str | None
    kind: str | None
    tokens: int
    amount: Decimal
    tier: str = "standard"


def as_csv(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def unix(day):
    return int(datetime(day.year, day.month, day.day, tzinfo=UTC).timestamp())


def iso(day, later=0):
    return f"{day + timedelta(later)}T00:00:00Z"


def cents(amount):
    return amount.quantize(CENT, ROUND_HALF_UP)


def usage(items):
    """(day, model, tier, counts by class)"""
    groups = defaultdict(lambda: defaultdict(int))
    for item in items:
        if item.kind:
            groups[item.day, item.model, item.tier][item.kind] += item.tokens
    return [(*key, counts) for key, counts in groups.items()]


def pages(results, times, per_page=7):
    """JSON Lines of pages, from (day, result). Decimals are written as bare numbers."""
    days = sorted({day for day, _ in results})
    buckets = [times(day) | {"results": [result for at, result in results if at == day]} for day in days]
    starts = range(0, len(buckets), per_page)
    written = [{"data": buckets[at : at + per_page], "has_more": at != starts[-1]} for at in starts]
    text = "".join(json.dumps(page, default=lambda number: f"<{number:f}>") + "\n" for page in written)
    return text.replace('"<', "").replace('>"', "")


def openai_times(day):
    return {"start_time": unix(day), "end_time": unix(day) + 86400}


def anthropic_times(day):
    return {"starting_at": iso(day), "ending_at": iso(day, 1)}


def openai_usage(items):
    return [
        (day, {
            "model": model, "batch": tier == "batch", "num_model_requests": 1, "user_id": SECRETS["user_email"],
            "input_tokens": counts["input"] + counts["cache_read"], "input_cached_tokens": counts["cache_read"],
            "output_tokens": counts["output"], "service_tier": "default",
        })
        for day, model, tier, counts in usage(items)
    ]  # fmt: skip


def line_item(item):
    kind = {"input": "input", "cache_read": "cached input", "output": "output"}.get(item.kind)
    return f"{'batch | ' * (item.tier == 'batch')}{item.model}, {kind}" if kind else "web search tool calls"


def openai_api(items):
    costs = [(i.day, {"amount": {"value": i.amount, "currency": "usd"}, "line_item": line_item(i)}) for i in items]
    return {"usage.json": pages(openai_usage(items), openai_times), "costs.json": pages(costs, openai_times)}


def openai_dashboard(items):
    used = [
        openai_times(day) | {name: float(value) if type(value) is int else value for name, value in row.items()}
        for day, row in openai_usage(items)
    ]
    costs = [
        openai_times(item.day) | {
            "amount_value": f"{item.amount:.30f}", "amount_currency": "usd", "quantity": float(item.tokens),
            "quantity_unit": "tokens" if item.kind else "calls", "line_item": line_item(item),
            "user_email": SECRETS["user_email"],
        }
        for item in items
    ]  # fmt: skip
    return {"usage.csv": as_csv(used), "cost.csv": as_csv(costs)}


def anthropic_api(items):
    names = {"input": "uncached_input_tokens", "cache_read": "cache_read_input_tokens", "output": "output_tokens"}
    used = [
        (day, {"model": model, "service_tier": tier, "account_id": SECRETS["account"]}
         | {name: counts[kind] for kind, name in names.items()})
        for day, model, tier, counts in usage(items)
    ]  # fmt: skip
    costs = [
        (item.day, {
            "amount": f"{item.amount * 100:f}", "currency": "USD", "model": item.model, "service_tier": item.tier,
            "cost_type": "tokens" if item.kind else "web_search", "token_type": names.get(item.kind),
        })
        for item in items
    ]  # fmt: skip
    return {"usage.json": pages(used, anthropic_times), "costs.json": pages(costs, anthropic_times)}


def display_name(model):
    """claude-sonnet-4-5 is Claude Sonnet 4.5."""
    maker, family, *version = model.split("-")
    return f"{maker.title()} {family.title()} {'.'.join(version)}"


def anthropic_console(items):
    used = [
        {
            "usage_date_utc": day, "model_version": model, "api_key": SECRETS["api_key"], "usage_type": tier,
            "usage_input_tokens_no_cache": counts["input"], "usage_input_tokens_cache_read": counts["cache_read"],
            "usage_output_tokens": counts["output"],
        }
        for day, model, tier, counts in usage(items)
    ]  # fmt: skip
    names = {"input": "input_no_cache", "cache_read": "input_cache_read", "output": "output"}
    costs = [
        {
            "usage_date_utc": item.day, "model": display_name(item.model) if item.kind else "--",
            "api_key": SECRETS["api_key"], "usage_type": "batch" if item.tier == "batch" else "message",
            "context_window": "≤ 200k", "token_type": names.get(item.kind, "--"), "cost_usd": cents(item.amount),
            "cost_type": "token" if item.kind else "web_search",
        }
        for item in items
    ]  # fmt: skip
    return {"usage.csv": as_csv(used), "cost.csv": "\ufeff" + as_csv(costs)}


def bedrock_rows(items):
    """(item, usage type, product, millions of tokens)"""
    names = {"input": "InputTokenCount", "cache_read": "CacheReadInputTokenCount", "output": "OutputTokenCount"}
    for item in items:
        if item.kind:
            meter = f"USE1-MP:USE1_{names[item.kind]}_Global{'_Batch' * (item.tier == 'batch')}-Units"
            yield item, meter, f"{display_name(item.model)} (Amazon Bedrock Edition)", Decimal(item.tokens) / 10**6
        else:
            yield item, "USE1-Guardrail-ContentPolicyUnitsConsumed", "Amazon Bedrock", 1
    yield Item(items[0].day, None, None, 0, Decimal(999)), "USE1-BoxUsage:m5.large", "Amazon EC2", 24


def aws_cur(items):
    rows = [
        {
            "line_item_usage_start_date": iso(item.day), "line_item_usage_end_date": iso(item.day, 1),
            "line_item_usage_account_id": SECRETS["account"], "line_item_line_item_type": "Usage",
            "line_item_usage_type": meter, "line_item_usage_amount": quantity, "pricing_unit": "Units",
            "line_item_unblended_cost": item.amount, "product": json.dumps({"product_name": product}),
        }
        for item, meter, product, quantity in bedrock_rows(items)
    ]  # fmt: skip
    return {"cur-00001.csv": as_csv(rows[::2]), "cur-00002.csv": as_csv(rows[1::2])}


def focus_row(item):
    return {
        "BilledCost": item.amount, "BillingCurrency": "USD", "BillingAccountId": SECRETS["account"],
        "ChargeCategory": "Usage", "ChargePeriodStart": iso(item.day), "ChargePeriodEnd": iso(item.day, 1),
    }  # fmt: skip


def aws_focus(items):
    rows = [
        focus_row(item) | {
            "ProviderName": "AWS", "ServiceName": product, "SkuMeter": meter, "ConsumedQuantity": quantity,
            "ConsumedUnit": "1M tokens" if item.kind else "Hours",
        }
        for item, meter, product, quantity in bedrock_rows(items)
    ]  # fmt: skip
    return {"focus.csv": as_csv(rows)}


def focus(items):
    rows = [
        focus_row(item) | {
            "ProviderName": "Anthropic", "ServiceCategory": "AI and Machine Learning",
            "ChargeDescription": f"{item.model} {item.tier} {item.kind}" if item.kind else "Web search",
            "PricingQuantity": Decimal(item.tokens) / 1000, "PricingUnit": "1000 Tokens" if item.kind else "Requests",
        }
        for item in items
    ]  # fmt: skip
    return {"focus.csv": as_csv(rows)}


def invoice(items):
    amounts = defaultdict(Decimal)
    for item in items:
        amounts[item.day, item.model or "Web search"] += item.amount
    rows = [
        {"Day": day, "Provider": "Anthropic", "Model": model, "Amount": f"${cents(amount):,}"}
        for (day, model), amount in amounts.items()
    ]
    return {"invoice.csv": as_csv(rows)}
