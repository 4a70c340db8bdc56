"""Lets each test state its own events, while a whole module shares one ledger: a test's name is its workload."""

from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

from books import event

NOON = datetime(2026, 8, 12, 12, tzinfo=UTC)
RATES = """\
model,above_tokens,input,cache_read,cache_write,cache_write_long,output
m1,,3,,,,15
configured-model,,3,,,,15
cached,,5,0.50,6.25,10,25
cached-too,,5,0.50,6.25,10,25
no-write-rate,,5,0.50,,,25
banded,,3,0.30,3.75,,15
banded,200000,6,0.60,7.50,,22.5
"""


def call(turn, input=None, output=0, *, minute=None, **fields):
    """A call of conversation c, by default `turn` minutes after noon. A field given as None is left out."""
    at = NOON + timedelta(minutes=(turn or 0) if minute is None else minute)
    record = event(
        **{"at": at.isoformat(), "conversation": "c", "turn": turn, "input": input, "output": output} | fields
    )
    return {name: value for name, value in record.items() if value is not None}


def cached(turn, input, output=0, *, read=0, **fields):
    """A call that logs its cache use, at 5 input, 0.50 read, 6.25 write, 10 long write and 25 output."""
    return call(turn, input, output, **{"model": "cached", "read": read} | fields)


def money(*amounts):
    return tuple(Decimal(amount) if isinstance(amount, str) else amount for amount in amounts)


class Cases:
    def __init__(self, settings=""):
        self.events = []
        self.settings = settings

    def __call__(self, *events, policy=None, baseline=None):
        """Decorates a test with its events, and with the TOML lines of its policy or baseline."""

        def register(test):
            self.events += [record | {"workload": test.__name__} for record in events]
            for section, lines in (("policies", policy), ("variance.baselines", baseline)):
                if lines:
                    self.settings += f'\n[[{section}]]\nworkload = "{test.__name__}"\n{lines}\n'
            return test

        return register

    def load(self, books):
        assert books.load(self.events, rates=RATES, settings=self.settings).rejected == 0
        return books


def selector(books, request, view, order):
    """A function from a column list to the running test's own rows."""

    def select(columns, *, view=view, order=order, as_of=None):
        sql = f"select {columns} from {view} where workload = '{request.node.originalname}' order by {order}"
        return books.rows(sql, as_of=as_of)

    return select


def day(number):
    """Day 1 is Monday, 2026-06-01."""
    return date(2026, 5, 31) + timedelta(days=number)


def estimates(biases, *, first_day=1, conversations=20, **fields):
    """A day of one-turn conversations for each bias, all estimated at 1,000 tokens. None is a day with no calls."""
    return [
        call(1, round(1000 * (1 + bias)), estimate=1000, conversation=f"d{n}c{c}", at=f"{day(n)}T12:00Z", **fields)
        for n, bias in enumerate(biases, first_day)
        if bias is not None
        for c in range(conversations)
    ]
