"""Kills, a full disk, runs at once, a held ledger and a mail outage lose nothing and count nothing twice."""

import json
import random
import shutil
import signal
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from books import Books, event
from cases import day
from smtp import MailServer

resource = pytest.importorskip("resource", reason="needs POSIX signals and limits")

SEED = 20260812
RATES = "model,input,output\nm1,3,15\n"
SETTINGS = '[[sources]]\npath = "logs"\n[retention]\ndays = 5\n'
WORKLOADS = ["alpha", "bravo", "charlie", "delta", "echo"]
MISTAKE = event(at="2026-06-07T08:00:00Z", workload="mistake", input=7_000_000, output=0)

# For each round, one kill from every line: (command, steps to pass, longest delay into the last step in ms).
# The order leaves every command with work to do. See doomed.py for the steps.
RUN = "run --send"
KILLS = [
    [("load", "Looking", 20), ("load", "Reading file", 5), ("load", "Reading file", 60), (RUN, "Reading file", 60)],
    [("load", "Reading file>Committing", 3), ("load", "Building>Building", 20), ("load", "Auditing>Closing", 20)],
    [(RUN, "Auditing", 20), (RUN, "Auditing>Building>Building", 20), (RUN, "Auditing>Auditing>Committing", 10)],
    [(RUN, "Reading the figures", 80), (RUN, "Rendering", 30), (RUN, "Renaming", 0), (RUN, "Renamed>Renamed", 0)],
    [(RUN, "Exporting>Committing", 2), (RUN, "Exporting>Committed>Committing", 2), (RUN, "Sending", 0)],
    [(RUN, "Sent", 0)],
    [("export parquet", "Exporting>Exporting", 3), ("export parquet", "Renamed>Renamed>Renaming", 0)],
    [("unload mistake.jsonl", steps, 10) for steps in ("Building", "Committing", "Committed>Auditing")],
    [("prune", "Summing", 30), ("prune", "Summing>Auditing", 20), ("prune", "Summing>Auditing>Committing", 10)],
    [("prune", "Reading the figures", 50), ("prune", "Rewriting", 150), ("prune", "Rewriting>Renaming", 0)],
]


