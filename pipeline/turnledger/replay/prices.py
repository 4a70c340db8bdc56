"""Rates for the engine: the ledger's own cards, and cards for other models made by the same pricing SQL."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from turnledger.build import Builder
from turnledger.errors import TurnledgerError
from turnledger.ledger import LEDGER_FILE, Connection, fetch_dicts, insert_rows, open_ledger
from turnledger.models import Runner
from turnledger.replay.arrays import Rows
from turnledger.replay.tariffs import Band, Tariff, Tariffs
from turnledger.replay.traffic import Billing
from turnledger.resources import read_sql
from turnledger.settings import Settings

Row = dict[str, Any]


def read_tariffs(connection: Connection) -> list[Row]:
    rows = fetch_dicts(connection, read_sql("replay/tariffs"))
    for row in rows:
        bands = tuple(Band(limit, tuple(rates)) for limit, rates in zip(row["limits"], row["rates"], strict=True))
        row["tariff"] = Tariff(bands=bands, **{name: row[name] for name in Tariff._fields if name != "bands"})
    return rows


def quote(project_dir: Path, settings: Settings, calls: Sequence[Row], ledger: Connection | None) -> list[Row]:
    """The tariffs that calls with this model, service_tier, region and event_time would get.

    They are priced in a ledger that lasts only as long, with the list prices and providers of the real one.
    """
    from turnledger.pricing.price_list import look_up_models

    def quietly(message: str) -> None:
        pass

    providers = {}
    with (
        TemporaryDirectory() as folder,
        open_ledger(Path(folder, LEDGER_FILE), settings, quietly, write=True) as scratch,
    ):
        scratch.begin()  # Never committed, so nothing is written.
        if ledger is not None:
            for table in ("list_models", "list_rates"):
                insert_rows(scratch, table, fetch_dicts(ledger, f"select * from {table}"))
            sellers = "select lower(logged_model), mode(nullif(logged_provider, '') order by card_id) from rate_cards"
            providers = dict(ledger.execute(f"{sellers} group by all").fetchall())
        Builder(project_dir, settings, quietly).store_inputs(scratch)
        scratch.execute(read_sql("replay/quoted_calls"))
        sent = ({"provider": providers.get(call["model"].lower()), "call_kind": "turn"} | call for call in calls)
        insert_rows(scratch, "merged_calls", sent)
        runner = Runner(scratch, quietly, current=["merged_calls"])
        runner.build(["price_keys"])
        look_up_models(scratch, settings)
        runner.build(["rate_cards"])
        quoted = read_tariffs(scratch)
    stated = {(facts.model or "").lower(): facts.context_window_tokens for facts in settings.models}
    for row in quoted:
        row["tariff"] = row["tariff"]._replace(window_tokens=stated.get(row["model"].lower()) or row["window_tokens"])
    return quoted


def require_rates(quoted: Sequence[Row], model: str, currency: str) -> None:
    if not any(rate is not None for row in quoted for rates in row["rates"] for rate in rates):
        converted = f" A rate in another currency than {currency} needs that day's row in exchange_rates.csv."
        raise TurnledgerError(
            f"There is no rate for the model {model!r} at that date, in rates.csv or in the price list. "
            f"Check its spelling, or add a row for it to rates.csv.{converted * (currency != 'USD')}"
        )


class LedgerPrices:
    """A call keeps its time, service tier and region when it goes to another model."""

    def __init__(self, connection: Connection, settings: Settings, other: tuple[Path, str] | None = None) -> None:
        logged, quoted = read_tariffs(connection), []
        if other is not None:
            project_dir, model = other
            sql = "select distinct ? as model, service_tier, region, make_timestamptz(from_us) as event_time"
            quoted = quote(
                project_dir, settings, fetch_dicts(connection, f"{sql} from rate_cards", [model]), connection
            )
            require_rates(quoted, model, settings.currency)
        self.tariffs = Tariffs(row["tariff"] for row in [*logged, *quoted])
        places = {place: n for n, place in enumerate({(row["service_tier"], row["region"]) for row in logged})}
        self._card_tariffs, self._card_places = np.zeros((2, sum(len(row["card_numbers"]) for row in logged)), np.int64)
        for row in logged:
            self._card_tariffs[row["card_numbers"]] = self.tariffs.number(row["tariff"])
            self._card_places[row["card_numbers"]] = places[row["service_tier"], row["region"]]
        self._timetables = [
            np.array(
                sorted(
                    (start, self.tariffs.number(row["tariff"]))
                    for row in quoted
                    if (row["service_tier"], row["region"]) == place
                    for start in row["starts_us"]
                )
            )
            for place in places
        ]

    def tariff_of(self, billing: Billing, model: str | None) -> Rows:
        tariff: Rows = self._card_tariffs[billing.card]
        if model is not None:
            for place, timetable in enumerate(self._timetables):
                calls = self._card_places[billing.card] == place
                tariff[calls] = timetable[np.searchsorted(timetable[:, 0], billing.moment[calls], side="right") - 1, 1]
        return tariff
