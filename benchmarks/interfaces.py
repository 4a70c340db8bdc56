"""The commands that no other job times, by command line and Python, and each DAG's tasks, on two sizes of ledger."""

import json
import shutil
import socket
import sqlite3
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from decimal import Decimal
from importlib.util import find_spec
from itertools import islice
from typing import Any

import click

from benchmarks.bench import ARTEFACTS, Bench, Command, Measurement, api, cli, in_own_process, python, typical
from benchmarks.events import check_ledger
from benchmarks.inputs import event_totals, write_events

LOOPBACK = "127.0.0.1"
EARLIER, LATEST = "logs/earlier.jsonl", "logs/latest.jsonl"
# The generated traffic starts on 2026-07-01, so pruning as of that night takes its first two days.
MONTH, NIGHT = "2026-07", "2026-09-01"
SETTINGS = f"""\
[[sources]]
path = "logs/"
[retention]
days = 60
[email]
host = "{LOOPBACK}"
port = {{port}}
sender = "finops@example.com"
to = ["oncall@example.com"]
review_to = ["finance@example.com"]
"""
# Small enough to be overrun at any size, so that there is always an incident to send.
BUDGETS = "month,amount\n2026-07,0.01\n2026-08,0.01\n2026-09,0.01\n"
QUERY = "select workload, count(*) as calls, sum(cost) as cost from calls group by all"
EXPORTS = ("chargeback", "focus", "xlsx", "parquet", "dispute")
# Each DAG's logical date, and the ledger that it starts from.
DAGS = {"nightly": (NIGHT, "before"), "monthly": (f"{MONTH}-15", "after"), "retention": (NIGHT, "after")}
PREPARE_AIRFLOW = "from turnledger.local_airflow import LocalAirflow; LocalAirflow(project.path, 8080).prepare()"
# `airflow dags test` starts its API server within the first task's time, so an empty task goes first.
EMPTY_FIRST_TASK = """
from airflow.sdk import task

for dag in (turnledger_nightly, turnledger_monthly, turnledger_retention):
    with dag:
        roots = dag.roots
        task(lambda: None, task_id="empty")() >> roots
"""
LAST_RUNS_TASKS = """
select task_id, duration from task_instance
where state = 'success' and task_id <> 'empty' and run_id = (select run_id from dag_run order by id desc limit 1)
order by start_date
"""


@dataclass(frozen=True)
class Step:
    name: str
    arguments: Sequence[str]
    code: str
    """Calls a method of `project`."""


READING = [
    Step("`query`, a sum over every call", ["query", QUERY], f"query({QUERY!r})"),
    Step("`budget`", ["budget"], "budget()"),
    Step("`alerts`", ["alerts"], "alerts()"),
    *(Step(f"`export {kind}`", ["export", kind], f"export({kind!r})") for kind in EXPORTS),
    Step("`inspect` of every file", ["inspect"], "inspect()"),
    Step("`doctor`", ["doctor"], "doctor()"),
    Step("`prune --dry-run`", ["prune", "--dry-run", "--as-of", NIGHT], f"prune(as_of={NIGHT!r}, dry_run=True)"),
    Step("`close`", ["close", MONTH], f"close({MONTH!r})"),
]
SENDING = [
    Step("`alerts --send`", ["alerts", "--send"], "send_alerts()"),
    Step("`review --send`", ["review", MONTH, "--send"], f"send_review({MONTH!r})"),
]
PRUNE = Step("`prune` of two days", ["prune", "--as-of", NIGHT], f"prune(as_of={NIGHT!r})")
UNLOAD = Step("`unload` of the latest 1%", ["unload", LATEST], f"unload({LATEST!r})")


class Mailbox:
    """Accepts every email, and counts them."""

    received = 0

    async def handle_DATA(self, *_: object) -> str:
        self.received += 1
        return "250 OK"


@contextmanager
def _mail_server(mailbox: Mailbox) -> Iterator[int]:
    from aiosmtpd.controller import Controller

    with socket.create_server((LOOPBACK, 0)) as probe:
        port = probe.getsockname()[1]
    server = Controller(mailbox, hostname=LOOPBACK, port=port, server_hostname="mail.test")
    server.start()
    try:
        yield port
    finally:
        server.stop()


def run(bench: Bench) -> None:
    has_airflow = find_spec("airflow") is not None
    if not has_airflow:
        bench.notes.append("- The `airflow` extra is not installed, so the DAGs were not measured.")
    for place, count in enumerate((bench.options.small_events, bench.options.events)):
        totals, earlier_totals = _write_logs(bench, count)
        with _mail_server(mailbox := Mailbox()) as port:
            (bench.folder / "turnledger.toml").write_text(SETTINGS.format(port=port))
            _build_ledgers(bench)
            bench.start_table(
                f"Every other interface, on {totals['calls']:,} events (command line / Python)",
                ("Seconds", "CPU seconds", "Peak MB"),
            )
            if place == 0:
                _measure_without_ledger(bench)
            _measure_commands(bench, mailbox, totals, earlier_totals)
            if has_airflow:
                _measure_dags(bench, totals)


