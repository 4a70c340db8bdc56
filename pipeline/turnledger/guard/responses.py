"""The billing facts of a provider's response, and nothing else of it. The ledger's SQL decodes them."""

import math
import re
from collections.abc import Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

_USAGE_BLOCKS = ("usage", "usageMetadata", "usage_metadata")
_OTHER_FIELDS = (
    "id", "object", "type", "model", "status", "service_tier", "serviceTier", "completion_window", "responseId",
    "response_id", "modelVersion", "model_version", "tool_usage", "prompt_cache_options",
)  # fmt: skip
# Text survives only under these keys, and only as one word. Under any other key, only numbers do.
_WORD_KEYS = {
    *_OTHER_FIELDS, "speed", "inference_geo", "ttl", "modality", "trafficType", "traffic_type", "RequestId",
}  # fmt: skip
_WORD = re.compile(r"[\w.:/@=+-]{1,200}", re.ASCII)
_KEY = re.compile(r"\w{1,40}", re.ASCII)
_EVENT_COUNT = re.compile(r"[a-z_]{1,30}_(tokens|searches)_actual")


def billing_facts(response: Any) -> dict[str, Any]:
    """Fields for a cost event: `response` for a provider's, the counts for a mapping of them, else none."""
    try:
        return _read(response)
    except Exception:
        # Such as a stream that refuses to be asked before its end. The ledger shows an estimate with no actual.
        return {}


def _read(response: Any) -> dict[str, Any]:
    # The last event of one of OpenAI's streams holds the response.
    if str(_get(response, "type")).startswith("response."):
        response = _get(response, "response")
    body = _pick(response, *_USAGE_BLOCKS)
    if not body:
        counts = response if isinstance(response, Mapping) else {}
        return _pick(counts, *filter(_EVENT_COUNT.fullmatch, counts))
    body |= _pick(response, *_OTHER_FIELDS)
    if request_id := _pick(_get(response, "ResponseMetadata"), "RequestId"):
        body["ResponseMetadata"] = request_id
    # Searches are billed by number, so their kinds are kept, and their queries become numbers.
    if isinstance(items := _get(response, "output"), list):
        body["output"] = [_pick(item, "type") | {"action": _pick(_get(item, "action"), "type")} for item in items]
    if queries := _search_queries(response):
        body["candidates"] = [{"groundingMetadata": {"webSearchQueries": [str(n) for n in range(len(queries))]}}]
    return {"response": body}


def _search_queries(response: Any) -> set[str]:
    return {
        query
        for candidate in _get(response, "candidates") or ()
        for query in _get(_get(candidate, "groundingMetadata"), "webSearchQueries")
        or _get(_get(candidate, "grounding_metadata"), "web_search_queries")
        or ()
    }


def _get(value: Any, name: str) -> Any:
    return value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)


def _pick(value: Any, *names: str) -> dict[str, Any]:
    return {name: kept for name in names if (kept := _sanitised(name, _get(value, name))) not in (None, {}, [])}


def _sanitised(key: str, value: Any) -> Any:
    if isinstance(value, str):
        return value if key in _WORD_KEYS and _WORD.fullmatch(value) else None
    if isinstance(value, int):
        return value
    if isinstance(value, Real | Decimal):  # Such as numpy's.
        number = float(value)
        return (int(number) if number.is_integer() else number) if math.isfinite(number) else None
    if isinstance(value, list | tuple):
        return [_sanitised("", item) for item in value]
    if hasattr(value, "model_dump"):
        value = value.model_dump(mode="json", warnings=False)
    entries = value if isinstance(value, Mapping) else getattr(value, "__dict__", {})
    return _pick(entries, *filter(_KEY.fullmatch, entries))
