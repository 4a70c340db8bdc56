"""Finds the facts that must be built together, and cuts a large build into such groups."""

from collections.abc import Iterator

from turnledger.ledger import Connection
from turnledger.refresh.shadows import SliceRunner, count, drop_temporary
from turnledger.resources import read_sql

# About as many facts as build in memory under the default memory limit.
SLICE_FACTS = 1_000_000
# Each slice costs a scan of the ledger's ids, so their number is bounded and they grow instead.
MOST_SLICES = 128
# Each step scans fact_names. Names tangled more deeply than this are quicker to build whole.
MOST_STEPS = 24


class TooTangledError(Exception):
    """The facts that a change reaches could not be found in a few steps."""


def gather_members(connection: Connection, seeds: str) -> int:
    """Fills `members` with the facts whose ids the query gives, and all that share a name with them at any remove.

    Returns their number.
    """
    connection.execute(f"create or replace temp table seeds as {seeds}")
    connection.execute(read_sql("slicing/start_gathering"))
    for _ in range(MOST_STEPS):
        if not count(connection, "frontier"):
            return count(connection, "(select distinct fact_id from members where fact_id > 0)")
        connection.execute(read_sql("slicing/gather_step"))
    raise TooTangledError


def fits_one_slice(facts: int) -> bool:
    return facts <= 1.5 * SLICE_FACTS


def cut_slices(connection: Connection, members: str, facts: int) -> Iterator[int]:
    """Fills the temporary table `slice_ids` with each slice of a table like fact_names in turn, and numbers it."""
    parts = [members] if fits_one_slice(facts) else _plan_slices(connection, members, facts)
    for number, part in enumerate(parts):
        connection.execute(f"create or replace temp table slice_ids as select distinct fact_id from {part}")
        yield number
        drop_temporary(connection, ["slice_ids"])
    if parts != [members]:
        drop_temporary(connection, ["fact_slices"])


def dense_range(runner: SliceRunner) -> str | None:
    """What follows a table's name to give its rows of the slice, if that is large and fills most of a range of ids.

    Reading those where they lie is quicker than copying them. The table may hold no row of a fact that is gone.
    """
    connection = runner.connection
    [(members, first, last)] = connection.execute(
        "select count(*), min(fact_id), max(fact_id) from slice_ids where fact_id > 0"
    ).fetchall()
    in_range = f"where fact_id between {first} and {last}"
    if members < SLICE_FACTS / 4 or count(connection, f"ledger.facts {in_range}") > 2 * members:
        return None
    outsiders = f"select fact_id from ledger.facts anti join slice_ids using (fact_id) {in_range}"
    runner.shadow("outsiders", outsiders, is_copy=True)
    return f"anti join outsiders using (fact_id) {in_range}"


def _plan_slices(connection: Connection, members: str, facts: int) -> list[str]:
    connection.execute(f"create or replace temp view to_cut as from {members}")
    connection.execute(read_sql("slicing/find_ties"))
    while count(connection, "ties"):
        connection.execute(read_sql("slicing/choose_roots"))
        while connection.execute(read_sql("slicing/shorten_roots")).fetchall() != [(0,)]:
            pass
        connection.execute(read_sql("slicing/join_homes"))
    connection.execute(f"set variable slice_facts = {max(SLICE_FACTS, facts // MOST_SLICES)}")
    connection.execute(read_sql("slicing/number_slices"))
    drop_temporary(connection, ["homes", "joined_homes", "home_slices"])
    numbers = connection.execute("select distinct slice from fact_slices order by slice").fetchall()
    return [f"fact_slices where slice = {number}" for (number,) in numbers]
