"""What a load owes to earlier prunes: erased references stay out of file names, and pruned calls may still grow."""

from turnledger.ledger import Connection, read_info, set_variable
from turnledger.resources import read_sql


def erased_names(connection: Connection, names: list[str]) -> set[str]:
    """The file names that would show an erased conversation's reference."""
    if not names or not connection.execute("select 1 from pruned_prints limit 1").fetchall():
        return set()
    set_variable(connection, "hash_key", read_info(connection)["hash_key"])
    connection.execute(read_sql("loading/macros"))
    return {name for (name,) in connection.execute(read_sql("pruning/erased_names"), [names]).fetchall()}


def add_late_replies(connection: Connection) -> int:
    """Returns how many pruned calls grew."""
    [(grown,)] = connection.execute(read_sql("pruning/add_late_replies")).fetchall()
    return int(grown)
