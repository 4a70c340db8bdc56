"""turnledger.toml: what it may hold, and the errors for what it may not."""

import re
import tomllib
import zoneinfo
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, ValidationError, field_validator

from turnledger.errors import TurnledgerError, did_you_mean
from turnledger.guard.policy import SETTINGS_FILE, Policy
from turnledger.settings.bills import Bills
from turnledger.settings.budgets import Budgets, Currency
from turnledger.settings.chargeback import Chargeback
from turnledger.settings.operations import Email, Retention, Schedule
from turnledger.settings.policies import ModelBlock, PolicyBlock, Variance
from turnledger.settings.section import Name, Section
from turnledger.settings.sources import Source
from turnledger.settings.spark import Spark

__all__ = ["SETTINGS_FILE", "Email", "Policy", "Schedule", "Section", "Settings", "Source", "read_settings"]


class Settings(Section):
    timezone: str = "UTC"
    rates_currency: Annotated[Currency, Field(alias="currency")] = "USD"
    reporting_currency: Currency | None = None
    date_order: Literal["day-first", "month-first"] | None = None
    memory_limit_mb: Annotated[int, Field(ge=512)] = 1000
    wait_seconds: Annotated[float, Field(ge=0)] = 120
    engine: Literal["duckdb", "spark"] = "duckdb"
    sources: list[Source] = []
    aliases: dict[Name, Name] = {}
    discounts: dict[Name, Annotated[Decimal, Field(ge=0, le=100, decimal_places=4)]] = {}
    policies: list[PolicyBlock] = []
    models: list[ModelBlock] = []
    variance: Variance = Variance()
    bills: Bills = Bills()
    budgets: Budgets = Budgets()
    chargeback: Chargeback = Chargeback()
    email: Email | None = None
    schedule: Schedule = Schedule()
    retention: Retention = Retention()
    spark: Spark = Spark()

    @field_validator("timezone")
    @classmethod
    def _is_a_zone(cls, name: str) -> str:
        try:
            zoneinfo.ZoneInfo(name)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("is not a time zone. Use a name such as UTC or America/Los_Angeles.") from None
        return name

    @field_validator("aliases", "discounts")
    @classmethod
    def _keys_ignore_case(cls, table: dict[str, Any]) -> dict[str, Any]:
        lowered = {key.lower(): value for key, value in table.items()}
        if len(lowered) < len(table):
            raise ValueError("has two keys that differ only in letter case. Keep one.")
        return lowered

    @property
    def currency(self) -> str:
        """That of every amount in the ledger and its reports."""
        return self.reporting_currency or self.rates_currency

    @property
    def zone(self) -> zoneinfo.ZoneInfo:
        return zoneinfo.ZoneInfo(self.timezone)

    @property
    def day_first(self) -> bool | None:
        return None if self.date_order is None else self.date_order == "day-first"


def read_settings(project_dir: Path) -> Settings:
    path = project_dir / SETTINGS_FILE
    if not path.exists():
        return Settings()
    try:
        text = path.read_text(encoding="utf-8-sig")
        return Settings.model_validate(tomllib.loads(text, parse_float=Decimal))
    except UnicodeDecodeError:
        raise TurnledgerError(f"{SETTINGS_FILE} is not UTF-8 text. Save it as UTF-8.") from None
    except RecursionError:
        raise TurnledgerError(f"{SETTINGS_FILE} is nested too deeply to be settings.") from None
    except tomllib.TOMLDecodeError as error:
        raise TurnledgerError(
            f"{SETTINGS_FILE} is not valid TOML: {error}. Put text in straight quotes, and a Windows path in "
            "single ones. Nothing was changed."
        ) from None
    except ValidationError as error:
        problems = [_describe(text, dict(problem)) for problem in error.errors(include_input=False)]
        raise TurnledgerError("\n".join([*problems, "Nothing was changed."])) from None


def _describe(text: str, problem: dict[str, Any]) -> str:
    location = problem["loc"]
    key = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location).lstrip(".")
    if problem["type"] == "extra_forbidden":
        cause = f"is not a setting. {_suggest(location)}"
    elif problem["type"] == "missing":
        cause = "is missing. Add it."
    elif problem["type"] == "value_error":
        cause = str(problem["ctx"]["error"])
    else:
        cause = f"is not valid: {problem['msg'].removeprefix('Input ')}."
    return f"{SETTINGS_FILE}{_line_of(text, location)}: {key} {cause}"


def _suggest(location: tuple[str | int, ...]) -> str:
    section: Any = Settings
    for part in location[:-1]:
        if isinstance(part, str):
            annotation = section.model_fields[part].annotation
            section = (get_args(annotation) or [annotation])[0]
    key = str(location[-1])
    if key == "password":
        return "Passwords come from the environment, never from this file."
    if location[:-1] and key in (*Settings.model_fields, "currency"):
        return "Move it above the first [section] line."
    return did_you_mean(key, [field.alias or name for name, field in section.model_fields.items()])


def _line_of(text: str, location: tuple[str | int, ...]) -> str:
    """tomllib keeps no positions, so follow the key's names down the text."""
    position = None
    for index, part in enumerate(location):
        if isinstance(part, str):
            following = location[index + 1] if index + 1 < len(location) else None
            pattern = re.compile(rf"^[ \t]*(\[+([\w.]+\.)?|[\"'])?{re.escape(part)}[\"']?[ \t]*[\]=]", re.MULTILINE)
            found = list(pattern.finditer(text, position or 0))
            if found:
                position = found[min(following, len(found) - 1) if isinstance(following, int) else 0].start()
    return "" if position is None else f":{text.count(chr(10), 0, position) + 1}"
