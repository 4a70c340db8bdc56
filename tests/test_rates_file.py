"""rates.csv as people save it, and what is said when it is wrong."""

from decimal import Decimal

import duckdb
import pytest

from books import event
from turnledger.errors import TurnledgerError
from turnledger.pricing.contract import read_contract
from turnledger.resources import read_sql
from turnledger.settings import Settings


@pytest.fixture
def read(tmp_path):
    def read(content, **settings):
        path = tmp_path / "rates.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with duckdb.connect() as connection:
            connection.execute("set timezone = 'UTC'; create table ledger_info (name varchar, value varchar)")
            connection.execute(read_sql("macros"))
            return {
                (row["model"], row["valid_from"].date().isoformat(), row["token_class"]): Decimal(row["per_million"])
                for row in read_contract(path, Settings(**settings), connection)
                if row["per_million"] and row["token_class"] != "reasoning"
            }

    return read


CLEAN = "model,valid_from,input,output\nm1,2026-03-25,3.75,15\n"
SAVED = {
    "clean": CLEAN,
    "Windows": b"\xef\xbb\xbf" + CLEAN.replace("\n", "\r\n").encode(),
    "Unicode text": CLEAN.replace(",", "\t").encode("utf-16"),
    "German": "model;valid_from;input;output\nm1;25.03.2026;3,75;15,00\n",
    "American": 'Model,Valid From,Input ($/1M tokens),Output (USD per million)\nM1,3/25/2026," $3.75 ",$15.00',
    "titled": "Contract rates per 1M tokens,,,\n,,,\n" + CLEAN + ",,,\n\n",
    "typed": "# agreed in March\nmodel, valid_from, input, output\nm1 , 25 Mar 2026, 3.75, 15 USD\n# more to come\n",
    "remarks": 'Contract no,output,model,Notes,input,valid_from,Rate source\n7,15,m1,"a, b",3.75,2026-03-25,email\n',
    "formula noise": CLEAN.replace("3.75", "3.7500000000000004"),
    "exponent": CLEAN.replace(",15", ",1.50E+01"),
    "totalled": CLEAN + "Total,,3.75,15\n",
    "repeated": CLEAN + CLEAN,
    "open-ended": "model,valid_from,valid_until,input,output,cache_read\nm1,2026-03-25,9999-12-31,3.75,15,n/a\n",
    "currency": "model,valid_from,currency,input,output\nm1,2026-03-25,$,3.75,15\n",
}


@pytest.mark.parametrize("form", SAVED)
def test_saved_forms_read_alike(read, form):
    assert read(SAVED[form]) == {("m1", "2026-03-25", "input"): Decimal("3.75"), ("m1", "2026-03-25", "output"): 15}


@pytest.mark.parametrize("content", ["", "model,input\n", "# nothing yet\n"])
def test_an_empty_card_has_no_rates(read, content):
    assert read(content) == {}


def test_date_order_settles_an_ambiguous_date(read):
    assert read("model,valid_from,input\nm1,03/04/2026,1\n", date_order="day-first") == {
        ("m1", "2026-04-03", "input"): 1
    }


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("m1,3,15\n", "has no header row"),
        ("model,inptu\nm1,3\n", ":1: the column 'inptu' is not known.*Did you mean input"),
        ("model,input,contract_start\nm1,3,2026-01-01\n", ":1: the column 'contract_start' is not known"),
        ("model,input,contract output\nm1,3,15\n", ":1: the column 'contract output' is not known"),
        ("model,input per 1K\nm1,0.003\n", ":1: .*rates are per million"),
        ("Prices per 1K tokens\nmodel,input\nm1,0.003\n", ":1: the remark says 'per 1K tokens'"),
        ("model,input (EUR per 1M)\nm1,3\n", ":1: .* is not in USD"),
        ("model,input\nm1,€3\n", ":2: input '€3' is not in USD"),
        ("model,input,currency\nm1,3,EUR\n", ":2: currency 'EUR' is not in USD"),
        ("model,input\nm1,-3\n", ":2: input '-3' is not a rate"),
        ("model,input\nm1,RATE\n", ":2: input 'RATE' is not a rate"),
        ("model,input\nm1,3,75\n", ":2: the row has 3 cells"),
        ("model;input\nm1;1,250\n", ":2: .*could be thousands or a decimal"),
        ("model,input\nm1,\n", ":2: the row has no rate"),
        ("model,input\n,3\n", ":2: model is blank"),
        ("model,above_tokens,input\nm1,200k,3\n", ":2: above_tokens is not a whole number"),
        ("model,valid_from,input\nm1,03/04/2026,3\n", ":2: .*day-first or month-first"),
        ("model,valid_from,valid_until,input\nm1,2026-03-01,2026-03-01,3\n", ":2: valid_until is not after"),
        ("model,input\nm1,3\nM1,4\n", ":3: this row and line 2, both for m1, hold from the start"),
        ("model,valid_from,valid_until,input\nm1,,2026-04-01,3\nm1,2026-03-01,,4\n", ":3: .*overlap from 2026-03-01"),
        ("model,valid_from,valid_until,input\nm1,,2026-02-28,3\nm1,2026-03-01,,4\n", ":3: .*leave 2026-02-28 without"),
    ],
)
def test_mistakes_are_named(read, content, message):
    with pytest.raises(TurnledgerError, match=f"^rates.csv.*{message}"):
        read(content)


def test_all_problems_come_in_one_run_and_nothing_changes(books):
    books.load([event(input=1_000_000)], rates="model,input\nm1,3\n")
    wrong = "model,valid_from,input,ouput\nm1,soon,x,1\nm2,,1,1\nm2,,2,1\n"
    with pytest.raises(TurnledgerError) as raised:
        books.load([event(input=5)], name="more.jsonl", rates=wrong)
    places = [line.split(": ")[0] for line in str(raised.value).splitlines()]
    assert places == ["rates.csv:1", "rates.csv:2", "rates.csv:2", "rates.csv:4", "Nothing was changed."]
    books.write("rates.csv", "model,input\nm1,3\n")
    assert books.rows("select cost from calls") == [(3,)]
