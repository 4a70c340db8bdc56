"""[chargeback]"""

from decimal import Decimal
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from turnledger.errors import UsageError
from turnledger.settings.budgets import Currency
from turnledger.settings.section import Name, Section

Key = Literal["cost", "tokens", "history"]


class SharedCost(Section):
    name: Name
    month: str
    amount: Annotated[Decimal, Field(ge=-(10**9), le=10**9, decimal_places=2)]
    currency: Currency | None = None
    spread_by: Key | None = None

    @field_validator("month", mode="before")
    @classmethod
    def _is_a_month(cls, month: Any) -> str | None:
        from turnledger.queries import parse_month

        try:
            return parse_month(str(month).strip())
        except UsageError:
            raise ValueError('is not a month. Write it as "2026-08", with the quotes.') from None


class Chargeback(Section):
    spread_by: Key = "cost"
    spread_bills: bool = True
    shared: list[SharedCost] = []

    @field_validator("shared")
    @classmethod
    def _each_once(cls, costs: list[SharedCost]) -> list[SharedCost]:
        seen = set()
        for cost in costs:
            if (cost.name, cost.month) in seen:
                raise ValueError(f"has {cost.name!r} twice in {cost.month}. Remove one, or give it another name.")
            seen.add((cost.name, cost.month))
        return costs
