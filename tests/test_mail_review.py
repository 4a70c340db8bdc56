"""The monthly review's email, and its revisions."""

import pytest

from books import event
from cases import RATES
from smtp import MailServer
from turnledger.errors import TurnledgerError

SUBJECT = "[turnledger] Budget review, August 2026"


@pytest.fixture
def server(books, tmp_path):
    with MailServer(tmp_path) as server:
        settings = server.settings('to = ["oncall@example.com"]', 'review_to = ["finance@example.com"]')
        books.load([event(input=1_000_000, output=0)], rates=RATES, settings=settings)
        yield server


def add_late_call(books):
    books.load([event(input=2_000_000, output=0)], name="logs/late.jsonl")


def text(message):
    return message.get_body(("plain",)).get_content()


def test_the_same_figures_go_once_and_changed_ones_as_a_revision(books, server):
    assert books.cli("review", "2026-08", "--send").stdout == f"Sent 1 email.\n  {SUBJECT}\n"
    [page] = server.messages[0].iter_attachments()
    assert page.get_filename() == "review-2026-08.html"
    assert page.get_payload(decode=True) == (books.path / "out/review-2026-08.html").read_bytes()
    assert books.project.send_review("2026-08").sent == []
    add_late_call(books)
    assert [books.project.send_review("2026-08").sent for _ in range(2)] == [[f"{SUBJECT} (revision 1)"], []]
    first, revision = server.messages
    assert "We spent $3.00 on 1 call by 12 August. [measured]" in text(first)
    assert "Partial month: the data ends on 12 August." in text(first)
    assert "We spent $9.00 on 2 calls by 12 August. [measured]" in text(revision)
    assert ("Revised" in text(first), "Revised" in text(revision)) == (False, True)
    assert revision["In-Reply-To"] == first["Message-ID"]
    assert [delivery.recipients for delivery in server.deliveries] == [["finance@example.com"]] * 2


def test_after_an_outage_the_next_night_sends_the_current_figures(books, server):
    server.stop()
    with pytest.raises(TurnledgerError, match="could not be reached"):
        books.project.send_review()
    add_late_call(books)
    books.project.publish()
    server.start()
    assert books.project.send_alerts().sent == [SUBJECT]
    assert "We spent $9.00" in text(server.messages[0])
    assert books.project.send_review().sent == []


def test_an_unsent_review_of_an_unloaded_month_is_dropped(books, server):
    server.stop()
    with pytest.raises(TurnledgerError):
        books.project.send_review()
    books.project.unload(books.path / "logs")
    assert books.project.send_alerts().sent == []
    assert books.rows("from outbox") == []


def test_a_dry_run_records_nothing_and_a_new_recipient_catches_up(books, server):
    assert len(books.project.send_review(dry_run=True).files) == 1
    assert books.project.send_review().sent == [SUBJECT]
    books.write("turnledger.toml", server.settings('review_to = ["finance@example.com", "cfo@example.com"]'))
    books.project.send_review()
    assert [delivery.recipients for delivery in server.deliveries] == [["finance@example.com"], ["cfo@example.com"]]
    books.write("turnledger.toml", server.settings())
    with pytest.raises(TurnledgerError, match="Add review_to"):
        books.project.send_review()