def _write_logs(bench: Bench, count: int) -> tuple[dict[str, Any], dict[str, Any]]:
    """Cuts the events into the latest 1% and the rest. Returns the totals of all, and of that rest."""
    folder = bench.folder
    totals = in_own_process(write_events, folder, bench.options.seed, count)
    (folder / "logs").mkdir(exist_ok=True)
    with (folder / "events.jsonl").open("rb") as events:
        for name, lines in ((EARLIER, totals["calls"] * 99 // 100), (LATEST, None)):
            with (folder / name).open("wb") as file:
                file.writelines(islice(events, lines))
    bench.remove("events.jsonl")
    (folder / "budgets.csv").write_text(BUDGETS)
    return totals, in_own_process(event_totals, folder, EARLIER)


def _build_ledgers(bench: Bench) -> None:
    """Keeps the ledger and its pages as they are before the latest file and after it."""
    bench.remove(*ARTEFACTS)
    for state, path in (("before", EARLIER), ("after", LATEST)):
        bench.run(cli("run", path))
        _copy_artefacts(bench, ".", state)


def _copy_artefacts(bench: Bench, source: str, target: str) -> None:
    bench.remove(*(f"{target}/{name}" for name in ARTEFACTS))
    shutil.copytree(bench.folder / source / "out", bench.folder / target / "out")
    shutil.copy(bench.folder / source / "ledger.duckdb", bench.folder / target)


def _measure(bench: Bench, name: str, *ways: Command) -> None:
    """Every run starts from the same ledger and pages."""

    def once(command: Command) -> Measurement:
        bench.remove("new")
        _copy_artefacts(bench, "after", ".")
        return bench.run(command)

    _add_row(bench, name, [typical([once(way) for _ in range(bench.options.repeats)]) for way in ways])


def _add_row(bench: Bench, name: str, ways: Sequence[Measurement]) -> None:
    bench.add_row(
        name,
        " / ".join(f"{way.seconds:.2f}" for way in ways),
        " / ".join(f"{way.cpu_seconds:.2f}" for way in ways),
        " / ".join(f"{way.peak_bytes / 1e6:,.0f}" for way in ways),
    )


def _measure_step(bench: Bench, step: Step) -> None:
    _measure(bench, step.name, cli(*step.arguments), api(f"project.{step.code}"))


def _measure_without_ledger(bench: Bench) -> None:
    for name in ("init", "demo"):
        _measure(bench, f"`{name}`", cli(name, "new"), python(f"import turnledger; turnledger.Project('new').{name}()"))
    _measure(bench, "`airflow install`", cli("airflow", "install", "out"))


def _measure_commands(bench: Bench, mailbox: Mailbox, totals: dict[str, Any], earlier_totals: dict[str, Any]) -> None:
    size = f"{totals['calls']:,} events"
    _copy_artefacts(bench, "after", ".")
    rows = json.loads(bench.run(cli("query", QUERY, "--format", "json")).output)
    found = {name: sum(Decimal(row[name]) for row in rows) for name in ("calls", "cost")}
    bench.check(f"The query on {size}", found, totals)
    alert = json.loads(bench.run(cli("alerts", "--format", "json")).output)[0]["alert_id"]
    one_alert = [
        Step("`alerts ID`", ["alerts", alert], f"describe_alert({alert!r})"),
        Step(
            "`alerts --silence`",
            ["alerts", "--silence", alert, "--until", NIGHT],
            f"silence({alert!r}, until={NIGHT!r})",
        ),
    ]
    for step in [*READING, *one_alert]:
        _measure_step(bench, step)
    for step in SENDING:
        mailbox.received = 0
        _measure_step(bench, step)
        if mailbox.received < 2 * bench.options.repeats:
            raise click.ClickException(f"A run of {step.name} sent no email, so its time means nothing.")
    for step, expected in ((PRUNE, totals), (UNLOAD, earlier_totals)):
        _measure_step(bench, step)
        check_ledger(bench, f"The ledger of {size}, after {step.name},", expected)


def _measure_dags(bench: Bench, totals: dict[str, Any]) -> None:
    home = bench.folder / "airflow"
    if not home.exists():
        bench.run(api(PREPARE_AIRFLOW))
        [stub] = home.glob("dags/*.py")
        stub.write_text(stub.read_text() + EMPTY_FIRST_TASK)
    for dag, (logical_date, state) in DAGS.items():
        command = [sys.executable, "-P", "-m", "airflow", "dags", "test", f"turnledger_{dag}", logical_date]
        runs, tasks = [], {}
        for _ in range(bench.options.repeats):
            _copy_artefacts(bench, state, ".")
            runs.append(bench.run(command, {"AIRFLOW_HOME": str(home)}))
            with closing(sqlite3.connect(home / "airflow.db")) as database:
                for task, seconds in database.execute(LAST_RUNS_TASKS):
                    tasks.setdefault(task, []).append(seconds)
        _add_row(bench, f"The {dag} DAG, with Airflow's start", [typical(runs)])
        for task, seconds in tasks.items():
            bench.add_row(f"Its task `{task}`", f"{statistics.median(seconds):.2f}", "", "")
        check_ledger(bench, f"The ledger of {totals['calls']:,} events, after the {dag} DAG,", totals)
