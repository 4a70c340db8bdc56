"""Flattens genai-prices into the ledger's own tables, once per model name, so that pricing itself is SQL."""

import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from functools import cache
from importlib import import_module
from importlib.metadata import version
from itertools import pairwise, product
from threading import Thread
from typing import TYPE_CHECKING, Any

from turnledger.errors import TurnledgerError, did_you_mean
from turnledger.ledger import Connection, fetch_dicts, insert_rows, note_state_changed, read_info, write_info
from turnledger.settings import SETTINGS_FILE, Settings

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo, Provider

# Each class's price keys, its own first: within the list, a class with no rate takes its parent's.
PRICE_KEYS = {
    "input": ("input_mtok",),
    "cache_read": ("cache_read_mtok", "input_mtok"),
    "cache_write": ("cache_write_mtok", "input_mtok"),
    "cache_write_long": ("cache_write_1h_mtok", "cache_write_mtok", "input_mtok"),
    "output": ("output_mtok",),
    "reasoning": ("output_reasoning_mtok", "output_mtok"),
    "audio_input": ("input_audio_mtok", "input_mtok"),
    "audio_cache_read": ("cache_audio_read_mtok", "cache_read_mtok", "input_audio_mtok", "input_mtok"),
    "audio_output": ("output_audio_mtok", "output_mtok"),
    "image_output": ("output_image_mtok", "output_mtok"),
    "web_search": ("web_searches_kcount",),
    "file_search": ("storage_searches_kcount",),
    "request": ("requests_kcount",),
}
BEDROCK_ID = re.compile(r"arn:aws|([a-z-]+\.)?(anthropic|amazon|meta|mistral|cohere|ai21|deepseek|openai|qwen)\.")
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(9000, 1, 1)
DAY_SECONDS = 86_400


@cache
def installed_version() -> str:
    return version("genai-prices")


def import_list_early(connection: Connection) -> None:
    """A first build will need the list, which Python can import while DuckDB works on the models before it."""
    if connection.execute("select 1 from facts where not exists (from list_models) limit 1").fetchall():
        Thread(target=import_module, args=["genai_prices.data"]).start()


def look_up_models(connection: Connection, settings: Settings, keys: str = "price_keys") -> None:
    """Adds the names in the table `keys` that the ledger has not asked this version of the list about."""
    connection.execute("delete from list_models where list_model is null and list_version <> ?", [installed_version()])
    names = fetch_dicts(
        connection,
        f"select model, logged_provider from {keys} except select model, logged_provider from list_models",
    )
    kept = set(connection.execute("select distinct provider, list_model from list_rates").fetchall())
    rates: list[dict[str, Any]] = []
    for name in names:
        provider, model = _find(name["model"], name["logged_provider"])
        name |= {"list_version": installed_version(), "provider": provider.id if provider else None}
        name["provider"] = name["provider"] or name["logged_provider"] or None
        if provider and model:
            name |= {"list_model": model.id, "context_window_tokens": model.context_window}
            if (provider.id, model.id) not in kept:
                kept.add((provider.id, model.id))
                rates += _flatten(provider, model)
    insert_rows(connection, "list_models", names)
    insert_rows(connection, "list_rates", rates)
    _check_discounts(connection)


def _check_discounts(connection: Connection) -> None:
    """A discount under a misspelt provider would silently never apply."""
    unused = connection.execute("select provider from discounts except select provider from list_models").fetchall()
    names = {name for (name,) in unused}
    # Importing the list is slow, so a name that passed once is not checked again.
    for name in sorted(names - set(read_info(connection).get("checked_discounts", "").split(","))):
        from genai_prices.data import providers

        if name not in (known := [provider.id for provider in providers]):
            listed = list_provider(name)
            raise TurnledgerError(
                f"{SETTINGS_FILE}: discounts.{name} is not a provider of the price list. "
                + (f"Write it as {listed}." if listed else did_you_mean(name, known))
            )
    write_info(connection, checked_discounts=",".join(sorted(names)))