class Site(Books):
    """A project whose log grows, with the sums of what has been written to it."""

    def __init__(self, path, server):
        super().__init__(path)
        self.server, self.random = server, random.Random(SEED)
        self.unwritten, self.days = b"", 0
        self.write("rates.csv", RATES)
        self.write("turnledger.toml", SETTINGS + server.settings('to = ["oncall@example.com"]'))
        self.log = self.write("logs/events.jsonl", b"")

    def add_days(self, count, drifting=()):
        """The actual input of a drifting workload is 30% over its estimate, which opens an incident in one day."""
        for self.days in range(self.days + 1, self.days + 1 + count):  # noqa: B020
            for number in range(20):
                for workload in WORKLOADS:
                    size = 10 * self.random.randint(100, 900)
                    record = event(
                        at=f"{day(self.days)}T12:{number:02}:00Z",
                        workload=workload,
                        conversation=f"{workload}-{self.days}-{number}",
                        turn=1,
                        estimate=size,
                        input=size * 13 // 10 if workload in drifting else size,
                        output=self.random.randint(1, 500),
                    )
                    self.unwritten += json.dumps(record).encode() + b"\n"

    def grow(self, size=None):
        """Appends that many bytes, so the log mostly ends in the middle of a line."""
        written = self.unwritten[:size]
        self.unwritten = self.unwritten[len(written) :]
        with self.log.open("ab") as file:
            file.write(written)

    def logged(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.endswith("}")]

    def logged_input(self):
        return sum(record["input_tokens_actual"] for record in self.logged())

    def stored_input(self):
        """Read from a copy, so that recovering from the crash is left to the next command."""
        copy = self.path.parent / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        copy.mkdir()
        for name in ("ledger.duckdb", "ledger.duckdb.wal"):
            if (self.path / name).exists():
                shutil.copy(self.path / name, copy)
        with duckdb.connect(copy / "ledger.duckdb") as connection:
            rows = "select input_tokens, workload from facts union all select input_tokens, workload from pruned_totals"
            return connection.sql(f"select sum(input_tokens) from ({rows}) where workload <> 'mistake'").fetchall()[0][
                0
            ]

    def start(self, *arguments):
        command = [sys.executable, "-m", "turnledger", *arguments]
        return subprocess.Popen(command, cwd=self.path, text=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def succeed(self, *arguments):
        done = self.cli(*arguments)
        assert done.returncode == 0, done.stderr

    def kill(self, command, steps, longest_ms):
        delay = self.random.uniform(0, longest_ms) / 1000
        arguments = [sys.executable, Path(__file__).with_name("doomed.py"), str(delay), steps, *command.split()]
        done = subprocess.run(arguments, cwd=self.path, capture_output=True, text=True, check=False)
        assert done.returncode == -signal.SIGKILL, (command, steps, done.stdout, done.stderr)
        assert done.stdout.splitlines()[-1].startswith(steps.split(">")[-1])

    def leftovers(self):
        return {path.suffix for path in self.path.rglob("*")} & {".wal", ".fresh", ".turnledger-tmp"}

    def check_published_files_are_whole(self):
        pages, tables = list(self.path.glob("out/*.html")), list(self.path.glob("out/parquet/*.parquet"))
        assert len(pages) >= 3 and len(tables) >= 5
        assert all(page.read_text().rstrip().endswith("</html>") for page in pages)
        for table in tables:
            pq.ParquetFile(table).read().validate()

    def check_exact_totals(self):
        expected = defaultdict(lambda: (0, 0, 0, 0))
        for record in self.logged():
            key = record["event_time"][:10], record["workload"]
            sent, received = record["input_tokens_actual"], record["output_tokens_actual"]
            call = (1, sent, received, Decimal(3 * sent + 15 * received) / 1_000_000)
            expected[key] = tuple(map(sum, zip(expected[key], call, strict=True)))
        sql = "select day::varchar, workload, sum(calls), sum(input_tokens), sum(output_tokens), sum(cost) from {} "
        exported = f"'{self.project.parquet_dir / 'daily_spend.parquet'}'"
        sql += "group by all"
        for rows in (duckdb.sql(sql.format(exported)).fetchall(), self.rows(sql.format("daily_spend"))):
            assert {row[:2]: row[2:] for row in rows} == expected
        assert f"on {len(self.logged()):,} calls" in (self.path / "out/review-2026-06.html").read_text()
        self.check_published_files_are_whole()
        assert self.leftovers() == set()

    def emails(self):
        """The Message-IDs received, by the workload in the subject."""
        received = defaultdict(list)
        for message in self.server.messages:
            assert "actual input 30.0% above" in message["Subject"]
            received[message["Subject"].split()[1]].append(message["Message-ID"])
        return received


@pytest.fixture
def site(tmp_path):
    with MailServer(tmp_path) as server:
        site = Site(tmp_path / "project", server)
        site.add_days(7)
        site.grow()
        site.project.parquet_dir.mkdir(parents=True)
        site.project.run()
        yield site


def test_fifty_kills_and_a_mail_outage_end_with_exact_totals_and_every_email(site):
    site.project.load(site.write("mistake.jsonl", [MISTAKE]))
    stored, outcomes, leftovers, kills = site.logged_input(), set(), set(), 0
    orders = [site.random.sample(line, len(line)) for line in KILLS]
    for number in range(len(WORKLOADS)):
        site.add_days(2, drifting=WORKLOADS[: number + 1])
        for order in orders:
            command, steps, longest_ms = order[number % len(order)]
            # The first day of the round, and so its incident, is complete by the third kill.
            site.grow(len(site.unwritten) // 4 + site.random.randint(0, 99))
            site.kill(command, steps, longest_ms)
            kills += 1
            leftovers |= site.leftovers()
            before, stored = stored, site.stored_input()
            assert stored in (before, site.logged_input()), (command, steps)
            if "Reading file" in steps or "Auditing" in steps:
                outcomes.add((command, stored == before))
            site.check_published_files_are_whole()
        site.grow()
        if number == 2:
            site.server.stop()
            done = site.cli("run", "--send")
            assert (done.returncode, "Nothing was lost" in done.stderr) == (1, True)
            site.server.start()
        if number != len(WORKLOADS) - 1:
            site.project.load()
            site.project.send_alerts()
            stored = site.logged_input()

    for command in ("unload mistake.jsonl", RUN, "prune"):
        site.succeed(*command.split())
    site.check_exact_totals()
    assert site.rows("select min(day), count(*) from calls") == [(day(12), 600)]
    # Each was received just before a kill, so it is repeated, and under the same Message-ID.
    assert {name: (len(ids), len(set(ids))) for name, ids in site.emails().items()} == dict.fromkeys(WORKLOADS, (2, 1))
    # The kills fell on both sides of a load's commit, and left every kind of half-done file behind.
    assert kills == 50
    assert {("load", True), ("load", False)} <= outcomes
    assert leftovers == {".wal", ".fresh", ".turnledger-tmp"}


def on_a_full_disk(books, room, *arguments):
    """No file may pass `room` bytes. Python ignores the limit's signal, so writes fail as they do on a full disk."""
    limited = (
        f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({room}, {room}));"
        "from turnledger.cli import main; main()"
    )
    command = [sys.executable, "-B", "-c", limited, *arguments]
    done = subprocess.run(command, cwd=books.path, capture_output=True, text=True, check=False)
    assert "Traceback" not in done.stderr
    return done


def test_a_full_disk_loses_nothing_wherever_it_strikes(site):
    def fails(room, command, place):
        done = on_a_full_disk(site, room, *command.split())
        assert (done.returncode, place in done.stderr, "disk has room" in done.stderr) == (1, True, True), done.stderr
        site.check_published_files_are_whole()

    stored = site.logged_input()
    site.add_days(1, drifting=["alpha"])
    site.grow()
    fails(1_000, RUN, "ledger.duckdb.wal")
    assert site.stored_input() == stored
    fails(100_000, RUN, "ledger.duckdb.wal")
    # Room for the log of the build, but not for the ledger to take it in.
    assert on_a_full_disk(site, 2_000_000, "load").returncode == 0
    assert site.leftovers() == {".wal"}
    assert site.stored_input() == site.logged_input()

    site.project.reconcile()
    fails(5_000, "review", "out")
    fails(5_000, "export parquet", "out/parquet")
    fails(100, "alerts --send", "ledger.duckdb.wal")
    assert site.emails() == {}
    fails(10_000, "prune", "ledger.duckdb.wal")
    site.kill("prune", "Rewriting", 0)
    fails(1_000_000, "prune", "ledger.duckdb.fresh")
    assert site.leftovers() == set()

    site.succeed("prune")
    site.succeed("run", "--send")
    site.check_exact_totals()
    assert site.value("select min(day) from calls") == day(3)
    assert [len(ids) for ids in site.emails().values()] == [1]


def test_a_disk_too_full_for_the_first_load_does_not_spoil_the_project(books):
    log = books.write("events.jsonl", [MISTAKE])
    for room in (0, 5_000, 13_000):
        assert "disk has room" in on_a_full_disk(books, room, "load", log).stderr
    assert books.project.load(log).totals.input_tokens == 7_000_000


INTERRUPTED_QUERY = """
import os, signal, threading
from turnledger import queries
from turnledger.cli import main

def repeat_until_ctrl_c(connection, sql, output):
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    while True:
        connection.execute(sql).fetchall()

signal.signal(signal.SIGINT, signal.default_int_handler)
queries.run_user_query = repeat_until_ctrl_c
main()
"""


def test_ctrl_c_in_the_middle_of_a_statement_gives_no_traceback(site):
    command = [sys.executable, "-c", INTERRUPTED_QUERY, "query", "select max(hash(range)) from range(50000000)"]
    done = subprocess.run(command, cwd=site.path, capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr.strip()) == (1, "Aborted!")


def test_commands_started_at_once_take_turns_and_send_each_email_once(site):
    site.add_days(1, drifting=["alpha", "bravo"])
    site.grow()
    for process in [site.start(*command.split()) for command in (RUN, RUN, "prune", "load", "export parquet", RUN)]:
        _, errors = process.communicate()
        assert process.returncode == 0, errors
    site.check_exact_totals()
    assert {name: len(ids) for name, ids in site.emails().items()} == {"alpha": 1, "bravo": 1}


@contextmanager
def analyst(site):
    script = "import duckdb, sys; held = duckdb.connect('ledger.duckdb', read_only=True); print(); sys.stdin.read()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-u", "-c", script], cwd=site.path, **pipes) as process:
        assert process.stdout.readline()
        yield process


def test_a_client_holding_the_ledger_is_waited_for_and_then_named(site):
    site.add_days(1)
    site.grow()
    settings = (site.path / "turnledger.toml").read_text()
    with analyst(site) as client:
        site.write("turnledger.toml", f"wait_seconds = 0.5\n{settings}")
        done = site.cli("run")
        assert done.returncode == 1
        assert f"(PID {client.pid}), still after 0.5 s" in done.stderr
        assert "export parquet" in done.stderr

        site.write("turnledger.toml", settings)
        patient = site.start("run")
        assert f"(PID {client.pid}) to let go" in patient.stderr.readline()
    _, errors = patient.communicate()
    assert patient.returncode == 0, errors
    site.check_exact_totals()


@pytest.mark.parametrize("steps", ["Auditing", "Rendering"])
def test_the_rejects_of_a_killed_run_are_reported_once_by_the_next(site, steps):
    site.write("logs/bad.jsonl", [MISTAKE, event(input=-1)])
    site.kill("run", steps, 0)
    done = site.cli("run")
    assert (done.returncode, "bad.jsonl:2" in done.stderr) == (3, True)
    site.succeed("run")
