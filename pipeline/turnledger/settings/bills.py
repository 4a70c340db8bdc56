"""[bills]"""

from decimal import Decimal
from typing import Annotated

from pydantic import Field

from turnledger.settings.section import Section


class Bills(Section):
    gap_share: Annotated[Decimal, Field(ge=0, le=1, decimal_places=6)] = Decimal("0.01")
    gap_amount: Annotated[Decimal, Field(ge=0, le=10**9, decimal_places=6)] = Decimal(1)
    delay_days: Annotated[int, Field(strict=True, ge=0, le=90)] = 3
    close_when_tied: bool = False
