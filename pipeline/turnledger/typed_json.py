"""JSON that gives back decimals and dates as they went in."""

import json
from datetime import date, datetime
from decimal import Decimal
from typing import Any


def dumps(value: object) -> str:
    return json.dumps(value, default=_to_json)


def loads(text: str) -> Any:
    return json.loads(text, object_hook=_from_json)


def _to_json(value: object) -> object:
    if isinstance(value, Decimal):
        return {"$decimal": str(value)}
    return {"$date": value.isoformat()} if isinstance(value, date) else str(value)


def _from_json(value: dict[str, Any]) -> object:
    if text := value.get("$date"):
        return datetime.fromisoformat(text) if "T" in text else date.fromisoformat(text)
    return Decimal(value["$decimal"]) if "$decimal" in value else value
