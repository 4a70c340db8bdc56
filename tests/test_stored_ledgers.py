"""A ledger stored by a release opens, whole, in every later one.

tests/ledgers holds one ledger per released format, each made by `fill`. To add the current format's:
python tests/test_stored_ledgers.py
"""

import gzip
import tempfile
from decimal import Decimal
from pathlib import Path

import pytest

from books import Books, event
from turnledger.ledger import FORMAT_VERSION

LEDGERS = Path(__file__).parent / "ledgers"
RATES = "model,provider,input,output\nm1,acme,3,15\n"


def call(day, conversation, **fields):
    return event(at=f"{day}T12:00:00Z", provider="acme", conversation=conversation, turn=1, output=0, **fields)


def fill(books):
    """A pruned call, a live one, a reject, an unloaded file, a bill and a closed month."""
    calls = [call("2026-07-01", "old", input=1_000_000), call("2026-07-31", "kept", input=2_000_000, team="search")]
    books.load([*calls, event(input=1.7)], rates=RATES)
    books.load([call("2026-07-02", "mistake", input=5)], name="logs/mistake.jsonl")
    books.project.unload(books.path / "logs/mistake.jsonl")
    books.load("month,provider,model,amount\n2026-07,acme,m1,10.00\n", name="logs/invoice.csv")
    books.project.prune(conversation="old")
    books.project.close("2026-07")


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_released_ledger_opens_whole_and_takes_new_data(books, version):
    books.write("ledger.duckdb", gzip.decompress((LEDGERS / f"format-{version}.duckdb.gz").read_bytes()))
    books.write("logs/events.jsonl", [call("2026-07-01", "old", input=1_000_000), call("2026-08-01", "new", input=10)])
    books.write("logs/mistake.jsonl", [call("2026-07-02", "mistake", input=5)])
    books.write("rates.csv", RATES)
    books.project.run(books.path / "logs")

    assert books.rows("select conversation_ref, team from calls order by day") == [("kept", "search"), ("new", None)]
    assert books.rows("select sum(calls), sum(cost) from daily_spend") == [(3, Decimal("9.00003"))]
    assert books.value("select sum(amount) from bill_differences where month(day) = 7") == 1
    assert books.value("select count(*) from closed_months") == 1
    assert "$9.00" in (books.path / "out/review-2026-07.html").read_text()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        fill(made := Books(Path(folder)))
        stored = gzip.compress(made.project.ledger_path.read_bytes(), mtime=0)
    (LEDGERS / f"format-{FORMAT_VERSION}.duckdb.gz").write_bytes(stored)
