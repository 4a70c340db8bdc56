"""Which emails an incident causes, who gets them, and that none is lost or repeated."""

import shutil
from email import message_from_bytes, policy

import duckdb
import pytest

from books import Books
from cases import RATES, day, estimates
from smtp import MailServer
from turnledger import mail
from turnledger.errors import TurnledgerError
from turnledger.mail import rendering, transport

ONCALL, TEAM = "oncall@example.com", "team@example.com"
TO = f'to = ["{ONCALL}"]'
SUBJECT = "chat on m1: actual input 30.0% above its estimates"


@pytest.fixture(scope="module")
def drifting(module_books):
    """Calm on days 1 to 3, and 30% over on day 4, which opens an incident at once."""
    module_books.load(estimates([0, 0, 0], workload="chat"), name="logs/calm.jsonl", rates=RATES)
    module_books.load(estimates([0.3], first_day=4, workload="chat"), name="logs/drift.jsonl")
    module_books.project.reconcile()
    return module_books


@pytest.fixture
def server(tmp_path):
    with MailServer(tmp_path) as server:
        yield server


@pytest.fixture
def books(drifting, server, tmp_path):
    books = Books(shutil.copytree(drifting.path, tmp_path / "project"))
    books.write("turnledger.toml", server.settings(TO))
    return books


def recover(books, workloads=("chat",)):
    """Three calm days resolve the incident, on day 7."""
    calm = [event for name in workloads for event in estimates([0, 0, 0], first_day=5, workload=name)]
    books.load(calm, name="logs/recovery.jsonl")


def drift(books, *workloads):
    books.load([event for name in workloads for event in estimates([0.3], first_day=4, workload=name)])


def send(books, **options):
    return [subject.removeprefix("[turnledger] ") for subject in books.project.send_alerts(**options).sent]


def fails(books, words):
    with pytest.raises(TurnledgerError, match=words):
        books.project.send_alerts()


def alert_id(books):
    return books.value("select alert_id from variance_alerts where workload = 'chat'")


def text(message):
    return message.get_body(("plain",)).get_content()


def test_one_email_opens_and_one_in_its_thread_resolves(books, server):
    assert [send(books), send(books)] == [[SUBJECT], []]
    recover(books)
    books.write("turnledger.toml", server.settings(f'to = ["{TEAM}"]'))
    assert [send(books), send(books)] == [[f"[resolved] {SUBJECT}"], []]
    opening, resolution = server.messages
    assert resolution["In-Reply-To"] == resolution["References"] == opening["Message-ID"] != resolution["Message-ID"]
    assert "Resolved on 7 June 2026" in text(resolution)
    assert [delivery.recipients for delivery in server.deliveries] == [[ONCALL], [ONCALL]]


def test_an_incident_over_when_first_seen_is_never_emailed_even_by_a_backfill(books):
    recover(books)
    assert books.rows("select resolved_on from variance_alerts", as_of=day(4)) == [(None,)]
    assert [send(books, as_of=day(4)), send(books)] == [[], []]


def test_a_backfill_does_not_close_what_a_later_run_opened(books):
    assert send(books, as_of=day(20)) == [SUBJECT, "chat: no events from 2026-06-05"]
    assert [send(books, as_of=day(1)), send(books)] == [[], []]
    books.load(estimates([0.3], first_day=21, workload="chat"))
    assert send(books, as_of=day(1)) == ["[resolved] chat: no events from 2026-06-05"]


def test_a_mistaken_year_is_not_remembered(books):
    send(books, as_of="2999-01-01")
    assert books.value("select value::timestamptz <= now() from ledger_info where name = 'mail_as_of'")


def test_an_outage_loses_neither_the_opening_nor_its_resolution(books, server):
    server.stop()
    failed = books.cli("alerts", "--send")
    assert (failed.returncode, "could not be reached" in failed.stderr) == (1, True)
    queued_id = books.value("select message_id from outbox")
    recover(books)
    fails(books, "could not be reached")
    server.start()
    assert [send(books), send(books)] == [[SUBJECT, f"[resolved] {SUBJECT}"], []]
    assert server.messages[0]["Message-ID"] == server.messages[1]["In-Reply-To"] == queued_id


