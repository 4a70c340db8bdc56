"""Everything that one page shows, and whose page it is."""

from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from turnledger.formatting import exact, money
from turnledger.reporting.palette import COLOURS

Row = dict[str, Any]


class Shown(str):
    """A figure rounded for reading, with the full digits that its table's CSV gets. Unknown has none."""

    digits: str
    unit: str | None

    def __new__(cls, text: str, value: object = None, unit: str | None = None) -> "Shown":
        shown = super().__new__(cls, text)
        shown.digits = "" if value is None else exact(value) if isinstance(value, Decimal) else str(value)
        shown.unit = unit
        return shown


@dataclass(frozen=True)
class Owner:
    kind: Literal["workload", "team"]
    name: str


@dataclass
class Figures:
    """Equal figures give equal bytes, which is how a run knows what not to render."""

    currency: str
    timezone: str
    is_synthetic: bool
    rows: dict[str, list[Row]]
    """By the name of the query's file."""
    colours: dict[str, int] = field(default_factory=dict)
    """Workloads that have a colour of their own, in series order."""
    owner: Owner | None = None
    details: dict[str, list[Row]] = field(default_factory=dict)
    """Rows that come from single calls, and so are read only for a page that may have changed."""
    signed_page: bytes | None = field(default=None, repr=False)
    """The review of a closed month, as it was rendered then."""

    def first(self, query: str) -> Row:
        return next(iter(self.rows.get(query, [])), {})

    def colour(self, workload: str | None) -> str:
        return COLOURS[self.colours.get(workload or "", 0)]

    def series_colour(self, series: int) -> str:
        return COLOURS[[0, *self.colours.values()][series]]

    def money(self, amount: Decimal | int | None, currency: str | None = None, places: int | None = None) -> Shown:
        """`currency` is for an amount that was signed or quoted in another than the page's."""
        value, unit = None if amount is None else Decimal(amount), currency or self.currency
        return Shown(money(value, unit, places), value, unit)

    def unit_cost(self, amount: Decimal | None) -> Shown:
        """A turn often costs less than a cent."""
        return self.money(amount, places=4 if abs(amount or Decimal()) < Decimal("0.1") else 2)

    def about(self, amount: Decimal | None) -> Shown:
        """For a sentence: no cents from 100 up."""
        return self.money(amount, places=0 if abs(amount or Decimal()) >= 100 else None)
