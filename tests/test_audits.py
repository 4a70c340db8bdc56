"""Every audit can fail, every audit runs, and a failure publishes nothing."""

import subprocess
import sys

import duckdb
import pytest

from cases import RATES, cached, call
from turnledger import models as runner

EVENTS = [
    cached(1, 10_000, 500, write=10_000, fixed=1000),
    cached(2, 10_500, 600, read=10_000, call_kind="compaction", minute=1.5),
    cached(2, 4000, 100, reasoning_tokens_actual=1, read=1000, write=3000, fixed=1000),
    call(1, 100, 10, conversation="d", model="mystery"),
]
GRAINS = [model.name for model in runner.models().values() if model.header("grain")]
FAULTS = {
    "allocations_add_up": [
        "update stored_calls set cost = cost + 0.000000000000000001",
        "update stored_calls set output_cost = null",
        "update rate_cards set cache_write_rate = 2 * cache_write_rate",
        "update turn_parts set history_tokens = history_tokens + 10000",
        "delete from turn_parts where fixed_tokens = 1000",
    ],
    "allocations_stay_in_bounds": [
        "update turn_parts set history_tokens = -1",
        "update turn_parts set scaled_attachment_tokens = -1",
        "update turn_parts set cache_miss_tokens = 100000",
    ],
    "bill_causes_add_up": [
        "update bill_differences set amount = amount + 0.000000000000000001",
        "update bill_days set billed_cost = billed_cost + 1",
    ],
    "restatements_add_up": ["update closed_months set cost = cost + 0.000000000000000001"],
    "bridges_add_up": [
        "update bridge_amounts set amount = amount + 0.000000000000000001 where driver = 'rates'",
        "delete from bridge_amounts where scope = 'team'",
    ],
    "classes_add_up": [
        "update daily_spend set cost = cost + 0.000000000001",
        "update daily_spend set unpriced_tokens = 0",
    ],
    "compaction_calls_are_charged": [
        "delete from compaction_economics",
        "update compaction_economics set logged_cost = 2 * logged_cost",
    ],
    "days_hold_every_fact": [
        "insert into stored_calls from stored_calls limit 1",
        "delete from daily_spend where model = 'mystery'",
    ],
    "history_matches_spend": [
        "update daily_history set history_cost = history_cost + 0.000000000000000001",
        "delete from daily_history where model = 'mystery'",
    ],
    "every_fact_is_counted": [
        "delete from stored_calls where model = 'mystery'",
        "update stored_calls set copies = 2",
    ],
    "token_parts_fit": [
        "update stored_calls set uncached_tokens = -1",
        "update stored_calls set reasoning_tokens = output_tokens + 1",
        "update stored_calls set cost = -cost",
    ],
} | {f"{name}_grain": [f"insert into {name} default values;" * 2] for name in GRAINS}


def fill(books):
    """With a bill and a closed month, or their models and audits would not run."""
    books.load([*EVENTS, call(1, 100, 10, conversation="e") | {"event_time": "2026-07-01T12:00Z"}], rates=RATES)
    books.project.load(books.write("invoice.csv", "month,provider,model,amount\n2026-08,Acme,m1,5.00\n"))
    books.project.close("2026-07")


@pytest.fixture(scope="module")
def connection(module_books):
    """With the scratch tables too, which a build drops."""
    fill(module_books)
    with duckdb.connect(module_books.project.ledger_path) as connection:
        runner.Runner(connection, lambda message: None).build(runner.models())
        yield connection


@pytest.mark.parametrize(("name", "fault"), [(name, fault) for name, faults in FAULTS.items() for fault in faults])
def test_an_audit_fires(connection, name, fault):
    audit = runner.audits()[name]
    assert runner.run_audit(connection, audit) is None
    connection.begin()
    try:
        connection.execute(fault)
        assert runner.run_audit(connection, audit).startswith(f"audit {name} failed on ")
    finally:
        connection.rollback()


def test_a_build_runs_every_audit_and_each_has_a_fault_above(books, monkeypatch):
    ran = set()
    monkeypatch.setattr(runner, "run_audit", lambda connection, audit: ran.add(audit.name))
    fill(books)
    assert ran == set(runner.audits()) == set(FAULTS)


# The real command, with one more audit, which the fourth turn breaks. It runs after every model was rebuilt.
STRICT_COMMAND = """
from turnledger.cli import main
from turnledger.models import Model, audits

audits()["few_turns"] = Model("few_turns", "audits", "-- At most 3.\\nselect 1 from turn_allocations offset 3")
main()
"""


def test_a_failed_audit_rolls_back_exits_1_and_publishes_nothing(books):
    books.load(EVENTS, rates=RATES)
    figures = "select sum(output_cost), count(*) from history_allocations"
    before = books.rows(figures)
    more = books.write("logs/more.jsonl", [cached(3, 5000, 100)])

    command = [sys.executable, "-c", STRICT_COMMAND, "run", str(more)]
    result = subprocess.run(command, cwd=books.path, capture_output=True, text=True, check=False)

    assert result.returncode == 1
    assert "audit few_turns failed on 1 row(s)" in result.stderr
    assert "Traceback" not in result.stderr
    assert not books.project.out_dir.exists()
    with duckdb.connect(books.project.ledger_path, read_only=True) as ledger:
        assert ledger.execute(figures).fetchall() == before
    assert books.value("select count(*) from history_allocations") == 4  # The new fact was not lost.
