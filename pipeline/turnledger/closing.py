"""Closing a month: what is signed, and the page that shows it. The caller holds the transaction."""

import hashlib
from datetime import UTC, date, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from turnledger.errors import TurnledgerError
from turnledger.exports.chargeback import choose_month, prepare_chargeback
from turnledger.formatting import money
from turnledger.inputs import EXCHANGE_FILE, RATES_FILE, accounting_settings
from turnledger.ledger import Connection, fetch_dicts, insert_rows, note_state_changed, set_variable
from turnledger.reporting.closed import to_stored
from turnledger.reporting.publishing import current_review
from turnledger.reporting.rendering import render
from turnledger.reporting.wording import TIE_STATUSES
from turnledger.resources import read_sql
from turnledger.results import CloseResult
from turnledger.settings import Settings


def close_month(
    connection: Connection, settings: Settings, project_dir: Path, month: str, *, if_tied: bool
) -> CloseResult:
    if signed := _closing(connection, month):
        return CloseResult(month, "already_closed", **signed)
    figures = current_review(connection, settings, month)
    if figures is None:
        raise TurnledgerError(f"The ledger has no calls in {month}, so there is nothing to close.")
    totals = figures.first("totals")
    untied = [f"{row['provider']}: {TIE_STATUSES[row['status']]}" for row in figures.rows["bill_providers"]]
    untied = [text for text in untied if not text.endswith(TIE_STATUSES["tied"])]
    if totals["last_day"] < totals["month_end"]:
        unfinished = f"the data ends on {totals['last_day']}, and the month on {totals['month_end']}"
        if if_tied:
            return CloseResult(month, "left_open", settings.currency, not_tied=[unfinished])
        raise TurnledgerError(f"{month} is not whole: {unfinished}. Nothing was changed. Load the rest, then close it.")
    if if_tied and untied:
        return CloseResult(month, "left_open", settings.currency, not_tied=untied)

    now = datetime.now(UTC)
    rates = b"".join(path.read_bytes() for name in (RATES_FILE, EXCHANGE_FILE) if (path := project_dir / name).exists())
    set_variable(connection, "closing_month", _first_day(month))
    choose_month(connection, month)
    prepare_chargeback(connection, settings)
    connection.execute(read_sql("closing/sign"))
    [prints] = fetch_dicts(connection, read_sql("closing/prints"))
    closing = {
        "closing_id": prints["closing_id"],
        "month": _first_day(month),
        "closed_at": now,
        "version": version("turnledger"),
        "timezone": settings.timezone,
        "currency": settings.currency,
        "inputs_hash": prints["inputs_hash"],
        "rates_hash": _hash(rates + prints["list_versions"].encode()),
        "settings_hash": _hash(accounting_settings(settings).encode()),
    }
    figures.rows["closing"] = [closing | {"closed_at": now.astimezone(settings.zone).date()}]
    page = render("review.html", figures).decode()
    insert_rows(connection, "closings", [closing | {"figures": to_stored(figures), "page": page}])
    note_state_changed(connection)
    notes = [] if totals["is_whole"] else [_cut_short(connection, month, totals["stops_at"], settings.currency)]
    return CloseResult(month, "closed", settings.currency, totals["cost"], closing["inputs_hash"], untied, notes)


def _cut_short(connection: Connection, month: str, stops_at: str, currency: str) -> str:
    [(usual, most)] = connection.execute(
        "select spend_forecast - spend, spend_forecast_high - spend from budget_status "
        "where scope = 'total' and month = ?",
        [_first_day(month)],
    ).fetchall()
    at_stake = (
        "There are too few days to tell how much may be missing"
        if usual is None
        else f"A usual day would add {money(usual, currency)}, and a busy one {money(most, currency)} (modelled)"
    )
    return f"The last day is logged only to {stops_at}. {at_stake}; calls that arrive later are restated."


def reopen_month(connection: Connection, month: str, reason: str | None) -> CloseResult:
    signed = _closing(connection, month)
    if signed is None:
        raise TurnledgerError(f'{month} is not closed. See which are: turnledger query "select * from closed_months"')
    [(carrier,)] = connection.execute(read_sql("closing/carrier"), [_first_day(month)]).fetchall()
    if carrier:
        raise TurnledgerError(
            f"{carrier:%Y-%m} was closed with a change to {month}, which would then count twice. "
            f"Nothing was changed. Reopen {carrier:%Y-%m} first."
        )
    connection.execute(
        "update closings set reopened_at = now(), reopen_reason = ? where month = ? and reopened_at is null",
        [reason, _first_day(month)],
    )
    note_state_changed(connection)
    return CloseResult(month, "reopened", **signed)


def _closing(connection: Connection, month: str) -> dict[str, Any] | None:
    sql = "select currency, cost, inputs_hash from closed_months where month = ? and reopened_at is null"
    return next(iter(fetch_dicts(connection, sql, [_first_day(month)])), None)


def _first_day(month: str) -> date:
    return date.fromisoformat(f"{month}-01")


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
