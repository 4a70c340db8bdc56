import duckdb
import pytest

from books import event
from turnledger import TurnledgerError
from turnledger.ledger import FORMAT_VERSION


def edit(books, sql):
    with duckdb.connect(books.project.ledger_path) as connection:
        connection.execute(sql)


def test_a_newer_format_is_refused_and_left_alone(books):
    books.load([event(input=1)])
    edit(books, f"update ledger_info set value = {FORMAT_VERSION + 1} where name = 'format_version'")
    before = books.project.ledger_path.read_bytes()
    for command in (books.project.spend, books.project.load):
        with pytest.raises(TurnledgerError, match=r"newer .* Upgrade turnledger"):
            command()
    assert books.project.ledger_path.read_bytes() == before


def test_another_database_is_not_taken_for_a_ledger(books):
    edit(books, "create table orders as select 1 as id")
    with pytest.raises(TurnledgerError, match="not a turnledger ledger"):
        books.load([event(input=1)])


def test_a_file_that_is_no_database_gets_a_plain_error(books):
    books.write("ledger.duckdb", "not a database" * 1000)
    with pytest.raises(TurnledgerError, match="could not be read or written"):
        books.project.spend()


def test_derived_tables_of_another_version_are_replaced(books):
    books.load([event(input=1)])
    edit(
        books,
        """
        drop view calls;
        create table calls as select 0 as input_tokens;
        create table obsolete as select 1;
        update ledger_info set value = 'table calls,table obsolete' where name = 'derived';
        update ledger_info set value = 'other' where name in ('code', 'inputs', 'priced');
        """,
    )
    assert books.value("select input_tokens from calls") == 1
    assert books.rows("select * from duckdb_tables() where table_name = 'obsolete'") == []


def test_the_views_work_in_a_plain_duckdb_client(books):
    books.write("rates.csv", "model,input,output\nm1,3,15\n")
    assert books.cli(
        "load", books.write("a.jsonl", [event(input=1000, compaction_triggered=True)]), "--reconcile"
    ).stdout
    listing = "select view_name from duckdb_views() where not internal"
    with duckdb.connect(books.project.ledger_path, read_only=True) as client:
        views = [name for (name,) in client.execute(listing).fetchall()]
        counts = {name: len(client.execute(f"select * from {name}").fetchall()) for name in views}
    assert (counts["calls"], counts["history_allocations"], counts["compactions"]) == (1, 1, 1)
