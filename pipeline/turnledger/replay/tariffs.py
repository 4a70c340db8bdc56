"""The ledger's rate cards as arrays. Which rate applies when is decided in SQL; here a call only finds its band."""

from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

import numpy as np

from turnledger.replay.arrays import Flags, Numbers, Rows

CLASSES = (
    "input", "cache_write", "cache_write_long", "cache_read", "audio_input", "audio_cache_read", "output", "reasoning",
)  # fmt: skip
INPUT, WRITE, LONG_WRITE, READ, AUDIO, AUDIO_READ, OUTPUT, REASONING = range(len(CLASSES))


class Band(NamedTuple):
    max_tokens: int
    rates: tuple[Decimal | None, ...]  # Per token, in the order of CLASSES.


class Tariff(NamedTuple):
    """A model's rates over any stretch of time in which they hold."""

    model: str
    bands: tuple[Band, ...]
    short_seconds: int
    long_seconds: int
    bills_writes: bool  # Otherwise what is cached is paid for as plain input.
    offers_long: bool  # Whether the long lifetime has a price.
    window_tokens: int | None


@dataclass(frozen=True)
class CacheTerms:
    """The fields of each call's tariff."""

    short: Numbers
    long: Numbers
    bills_writes: Flags
    offers_long: Flags


class Tariffs:
    def __init__(self, tariffs: Iterable[Tariff]) -> None:
        self.tariffs = list(dict.fromkeys(tariffs))
        self._numbers = {tariff: number for number, tariff in enumerate(self.tariffs)}
        self._bands = [(tariff.model, band.rates) for tariff in self.tariffs for band in tariff.bands]
        self._first_bands = np.cumsum([0, *(len(tariff.bands) for tariff in self.tariffs)])
        self._limits = [
            np.array(
                [tariff.bands[level].max_tokens if level + 1 < len(tariff.bands) else np.inf for tariff in self.tariffs]
            )
            for level in range(max(len(tariff.bands) for tariff in self.tariffs) - 1)
        ]
        self.float_rates = np.array(
            [[np.nan if rate is None else float(rate) for rate in rates] for _, rates in self._bands]
        )

    def __len__(self) -> int:
        """The number of bands, over all tariffs."""
        return len(self._bands)

    def number(self, tariff: Tariff) -> int:
        return self._numbers[tariff]

    def band(self, tariff: Rows, size: Numbers) -> Rows:
        """Above a band's threshold the whole request takes the higher rates."""
        band: Rows = self._first_bands.take(tariff)
        for limits in self._limits:
            band += size > limits.take(tariff)
        return band

    def cache_terms(self, tariff: Rows) -> CacheTerms:
        short, long = np.array([(one.short_seconds, one.long_seconds) for one in self.tariffs], float).T
        bills_writes, offers_long = np.array([(one.bills_writes, one.offers_long) for one in self.tariffs]).T
        return CacheTerms(short[tariff], long[tariff], bills_writes[tariff], offers_long[tariff])

    def windows(self, tariff: Rows) -> Numbers:
        return np.array([one.window_tokens or np.inf for one in self.tariffs], float)[tariff]

    def price(self, tokens: Rows) -> tuple[dict[str, Decimal], set[tuple[str, str]]]:
        """Tokens by band and class, as the exact cost of each class, and the models and classes that have no rate."""
        costs, missing = dict.fromkeys(CLASSES, Decimal(0)), set()
        for band, place in zip(*np.nonzero(tokens), strict=True):
            model, rates = self._bands[band]
            if (rate := rates[place]) is None:
                missing.add((model, CLASSES[place]))
            else:
                costs[CLASSES[place]] += int(tokens[band, place]) * rate
        return costs, missing
