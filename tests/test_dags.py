"""Each DAG under `airflow dags test`, installed as a user would install it."""

import json
import subprocess
import sys
from dataclasses import dataclass
from datetime import date, timedelta

import pytest

from airflow_home import ON_CALL, SETTINGS, nightly_pages, open_incident, select, tasks_of
from books import event
from cases import RATES, day, estimates
from smtp import MailServer
from turnledger.local_airflow import LocalAirflow, install_dags

DONE = ("success", 1)

# Put before the DAGs: the first `times` builds of that stage fail, after the files have been stored.
FAILING_BUILD = """
from pathlib import Path
from turnledger import build, errors

def fail(self, connection, stage, real=build.Builder.build, tally=Path({tally!r})):
    if stage.name == {stage!r} and len(tally.read_text()) < {times}:
        tally.write_text(tally.read_text() + "x")
        raise errors.{error}("planted failure")
    real(self, connection, stage)

build.Builder.build = fail
"""


@dataclass
class Outcome:
    state: str
    tasks: dict
    log: str
    ledger_updates: int


@pytest.fixture(scope="module")
def airflow(tmp_path_factory):
    local = LocalAirflow(tmp_path_factory.mktemp("airflow"), port=8080)
    local.prepare()
    return local


@pytest.fixture
def server(tmp_path):
    with MailServer(tmp_path) as started:
        yield started


@pytest.fixture
def dags_test(airflow, books):
    def run(dag, logical_date, settings="", **failure):
        books.write("rates.csv", RATES)
        books.write("turnledger.toml", SETTINGS + settings)
        stub = install_dags(airflow.home / "dags", None)
        if failure:
            stub.write_text(stub.read_text() + FAILING_BUILD.format(tally=str(books.write("tally", "")), **failure))
        done = subprocess.run(
            airflow.command("dags", "test", f"turnledger_{dag}", logical_date),
            env=airflow.environment | {"TURNLEDGER_PROJECT": str(books.path)},
            capture_output=True,
            text=True,
            timeout=300,
        )
        log = done.stdout + done.stderr
        print(log)
        [(run_id, state)] = select(airflow.home, "select run_id, state from dag_run order by run_after desc limit 1")
        assert done.returncode == {"success": 0, "failed": 1}[state]
        updates = select(airflow.home, "select source_task_id from asset_event where source_run_id = ?", run_id)
        assert set(updates) <= {("reconcile",)}
        return Outcome(state, tasks_of(airflow.home, run_id), log, len(updates))

    return run


def test_a_night_with_no_email_settings_publishes_and_skips_sending(books, dags_test):
    books.write("logs/a.jsonl", open_incident("chat"))
    night = dags_test("nightly", "2026-06-02T03:00Z")
    assert (night.state, night.ledger_updates) == ("success", 1)
    assert night.tasks == dict.fromkeys(["load", "reconcile", "publish", "check_rejects"], DONE) | {
        "send_alerts": ("skipped", 1)
    }
    assert "has no [email] section" in night.log
    assert nightly_pages(books) == ["2026-06-01"]


def test_a_failed_audit_publishes_nothing_and_is_not_retried(books, dags_test, server):
    books.write("logs/a.jsonl", open_incident("chat"))
    failure = {"stage": "RECONCILED", "times": 1, "error": "AuditError"}
    night = dags_test("nightly", "2026-06-03T12:00Z", server.settings(ON_CALL), **failure)
    assert (night.state, night.tasks["reconcile"]) == ("failed", ("failed", 1))
    assert [night.tasks[name][0] for name in ("publish", "send_alerts")] == ["upstream_failed"] * 2
    assert (night.ledger_updates, nightly_pages(books), server.messages) == (0, [], [])


def test_too_many_rejects_fail_the_run_last_even_when_the_load_was_retried(books, dags_test, server):
    books.write("logs/a.jsonl", [*open_incident("chat"), event(input=-1)])
    failure = {"stage": "PRICED", "times": 1, "error": "TurnledgerError"}
    night = dags_test("nightly", "2026-06-04T12:00Z", server.settings(ON_CALL), **failure)
    assert night.state == "failed"
    assert night.tasks == dict.fromkeys(["reconcile", "publish", "send_alerts"], DONE) | {
        "load": ("success", 2),
        "check_rejects": ("failed", 1),
    }
    assert (nightly_pages(books), len(server.messages)) == (["2026-06-04"], 1)


def test_a_mail_outage_is_retried_and_does_not_stop_the_page(books, dags_test, server):
    books.write("logs/a.jsonl", open_incident("chat"))
    server.refused_addresses.add("oncall@example.com")
    night = dags_test("nightly", "2026-06-05T12:00Z", server.settings(ON_CALL))
    assert (night.state, night.tasks["send_alerts"], night.tasks["publish"]) == ("failed", ("failed", 3), DONE)
    assert nightly_pages(books) == ["2026-06-05"]


