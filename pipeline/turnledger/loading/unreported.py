"""A load is stored before it is priced. If its command then fails, the next one must report its rejects."""

import json

from turnledger.ledger import Connection, read_info, write_info
from turnledger.results import LoadResult

CARRIED = ("records", "rejected", "cut_short_files", "first_rejects")


def carry_over_rejects(connection: Connection, result: LoadResult) -> None:
    """Adds what earlier loads never reported, and keeps the sum in turn. The caller holds the load's transaction."""
    earlier = json.loads(read_info(connection).get("unreported", "{}"))
    for name, value in earlier.items():
        setattr(result, name, value if name == "first_rejects" else value + getattr(result, name))
    if result.rejected:
        write_info(connection, unreported=json.dumps({name: getattr(result, name) for name in CARRIED}))


def forget_carried_rejects(connection: Connection) -> None:
    connection.execute("delete from ledger_info where name = 'unreported'")
