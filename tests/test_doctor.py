"""doctor finds every problem in one run, and touches nothing."""

import gzip
import json
import shutil
from types import SimpleNamespace

import duckdb
import pytest

from books import event
from cases import RATES, estimates
from smtp import MailServer
from turnledger import Project
from turnledger.errors import TurnledgerError
from turnledger.results import SmtpLogin

SOURCE = '[[sources]]\npath = "logs"\n'
RECIPIENTS = ('to = ["oncall@example.com"]', 'review_to = ["finance@example.com"]')


@pytest.fixture
def server(tmp_path):
    with MailServer(tmp_path, security="starttls", login=("ops", "secret")) as server:
        yield server


def contents(books):
    return {path: (path.stat().st_mtime_ns, path.is_file() and path.read_bytes()) for path in books.path.rglob("*")}


def findings(books, status, **options):
    checks = books.project.doctor(**options)
    return {check.subject: f"{check.finding} {check.fix}" for check in checks if check.status == status}


def test_a_sound_project_passes_and_is_left_untouched(books, server, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_SMTP_PASSWORD", "secret")
    books.load(estimates([0.3]), rates=RATES, settings=SOURCE + server.settings(*RECIPIENTS))
    before = contents(books)
    done = books.cli("doctor", "--format", "json")
    assert [(check["subject"], check["status"]) for check in json.loads(done.stdout)] == [
        (subject, "ok")
        for subject in ("settings", "source logs", "rates", "budgets", "disk", "ledger", "prices", "mail server")
    ]
    assert (done.returncode, server.login_attempts, server.deliveries) == (0, 1, [])
    assert contents(books) == before
    assert "refused the login" in findings(books, "problem", login=SmtpLogin(password="wrong"))["mail server"]


def test_every_problem_comes_in_one_run_with_its_fix(books, server):
    sources = "".join(f'[[sources]]\npath = "{name}"\n' for name in ("missing", "notes", "broken"))
    books.write("turnledger.toml", sources + server.settings())
    books.write("notes/todo.txt", "buy milk\n")
    books.write("broken/events.jsonl.gz", gzip.compress(b"x" * 500)[:15])
    books.write("rates.csv", "model,input\nm1,cheap\n")
    books.write("ledger.duckdb", "not a database, " * 1000)
    before = contents(books)
    problems = findings(books, "problem")
    expected = {
        "source missing": "Correct its path",
        "source notes": "In no known format: todo.txt",
        "source broken": "Unreadable: events.jsonl.gz",
        "rates": "rates.csv:2",
        "ledger": "Check that",
        "recipients": "Add an address to email.to",
        "mail server": "Set TURNLEDGER_SMTP_PASSWORD",
    }
    assert list(problems) == list(expected)
    assert [subject for subject, words in expected.items() if words not in problems[subject]] == []
    done = books.cli("doctor")
    assert (done.returncode, done.stderr, "7 problems" in done.stdout) == (1, "", True)
    assert contents(books) == before


def test_bad_settings_do_not_hide_bad_rates(books):
    books.write("turnledger.toml", 'timezon = "UTC"')
    books.write("rates.csv", "model,input\nm1,cheap\n")
    problems = findings(books, "problem")
    assert list(problems) == ["settings", "rates"]
    assert "Did you mean timezone?" in problems["settings"]


def test_an_empty_folder_has_only_warnings_and_stays_empty(books):
    assert (findings(books, "problem"), list(findings(books, "warning"))) == ({}, ["sources", "ledger", "mail"])
    assert list(books.path.iterdir()) == []
    assert [check.status for check in Project(books.path / "nowhere").doctor()] == ["problem"]


def test_the_ledger_is_checked_for_prices_mail_permissions_and_room(books, server, monkeypatch):
    monkeypatch.setenv("TURNLEDGER_SMTP_PASSWORD", "secret")
    settings = SOURCE + server.settings(*RECIPIENTS, 'workloads.caht = ["a@example.com"]')
    books.load(estimates([0.3], workload="chat", model="nobody-knows"), settings=settings)
    server.stop()
    with pytest.raises(TurnledgerError):
        books.project.send_alerts()
    books.project.ledger_path.chmod(0o644)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=5_000_000))
    problems, warnings = findings(books, "problem"), findings(books, "warning")
    assert list(problems) == ["disk", "outbox", "mail server"]
    assert "1 email unsent" in problems["outbox"]
    assert "nobody-knows,,RATE" in warnings["prices"]
    assert "chmod 600" in warnings["permissions"]
    assert "Did you mean chat?" in warnings["recipients"]
    books.write("rates.csv", "model,input\nnobody-knows,1\n")
    assert "The ledger is behind" in findings(books, "warning")["prices"]


def test_whoever_holds_the_ledger_is_named_without_the_long_wait(books):
    books.load([event(input=1)], settings="wait_seconds = 3600")
    with duckdb.connect(books.project.ledger_path):
        done = books.cli("doctor", timeout=120)
    assert done.returncode == 1
    assert "is held open by" in done.stdout
    assert "PID" in done.stdout


def test_an_airflow_connection_is_left_to_airflow(books, server):
    books.write("turnledger.toml", server.settings(*RECIPIENTS, 'connection = "smtp_default"'))
    assert "smtp_default" in findings(books, "warning")["mail server"]
    assert "accepts the login of ops" in findings(books, "ok", login=SmtpLogin(password="secret"))["mail server"]


def test_a_policy_for_a_workload_with_no_calls_is_named(books):
    books.load([event(workload="support", input=1)], settings='[[policies]]\nworkload = "suport"')
    assert [check.fix for check in books.project.doctor() if check.subject == "policies"] == ["Did you mean support?"]