def list_provider(name: str) -> str | None:
    """The list's id for a provider: `aws` for "Amazon Bedrock"."""
    from genai_prices.data import providers
    from genai_prices.data_snapshot import find_provider_by_id

    # The list would take "Azure OpenAI" for OpenAI, whose name it contains.
    found = find_provider_by_id(providers, "azure" if "azure" in name else name)
    return found.id if found else None


def forget_list_prices(connection: Connection) -> None:
    connection.execute("delete from list_models; delete from list_rates")
    note_state_changed(connection)


def _find(model_name: str, provider_name: str) -> "tuple[Provider | None, ModelInfo | None]":
    from genai_prices.data_snapshot import get_snapshot

    snapshot = get_snapshot()
    name = model_name.lower().removeprefix("models/")
    prefix, slash, bare_name = name.partition("/")
    routed_to = "aws" if BEDROCK_ID.match(name) else list_provider(prefix) if slash else None
    provider_id = (list_provider(provider_name) or provider_name) if provider_name else routed_to
    try:
        provider = snapshot.find_provider(name, provider_id, None)
    except LookupError:
        return None, None
    model = provider.find_model(name, all_providers=snapshot.providers)
    if model is None and slash and routed_to == provider.id:
        model = provider.find_model(bare_name, all_providers=snapshot.providers)
    return provider, model


def _flatten(provider: "Provider", model: "ModelInfo") -> Iterator[dict[str, Any]]:
    """Asks the library for its prices in every stretch of time over which they are constant."""
    # A provider that resells another's model has that one's standard prices, but not its tiers.
    variants = (model.price_variants or []) if any(model is own for own in provider.models) else []
    conditional: list[Any] = [*(model.prices if isinstance(model.prices, list) else []), *variants]
    constraints: list[Any] = [entry.constraint for entry in conditional if entry.constraint]
    days = {FIRST_DAY, LAST_DAY, *(rule.start_date for rule in constraints if hasattr(rule, "start_date"))}
    clocks = [
        clock for rule in constraints if hasattr(rule, "start_time") for clock in (rule.start_time, rule.end_time)
    ]
    seconds = {0, DAY_SECONDS, *(clock.hour * 3600 + clock.minute * 60 + clock.second for clock in clocks)}
    for (day, next_day), (second, next_second) in product(pairwise(sorted(days)), pairwise(sorted(seconds))):
        start = datetime.combine(day, time(), UTC)
        moment = start + timedelta(seconds=second)
        # The library answers an unknown tier with the standard price, so only tiers in force are asked for.
        tiers: dict[str, Any] = {"standard": None} | {
            str(tier): variant.when
            for variant in variants
            for key, tier in variant.when.items()
            if key in ("processing", "service_tier", "speed")
            and tier != "default"
            and (variant.constraint is None or variant.constraint.active(moment))
        }
        for tier, context in tiers.items():
            for rate in _class_rates(model.get_prices(moment, context)):
                yield rate | {
                    "provider": provider.id,
                    "list_model": model.id,
                    "service_tier": tier,
                    "valid_from": start,
                    "valid_until": datetime.combine(next_day, time(), UTC),
                    "from_second": second,
                    "until_second": next_second,
                }


def _class_rates(prices: object) -> Iterator[dict[str, Any]]:
    by_class = {
        token_class: next((price for key in keys if (price := getattr(prices, key)) is not None), None)
        for token_class, keys in PRICE_KEYS.items()
    }
    thresholds = {0, *(tier.start for price in by_class.values() for tier in getattr(price, "tiers", ()))}
    for threshold, (token_class, price) in product(thresholds, by_class.items()):
        if price is not None:
            reached = [tier.price for tier in getattr(price, "tiers", ()) if tier.start <= threshold]
            rate: Decimal = reached[-1] if reached else getattr(price, "base", price)
            per_million = rate * 1000 if PRICE_KEYS[token_class][0].endswith("_kcount") else rate
            yield {"above_tokens": threshold, "token_class": token_class, "per_million": f"{per_million:.12f}"}
