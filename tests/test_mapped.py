"""Any other table, through [sources.columns]."""

import pytest

from logs import NOON
from turnledger.errors import TurnledgerError

TABLE = f"When,Engine,App,In,Cached,Out,USD,Email\n{NOON},m1,search,100,40,5,$0.50,SECRET\n"
COLUMNS = {
    "event_time": "When", "model": "Engine", "workload": "App", "input_tokens_actual": "In",
    "cached_tokens_actual": "Cached", "output_tokens_actual": "Out", "claimed_cost": "USD",
}  # fmt: skip
CALLS = "select workload, input_tokens, cache_read_tokens, output_tokens from calls"


def settings(options="input_includes_cache = true", **columns):
    pairs = "".join(f'{name} = "{column}"\n' for name, column in (COLUMNS | columns).items())
    return f'[[sources]]\npath = "logs"\n{options}\n[sources.columns]\n{pairs}'


def test_a_changed_mapping_reads_the_file_again(books):
    books.load(TABLE, name="logs/usage.csv", settings=settings())
    assert books.rows(CALLS) == [("search", 100, 40, 5)]
    assert books.value("select claimed_cost * 2 from cost_claims") == 1
    books.write("turnledger.toml", settings("input_includes_cache = false", workload="Engine"))
    books.project.load()
    assert books.rows(CALLS) == [("m1", 140, 40, 5)]
    assert b"SECRET" not in books.project.ledger_path.read_bytes()


def test_json_is_mapped_by_dotted_paths(books):
    record = {"When": NOON, "Engine": "m1", "App": "a", "n": {"in": 9, "cached": 2}, "Out": 1}
    books.load([record], settings=settings(input_tokens_actual="n.in", cached_tokens_actual="n.cached"))
    assert books.rows(CALLS) == [("a", 9, 2, 1)]


@pytest.mark.parametrize(("text", "message"), [
    (settings(""), "set input_includes_cache"),
    (settings(workload="Email"), "never stored"),
    (settings(team="endUserId"), "never stored"),
    (settings(modle="Engine"), "not a cost-event field"),
    (settings(cached_tokens_actual="Cachd"), "has no column Cachd"),
    ('[[sources]]\npath = "logs"\nworkload_from = "metadata.user_api_key_alias"', "never stored"),
    ('[[sources]]\npath = "logs"\nworkload_from = "colour"', "is not a label"),
])  # fmt: skip
def test_a_wrong_or_unsafe_mapping_is_refused(books, text, message):
    with pytest.raises(TurnledgerError, match=message):
        books.load(TABLE, name="logs/usage.csv", settings=text)
