"""OpenTelemetry GenAI spans in OTLP/JSON."""

from typing import Any

from turnledger.loading.formats.base import Format, JsonReader, text
from turnledger.loading.formats.events import FACTS

_ATTRIBUTES = {"attributes": [text("key") | {"value": text("stringValue", "intValue", "doubleValue")}]}
_SPAN = text("traceId", "spanId", "parentSpanId", "startTimeUnixNano", "endTimeUnixNano") | {"status": text("code")}
_SCOPES = [{"spans": [_SPAN | _ATTRIBUTES]}]
_BATCH = {"resource": _ATTRIBUTES, "scopeSpans": _SCOPES, "instrumentationLibrarySpans": _SCOPES}
# An export too large to be one record is read batch by batch.
_EXPORT = {"resourceSpans": [_BATCH], "batches": [_BATCH], "trace": {"resourceSpans": [_BATCH]}} | _BATCH
# The Collector's logs and metrics are passed over, but a line with one of these is some other log's call.
_OTHER_LOGS = text("event_time", "usage", "usageMetadata", "usageDetails", "usage_details", "prompt_tokens", "modelId")


def _is_export(record: dict[str, Any]) -> bool:
    if isinstance(record.get("trace"), dict) and "resourceSpans" in record["trace"]:
        return True
    batches = record.get("batches")
    batch = batches[0] if isinstance(batches, list) and batches and isinstance(batches[0], dict) else record
    return "resourceSpans" in record or "scopeSpans" in batch or "instrumentationLibrarySpans" in batch


FORMATS = [
    Format(
        "otel",
        FACTS,
        JsonReader("otel", _EXPORT | _OTHER_LOGS, _is_export, entries="json_entries"),
        macros=("log_macros", "otel_attributes"),
        gather="otel_spans",
        fills=("notes", "latency_ms"),
        drops="span names, events and every other attribute",
    )
]
