"""What a run stands for, how it logs in, and what a retried load remembers. Nothing here needs Airflow."""

from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from turnledger import TurnledgerError, UsageError
from turnledger.results import SmtpLogin
from turnledger.scheduling import Run, settings_from_env, with_security
from turnledger.settings import Email

at = datetime.fromisoformat
LOS_ANGELES = "America/Los_Angeles"
NOW = "2026-12-10T20:00Z"


def run(due_at, zone=LOS_ANGELES, *, manual=False, named=None):
    return Run(ZoneInfo(zone), at(NOW), at(due_at), manual, named and at(named))


@pytest.mark.parametrize(
    ("zone", "due_at", "as_of"),
    [
        ("UTC", "2026-08-13T02:00Z", "2026-08-12T23:59:59.999999Z"),
        ("UTC", "2026-08-13T00:00Z", "2026-08-12T23:59:59.999999Z"),
        ("Asia/Tokyo", "2026-08-13T02:00+09:00", "2026-08-12T14:59:59.999999Z"),
        (LOS_ANGELES, "2026-08-13T23:00-07:00", "2026-08-13T06:59:59.999999Z"),
        pytest.param(LOS_ANGELES, "2026-03-09T00:00-07:00", "2026-03-09T06:59:59.999999Z", id="23 hours"),
        pytest.param(LOS_ANGELES, "2026-11-02T02:00-08:00", "2026-11-02T07:59:59.999999Z", id="25 hours"),
        pytest.param("America/Santiago", "2026-04-05T02:00-04:00", "2026-04-05T03:59:59.999999Z", id="23:59 twice"),
        pytest.param("America/Santiago", "2026-09-06T02:00-03:00", "2026-09-06T03:59:59.999999Z", id="no midnight"),
    ],
)
def test_a_scheduled_night_covers_the_last_whole_day(zone, due_at, as_of):
    assert run(due_at, zone).page_as_of == at(as_of)


@pytest.mark.parametrize(
    ("named", "as_of"),
    [
        (None, "2026-08-13T18:00Z"),
        ("2026-08-13T17:59Z", "2026-08-13T18:00Z"),
        ("2026-08-02T03:00Z", "2026-08-02T06:59:59.999999Z"),
        ("2030-01-01T00:00Z", "2026-08-13T18:00Z"),
    ],
)
def test_a_manual_night_covers_the_day_it_names_up_to_its_own_time(named, as_of):
    assert run("2026-08-13T18:00Z", manual=True, named=named).page_as_of == at(as_of)


@pytest.mark.parametrize(
    ("given", "month"),
    [
        (run("2026-01-04T06:00-08:00", named="2025-12-04T06:00-08:00"), "2025-12"),
        (run("2026-09-01T06:00+09:00", "Asia/Tokyo"), "2026-08"),
        (run("2026-09-01T03:00Z", manual=True), "2026-07"),
        (run("2026-09-20T12:00Z", manual=True, named="2026-09-20T12:00Z"), "2026-08"),
        (run("2026-09-20T12:00Z", manual=True, named="2026-06-15T00:00Z"), "2026-06"),
    ],
)
def test_a_review_is_of_a_month_that_has_ended_in_the_projects_zone(given, month):
    assert given.month == month


@pytest.mark.parametrize(
    ("given", "as_of"),
    [
        (run("2026-08-13T19:00Z", named="2026-08-12T19:00Z"), "2026-08-13T19:00Z"),
        (run(NOW, manual=True, named="2026-08-12T19:00Z"), "2026-08-12T19:00Z"),
        (run(NOW, manual=True, named="2030-01-01T00:00Z"), NOW),
        (run("2030-01-01T00:00Z", manual=True), NOW),
        (run("2026-12-11T20:00Z", named=NOW), NOW),
    ],
)
def test_retention_is_never_judged_against_the_future(given, as_of):
    assert given.prune_as_of == at(as_of)


@pytest.mark.parametrize(
    ("host", "port", "extra", "setting", "security"),
    [
        ("mail.example.com", None, {}, None, "tls"),
        ("mail.example.com", 465, {"disable_tls": True}, None, "tls"),
        ("mail.example.com", 587, {"disable_ssl": True}, "none", "starttls"),
        ("mail.example.com", 587, {"disable_ssl": "True", "disable_tls": "false"}, None, "starttls"),
        ("localhost", 587, {"disable_ssl": False, "disable_tls": False}, "none", "starttls"),
        # None leaves it to the settings, whose default is TLS for every host but loopback.
        ("mail.example.com", 2465, {}, "tls", None),
        ("mail.example.com", 25, {"disable_ssl": True, "disable_tls": True}, None, None),
        (None, None, {}, None, None),
    ],
)
def test_a_connection_chooses_the_kind_of_tls_and_cannot_turn_it_off(host, port, extra, setting, security):
    email = Email(sender="a@example.com", security=setting)
    assert with_security(SmtpLogin(host, port, "u", "p"), extra, email) == SmtpLogin(host, port, "u", "p", security)


def test_an_oauth_connection_is_refused_by_name():
    with pytest.raises(UsageError, match="office uses OAuth 2"):
        with_security(SmtpLogin(), {"auth_type": "oauth2"}, Email(sender="a@example.com", connection="office"))


@pytest.mark.parametrize("folder", ["", ".", "/no/such/project"])
def test_the_project_must_be_the_full_path_of_a_folder(monkeypatch, folder):
    monkeypatch.setenv("TURNLEDGER_PROJECT", folder)
    with pytest.raises(TurnledgerError, match="Set it to the project's folder"):
        settings_from_env()


def test_install_replaces_its_own_file_and_nobody_elses(books, tmp_path):
    books.write("turnledger.toml", "")
    assert [books.cli("airflow", "install", tmp_path).returncode for _ in range(2)] == [0, 0]
    stub = tmp_path / "turnledger_dags.py"
    assert repr(str(books.project.path)) in stub.read_text()
    stub.write_text("mine = 1\n")
    refused = books.cli("airflow", "install", tmp_path)
    assert (refused.returncode, stub.read_text()) == (1, "mine = 1\n")
    assert "was not written by this command" in refused.stderr
