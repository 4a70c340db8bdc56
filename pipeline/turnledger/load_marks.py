"""Counts rejects across the attempts of one load.

A load stores its files before it prices them. If it then fails, its retry finds them unchanged and rejects nothing.
"""

from contextlib import AbstractContextManager
from typing import Any

from turnledger.ledger import Connection, open_ledger
from turnledger.loading.streams import CUT_SHORT
from turnledger.project import Project
from turnledger.results import LoadResult

Mark = dict[str, Any]


def mark_ledger(project: Project) -> Mark:
    """Where the ledger stands, as plain JSON values."""
    if not project.ledger_path.exists():
        return {"last_fact_id": 0, "rejects": {}}
    with _open(project) as connection:
        [(last_fact_id,)] = connection.execute("select coalesce(max(fact_id), 0) from facts").fetchall()
        return {"last_fact_id": last_fact_id, "rejects": _count_rejects(connection)}


def loaded_since(project: Project, mark: Mark) -> LoadResult:
    with _open(project) as connection:
        sql = "select count(*) from facts where fact_id > ?"
        [(records,)] = connection.execute(sql, [mark["last_fact_id"]]).fetchall()
        rejects = _count_rejects(connection)
    added = {key: max(count - mark["rejects"].get(key, 0), 0) for key, count in rejects.items()}
    cut_short = sum(count for key, count in added.items() if key.endswith("cut short"))
    return LoadResult(records=records, rejected=sum(added.values()), cut_short_files=cut_short)


def _open(project: Project) -> AbstractContextManager[Connection]:
    # As a writer, which also completes a ledger whose first load was killed.
    return open_ledger(project.ledger_path, project.settings, lambda message: None, write=True)


def _count_rejects(connection: Connection) -> dict[str, int]:
    """By version of a file, since a rewritten file's rejects replace its old ones."""
    sql = (
        "select concat_ws(' ', file_id, file_version, if(prefix(reason, ?), 'cut short', null)), count(*) "
        "from rejected_records join files using (file_id) where not is_unfinished group by all"
    )
    return dict(connection.execute(sql, [CUT_SHORT]).fetchall())
