"""[budgets], and the name of a currency."""

from decimal import Decimal
from typing import Annotated

from pydantic import AfterValidator, Field

from turnledger.settings.section import Section

Currency = Annotated[str, Field(pattern="^[A-Za-z]{3}$"), AfterValidator(str.upper)]


class Budgets(Section):
    spike_ratio: Annotated[Decimal, Field(gt=1, le=1000, decimal_places=3)] = Decimal(2)
    spike_amount: Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=6)] = Decimal(5)
