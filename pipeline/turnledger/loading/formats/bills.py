"""Providers' usage and cost exports, and a sheet typed from an invoice. Only the fields named here are read."""

import re
from typing import Any

from turnledger.loading.formats.base import Columns, Destination, Format, JsonReader, TableReader, squashed, text
from turnledger.loading.streams import UnreadableError

BILL_ROWS = Destination(
    "bill_rows",
    "check_bill_rows",
    text("report", "starts", "ends", "provider", "charge", "model", "service_tier", "region", "token_class")
    | text("quantity", "amount", "list_amount", "currency", "account_kind", "account", "api_key")
    | dict.fromkeys(("has_more", "has_special_rate", "is_in_cents", "is_typed"), "boolean")
    | dict.fromkeys(("page_number", "unit_tokens"), "bigint")
    | {"less_quantities": "varchar[]"},
)

OPENAI_FIELDS = (
    "model", "batch", "service_tier", "input_tokens", "input_cached_tokens", "input_cache_write_tokens",
    "input_cache_write_12h_tokens", "output_tokens", "line_item", "token_type", "quantity", "quantity_unit",
    "project_id", "organization_id", "api_key_id",
)  # fmt: skip
OPENAI_TIMES = ("start_time", "end_time", "start_time_iso", "end_time_iso")
OPENAI_RESULTS = {"organization.usage.completions.result", "organization.costs.result", None}
OPENAI_RESULT = text(*OPENAI_FIELDS) | {"amount": text("value", "currency"), "list_amount": text("value")}
ANTHROPIC_RESULT = text(
    "model", "service_tier", "context_window", "inference_geo", "speed", "uncached_input_tokens",
    "cache_read_input_tokens", "output_tokens", "amount", "list_amount", "currency", "cost_type", "token_type",
    "workspace_id",
) | {"cache_creation": text("ephemeral_5m_input_tokens", "ephemeral_1h_input_tokens")}  # fmt: skip
CONSOLE_COLUMNS = (
    "usage_date_utc", "model", "model_version", "usage_type", "context_window", "inference_geo", "speed",
    "usage_input_tokens_no_cache", "usage_input_tokens_cache_write_5m", "usage_input_tokens_cache_write_1h",
    "usage_input_tokens_cache_read", "usage_output_tokens", "token_type", "cost_usd", "list_price_usd", "cost_type",
    "workspace", "api_key",
)  # fmt: skip
CUR_COLUMNS = (
    "line_item_usage_start_date", "line_item_usage_end_date", "line_item_line_item_type", "line_item_usage_type",
    "line_item_usage_amount", "pricing_unit", "line_item_unblended_cost", "line_item_net_unblended_cost",
    "line_item_currency_code", "line_item_product_code", "product_name", "product", "line_item_usage_account_id",
)  # fmt: skip
FOCUS_COLUMNS = (
    "charge_period_start", "charge_period_end", "charge_category", "charge_description", "billed_cost", "list_cost",
    "billing_currency", "consumed_quantity", "consumed_unit", "pricing_quantity", "pricing_unit", "provider_name",
    "service_provider_name", "service_category", "service_name", "sku_id", "sku_meter", "tags", "x_usage_type",
    "x_service_code", "x_model", "x_token_class", "x_service_tier", "billing_account_id", "sub_account_id",
)  # fmt: skip
INVOICE_AMOUNTS = ("amount", "amount_usd", "amount_eur", "amount_gbp")
INVOICE_COLUMNS = ("day", "month", "provider", "model", "currency", "account", *INVOICE_AMOUNTS)
INVOICE_SYNONYMS = {"date": "day", "period": "day", "dayormonth": "day", "vendor": "provider"}


def _is_focus_header(names: list[str]) -> bool:
    if _has(names, "x_billed_cost_basis"):
        raise UnreadableError(
            "is turnledger's own FOCUS export, which would tie the ledger to itself; load the provider's"
        )
    return _has(names, "billed_cost")


def _page(times: tuple[str, str], result: dict[str, Any]) -> dict[str, Any]:
    return {"has_more": "varchar", "data": [text(*times) | {"results": [result]}]}


def _results(record: dict[str, Any], time: str) -> list[dict[str, Any]] | None:
    """None unless the record is a page of buckets that have this field."""
    buckets = record.get("data")
    if not isinstance(buckets, list) or not buckets:
        return None
    if not all(isinstance(one, dict) and time in one and isinstance(one.get("results"), list) for one in buckets):
        return None
    return [result for bucket in buckets for result in bucket["results"] if isinstance(result, dict)]


def _is_openai_page(record: dict[str, Any]) -> bool:
    results = _results(record, "start_time")
    return results is not None and all(result.get("object") in list(OPENAI_RESULTS) for result in results)


def _has(names: list[str], *wanted: str) -> bool:
    return any(squashed(name) in names for name in wanted)


def _is_openai_header(names: list[str]) -> bool:
    is_empty_export = set(filter(None, names)) == set(map(squashed, OPENAI_TIMES))
    is_usage = _has(names, "num_model_requests", "start_time_iso") and _has(names, "output_tokens")
    return _has(names, "start_time") and (is_empty_export or is_usage or _has(names, "amount_value"))


def _is_invoice_header(names: list[str]) -> bool:
    return _has(names, "day", "month") and _has(names, *INVOICE_AMOUNTS) and _has(names, "provider", "model")


def _cur_name(name: str) -> str:
    """The legacy report writes lineItem/UsageType and product/ProductName."""
    return re.sub(r"(?i)^product[/_](?=product_?name)", "", name).replace("/", "_")


def _invoice_name(name: str) -> str:
    plain = squashed(re.sub(r"[():*]", "", name).replace("€", "eur").replace("£", "gbp").replace("$", "usd"))
    return INVOICE_SYNONYMS.get(plain, plain)


def _bill(name: str, columns: Columns, pages: JsonReader | None = None, rank: int = 20) -> Format:
    table = TableReader(f"bill_{name.removesuffix('_bill')}_table", columns)
    return Format(name, BILL_ROWS, pages, table, macros=("bill_macros",), rank=rank)


FORMATS = [
    _bill(
        "openai_bill",
        Columns((*OPENAI_TIMES, *OPENAI_FIELDS, "amount_value", "amount_currency"), _is_openai_header, "start_time"),
        JsonReader("bill_openai_json", _page(("start_time", "end_time"), OPENAI_RESULT), _is_openai_page),
    ),
    _bill(
        "anthropic_bill",
        Columns(CONSOLE_COLUMNS, lambda names: _has(names, "usage_date_utc"), "usage_date_utc"),
        JsonReader(
            "bill_anthropic_json",
            _page(("starting_at", "ending_at"), ANTHROPIC_RESULT),
            lambda record: _results(record, "starting_at") is not None,
        ),
    ),
    _bill("aws_cur", Columns(CUR_COLUMNS, lambda names: _has(names, CUR_COLUMNS[0]), CUR_COLUMNS[0], _cur_name)),
    _bill("focus", Columns(FOCUS_COLUMNS, _is_focus_header, "charge_period_start")),
    _bill("invoice", Columns(INVOICE_COLUMNS, _is_invoice_header, "day", _invoice_name), rank=90),
]