def test_a_failed_page_does_not_stop_the_alerts_and_a_past_night_sends_only_what_is_still_open(
    books, dags_test, server
):
    long_over = estimates([0.3, 0, 0, 0], workload="mended") + estimates([0], first_day=60, workload="mended")
    books.write("logs/a.jsonl", open_incident("chat") + long_over)
    books.write("out", "a file where the folder should be")
    night = dags_test("nightly", f"{day(1)}T12:00Z", server.settings(ON_CALL))
    assert (night.state, night.tasks["publish"], night.tasks["send_alerts"]) == ("failed", ("failed", 3), DONE)
    [message] = server.messages
    assert "chat" in message["Subject"]


def test_the_monthly_review_includes_late_data_and_goes_to_its_own_recipients(books, dags_test, server):
    books.load([event(input=1_000_000), event(input=5, at="2026-09-02T12:00Z")], rates=RATES)
    books.write("logs/late.jsonl", [event(input=2_000_000, at="2026-09-01T04:00Z")])
    month = dags_test("monthly", "2026-08-15", server.settings(ON_CALL, 'review_to = ["finance@example.com"]'))
    assert set(month.tasks.values()) == {DONE}
    [delivery] = server.deliveries
    assert delivery.recipients == ["finance@example.com"]
    # 3M tokens at 3: the late call was made on 31 August in Los Angeles.
    assert "$9.00" in delivery.message.get_body(["plain"]).get_content()


def test_the_monthly_run_closes_a_month_that_ties(books, dags_test, server):
    books.load([event(input=1_000_000), event(input=5, at="2026-09-02T12:00Z")], rates=RATES)
    books.project.load(books.write("invoice.csv", "month,provider,model,amount\n2026-08,Acme,m1,3.00\n"))
    settings = server.settings('review_to = ["finance@example.com"]') + "\n[bills]\nclose_when_tied = true\n"
    assert set(dags_test("monthly", "2026-08-15", settings).tasks.values()) == {DONE}
    assert books.rows("select month, cost from closed_months") == [(date(2026, 8, 1), 3)]
    assert "Closed on" in server.deliveries[0].message.get_body(["plain"]).get_content()


def test_a_month_with_no_calls_fails_once_and_says_so(books, dags_test, server):
    books.write("logs/a.jsonl", [event(input=1)])
    month = dags_test("monthly", "2026-07-15", server.settings('review_to = ["finance@example.com"]'))
    assert (month.state, month.tasks["render_review"], server.messages) == ("failed", ("failed", 1), [])
    assert "The ledger has no calls in 2026-07" in month.log


def test_retention_prunes_as_of_the_runs_date(books, dags_test):
    old, recent = (event(input=1_000_000, conversation=name, at=f"2026-{name}-01T12:00Z") for name in ("06", "07"))
    books.load([old, recent], rates=RATES)
    assert dags_test("retention", "2026-07-15", "[retention]\ndays = 30\n").tasks == {"prune": DONE}
    assert books.rows("select day from calls") == [(date(2026, 7, 1),)]


PARSE = """
import json, sys
import airflow.sdk.definitions.decorators, airflow.providers.standard.decorators.python
before = set(sys.modules)
from turnledger.dags.turnledger_dags import *
added = {name.split(".")[0] for name in set(sys.modules) - before} | {"duckdb"} & set(sys.modules)

from pendulum import parse
from airflow.serialization.encoders import coerce_to_core_timetable
from airflow.timetables.base import TimeRestriction
from turnledger.dags.turnledger_dags import Run, settings

def year_of_runs(dag):
    timetable, last = coerce_to_core_timetable(dag.timetable), None
    year = TimeRestriction(parse("2025-12-31T23:00Z"), parse("2026-12-31T22:00Z"), catchup=True)
    while info := timetable.next_dagrun_info(last_automated_data_interval=last, restriction=year):
        last = info.data_interval
        yield Run(settings.zone, info.run_after, info.run_after)

dags = [turnledger_nightly, turnledger_monthly, turnledger_retention]
print(json.dumps({
    "added": sorted(added),
    "queues": sorted({task.queue for dag in dags for task in dag.tasks}),
    "nights": [str(run.page_as_of.astimezone(run.zone).date()) for run in year_of_runs(turnledger_nightly)],
    "months": [[run.month, run.due_at.astimezone(run.zone).day] for run in year_of_runs(turnledger_monthly)],
}))
"""


def test_parsing_is_light_and_a_year_of_schedule_has_each_day_and_month_once(airflow, books):
    # Berlin skips 02:00 in March and has it twice in October.
    schedule = '[schedule]\nqueue = "finops"\nreview_wait_days = 5\n'
    books.write(
        "turnledger.toml", f'timezone = "Europe/Berlin"\n[[sources]]\npath = "a"\nformat = "events"\n{schedule}'
    )
    environment = airflow.environment | {"TURNLEDGER_PROJECT": str(books.path)}
    output = subprocess.check_output([sys.executable, "-c", PARSE], env=environment, text=True, timeout=300)
    parsed = json.loads(output.splitlines()[-1])
    assert "turnledger" in parsed["added"]
    assert {"duckdb", "pandas", "pyarrow", "numpy", "vl_convert", "genai_prices"}.isdisjoint(parsed["added"])
    assert parsed["queues"] == ["finops"]
    assert parsed["nights"] == [str(date(2026, 1, 1) + timedelta(days=n)) for n in range(365)]
    assert parsed["months"] == [[f"2026-{number:02}", 6] for number in range(1, 13)]
