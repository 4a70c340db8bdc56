"""Refuses a build in which an amount could not be put in the reporting currency."""

from itertools import groupby

from turnledger.errors import TurnledgerError
from turnledger.inputs import EXCHANGE_FILE
from turnledger.ledger import Connection, fetch_dicts

SPANS_SHOWN = 12


def require_exchange_rates(connection: Connection, gaps_model: str) -> None:
    """`gaps_model` has a row for each currency and day that lacks a rate."""
    spans = fetch_dicts(
        connection,
        f"""
        select currency, min(day) as first_day, max(day) as last_day, (select currency from settings) as target
        from (select *, day - dense_rank() over (partition by currency order by day)::integer as run from {gaps_model})
        group by currency, run order by currency, first_day
        """,
    )
    lines = []
    for currency, group in groupby(spans, lambda span: span["currency"]):
        own = list(group)
        days = [" to ".join(map(str, sorted({span["first_day"], span["last_day"]}))) for span in own[:SPANS_SHOWN]]
        more = f" and later days up to {own[-1]['last_day']}" if len(own) > SPANS_SHOWN else ""
        target = own[0]["target"]
        lines.append(
            f"{EXCHANGE_FILE} has no rate from {currency} to {target} for {', '.join(days)}{more}. "
            f"Under the header date,from,to,rate add rows such as: {own[0]['first_day']},{currency},{target},RATE"
        )
    if lines:
        advice = (
            "A day's rate holds for a week at most and a month's (2026-08) for that month, unless a valid_until "
            "column says otherwise. No figure was changed, and nothing that was read is lost."
        )
        raise TurnledgerError("\n".join([*lines, advice]))
