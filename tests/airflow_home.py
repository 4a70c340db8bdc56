"""What the tests of the DAGs share: a project in Los Angeles, and a view of Airflow's own database."""

import sqlite3
from contextlib import closing

from cases import estimates

SETTINGS = """\
timezone = "America/Los_Angeles"
[[sources]]
path = "logs/*.jsonl"
[schedule]
retry_minutes = 0
"""
ON_CALL = 'to = ["oncall@example.com"]'


def open_incident(workload):
    """Opens on 2026-06-01 and stays open. One day of calls is too few for the silence after it to be another."""
    return estimates([0.3], workload=workload)


def select(home, sql, *parameters):
    with closing(sqlite3.connect(home / "airflow.db", timeout=30)) as database:
        return database.execute(sql, parameters).fetchall()


def tasks_of(home, run_id):
    """Each task's state and the number of its last attempt."""
    rows = select(home, "select task_id, state, max(try_number) from task_instance where run_id = ? group by 1", run_id)
    return {task: (state, attempts) for task, state, attempts in rows}


def nightly_pages(books):
    return sorted(page.stem.removeprefix("nightly-") for page in books.path.glob("out/nightly-*.html"))