def test_a_crash_after_sending_repeats_with_the_same_message_id(books, server, monkeypatch):
    really_send = transport.Session.send

    def send_then_die(*arguments):
        really_send(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(transport.Session, "send", send_then_die)
        send(books)
    assert [send(books), send(books)] == [[SUBJECT], []]
    first, second = server.messages
    assert first["Message-ID"] == second["Message-ID"]


def test_a_vanished_incident_is_withdrawn_and_may_open_again(books, server):
    send(books)
    books.project.unload(books.path / "logs/drift.jsonl")
    assert [send(books), send(books)] == [[f"[withdrawn] {SUBJECT}"], []]
    assert "was withdrawn" in text(server.messages[1])
    books.project.load(books.path / "logs/drift.jsonl")
    assert send(books) == [SUBJECT]
    assert server.messages[2]["References"].split() == [message["Message-ID"] for message in server.messages[:2]]


def test_many_incidents_make_one_digest_for_each_audience(books, server):
    drift(books, "a", "b", "c", "own", "muted")
    books.write("turnledger.toml", server.settings(TO, "[email.workloads]", f'own = ["T <{TEAM}>"]', "muted = []"))
    assert send(books) == ["4 incidents opened (a, b, c and 1 more)", SUBJECT.replace("chat", "own")]
    assert [delivery.recipients for delivery in server.deliveries] == [[ONCALL], [TEAM]]
    assert text(server.messages[0]).count("Opened: ") == 4
    recover(books, ["a", "b", "c"])
    books.load([e for name in ("chat", "own") for e in estimates([0.3], first_day=7, workload=name)], name="on.jsonl")
    assert send(books) == [f"[resolved] {SUBJECT.replace('chat', name)}" for name in "abc"]
    assert {message["In-Reply-To"] for message in server.messages[2:]} == {server.messages[0]["Message-ID"]}


def test_a_digest_mixes_openings_and_resolutions(books, server):
    books.write("turnledger.toml", server.settings(TO, "digest_above = 1"))
    send(books)
    recover(books)
    books.load(estimates([0.3], first_day=7, workload="a"))
    assert send(books) == ["1 incident opened and 1 resolved (a and chat)"]
    assert server.messages[1]["In-Reply-To"] == server.messages[0]["Message-ID"]


def test_a_refused_recipient_stays_owed_and_gets_the_emails_in_order(books, server):
    books.write("turnledger.toml", server.settings(f'to = ["{ONCALL}", "{TEAM}"]'))
    server.refused_addresses = {TEAM}
    fails(books, f"refused for {TEAM} .550")
    recover(books)
    fails(books, f"refused for {TEAM}")
    server.refused_addresses = set()
    assert [len(send(books)), send(books)] == [2, []]
    assert [delivery.recipients for delivery in server.deliveries] == [[ONCALL], [ONCALL], [TEAM], [TEAM]]
    ids = [message["Message-ID"] for message in server.messages]
    assert ids[:2] == ids[2:]


def test_correcting_an_address_frees_the_email(books, server):
    server.refused_addresses = {ONCALL}
    fails(books, "correct or remove it")
    books.write("turnledger.toml", server.settings(f'to = ["{TEAM}"]'))
    assert send(books) == [SUBJECT]
    recover(books)
    server.refused_addresses = {TEAM}
    fails(books, "refused")
    books.write("turnledger.toml", server.settings('to = ["new@example.com"]'))
    assert send(books) == []
    assert books.value("select count(*) from outbox where finished_at is null") == 0


def test_one_undeliverable_email_does_not_block_the_others(books, server, monkeypatch):
    drift(books, "a", "b")
    server.refused_subject = "] a on"
    with monkeypatch.context() as patch:
        faults = iter([None, ValueError("no chart"), None])

        def png(chart):
            if fault := next(faults):
                raise fault
            return b""

        patch.setattr(rendering, "_png", png)
        fails(books, r"(?s)554 Message refused.*could not be rendered.*Sent 1 email")
    assert [message["Subject"] for message in server.messages] == [f"[turnledger] {SUBJECT}"]
    server.refused_subject = None
    assert send(books) == [SUBJECT.replace("chat", name) for name in "ab"]


def test_a_silence_holds_through_its_last_day(books):
    assert books.cli("alerts", "--silence", alert_id(books), "--until", day(5)).returncode == 0
    assert [send(books, as_of=day(5)), send(books, as_of=day(6))] == [[], [SUBJECT]]
    recover(books)
    books.project.silence(alert_id(books), until=day(30))
    assert send(books) == []
    books.project.silence(alert_id(books), until=day(1))
    assert send(books) == [f"[resolved] {SUBJECT}"]


def test_a_silence_also_holds_a_queued_email(books, server):
    server.stop()
    fails(books, "could not be reached")
    books.project.silence(alert_id(books), until=day(30))
    assert send(books) == []
    with pytest.raises(TurnledgerError, match="no incident 'bias-0'"):
        books.project.silence("bias-0", until=day(30))


def test_a_dry_run_writes_files_and_records_nothing(books, server):
    books.project.send_alerts(dry_run=True, as_of=day(20))
    [path] = books.project.send_alerts(dry_run=True).files
    assert list((books.path / "out/outbox").glob("*.eml")) == [path]
    assert message_from_bytes(path.read_bytes(), policy=policy.default)["Subject"] == f"[turnledger] {SUBJECT}"
    assert (server.messages, books.rows("from outbox")) == ([], [])
    assert send(books) == [SUBJECT]


def test_references_are_forgotten_on_request_and_on_delivery(books, server):
    server.stop()
    fails(books, "could not be reached")
    assert "d4c0" in books.value("select details from notices")
    with duckdb.connect(books.project.ledger_path) as connection:
        mail.forget_references(connection, {"d4c0"})
    server.start()
    send(books)
    assert ("d4c0" in text(server.messages[0]), "d4c1" in text(server.messages[0])) == (False, True)
    assert "d4c" not in books.value("select details from notices")


def test_missing_settings_say_what_to_add(books, server):
    books.write("turnledger.toml", "")
    fails(books, r"(?s)not set up.*\[email\]")
    books.write("turnledger.toml", server.settings())
    fails(books, "has no recipients. Add to = ")


@pytest.mark.parametrize("arguments", [["--silence", "x"], ["x", "--send"], ["--silence", "x", "--until", "soon"]])
def test_options_that_do_not_fit_are_wrong_usage(books, arguments):
    assert books.cli("alerts", *arguments).returncode == 2
