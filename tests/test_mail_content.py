"""What the emails say, checked by hand arithmetic."""

import os
import re
import subprocess
import sys
from datetime import date
from decimal import Decimal
from email import message_from_bytes, policy
from pathlib import Path

import duckdb
import pytest

from books import Books
from cases import RATES, day, estimates
from turnledger import incidents
from turnledger.mail import send_alerts

SETTINGS = """
[[policies]]
workload = "over"
warn_tokens = 1000
compact_tokens = 1300
stop_tokens = 1400
budget_tokens = 1501

[[policies]]
workload = "under"
warn_tokens = 800

[email]
sender = "Équipe FinOps <finops@example.com>"
to = ["oncall@example.com"]
digest_above = 20
"""
# Loading hashes a logged name like this one, but a source's override is taken as it is.
HOSTILE_SOURCE = r"""
[[sources]]
path = "hostile.jsonl"
workload = "<b>é</b> =?utf-8?q?=0ABcc:_x@example.com?=\r\nCc: y@example.com\u2028To: z@example.com"
"""


def unpaired(events):
    return [{name: value for name, value in event.items() if name != "input_tokens_estimated"} for event in events]


def drafts(result):
    return [message_from_bytes(path.read_bytes(), policy=policy.default) for path in result.files]


@pytest.fixture(scope="module")
def books(tmp_path_factory):
    books = Books(tmp_path_factory.mktemp("mail") / "Ann's $HOME project")
    events = [
        *estimates([0, 0, 0, 0, 0, 0, 0.3, 0.5], workload="over"),
        *estimates([-0.4], first_day=8, workload="under"),
        *estimates([0.3], first_day=8, workload="unpriced", model="nobody-knows"),
        *estimates([0], first_day=7, workload="lost"),
        *unpaired(estimates([0], first_day=8, workload="lost")),
        *estimates([0, 0, 0], workload="quiet"),
    ]
    assert books.load(events, rates=RATES, settings=SETTINGS + HOSTILE_SOURCE).rejected == 0
    books.load(estimates([0.3], first_day=8), name="hostile.jsonl")
    return books


@pytest.fixture(scope="module")
def emails(books):
    """By workload. `over` also breaks its policy, which is another email."""
    sent = [draft for draft in drafts(books.project.send_alerts(dry_run=True)) if "hard stop" not in draft["Subject"]]
    return {draft["Subject"].split()[1].strip(":"): draft for draft in sent}


def body(email, kind="plain"):
    return email.get_body((kind,)).get_content().replace("\r\n", "\n")


@pytest.mark.parametrize("kind", ["plain", "html"])
def test_impact_counts_misjudged_calls_and_unforecast_cost(emails, kind):
    # All are estimated at 1,000, the warning threshold. Twenty take 1,300 and twenty 1,500, one short of the budget.
    # They use 20 × 300 + 20 × 500 = 16,000 unforecast tokens, at 3 a million 0.048, in two days.
    text = body(emails["over"], kind)
    assert emails["over"]["Subject"] == "[turnledger] over on m1: actual input 40.0% above its estimates"
    assert (
        "40 of 40 calls really reached a threshold while estimated under it: "
        "40 at the compaction threshold and 20 at the stop threshold." in text
    )
    assert "Unforecast cost: $0.02 a day, or $0.05 over 2 days" in text


def test_the_sections_come_in_order_with_their_figures_marked(emails):
    text = body(emails["over"])
    assert re.findall(r"(.+)\n-+\n", text) == [
        "Impact", "Check first", "The last buckets", "What changed at onset", "Examples", "Reproduce it", "Silence it",
    ]  # fmt: skip
    assert re.findall(r"\[(\w+)\]", text) == ["measured", "measured", "modelled", "measured", "inferred", "measured"]
    assert re.findall(r"\d Jun +20 +(\S+)", text) == ["0.0%"] * 6 + ["+30.0%", "+50.0%"]
    assert re.findall(r"(d\d)c\d+ +1 +1,000 +(\S+)", text) == [("d8", "1,500")] * 5


def test_an_estimate_that_is_too_high_has_the_opposite_impact(emails):
    # 20 × 400 tokens at 3 a million is 0.024.
    text = body(emails["under"])
    assert "20 of 20 calls were estimated at or over a threshold that they did not reach: 20 at the warning" in text
    assert "Cost forecast but not spent: $0.02 a day" in text


def test_what_is_unknown_is_not_zero(emails):
    text = body(emails["unpriced"])
    assert "No threshold is set or logged for these 20 calls" in text
    assert "The unforecast cost is unknown" in text


def test_lost_pairing_shows_the_unpaired_calls(emails):
    text = body(emails["lost"])
    assert "Since the onset, 20 actuals had no estimate to check." in text
    assert re.findall(r"(\d) Jun +20 +(\S+)", text) == [("7", "100.0%"), ("8", "0.0%")]
    assert len(re.findall(r"d8c\d+ +1 +– +1,000", text)) == 5


def test_a_silence_shows_what_the_workload_used_to_do(emails):
    # 20 calls of 1,000 tokens at 3 a million are 0.06 a day.
    text = body(emails["quiet"])
    assert "In the 3 days before the silence, it made 60 calls, costing $0.06 a day." in text
    assert re.findall(r"\d Jun +(\d+)\n", text) == ["20", "20", "20", "0", "0", "0"]


@pytest.mark.parametrize("name", ["over", "lost", "quiet"])
def test_the_chart_is_a_png_named_by_its_content_id(emails, name):
    [image] = [part for part in emails[name].walk() if part.get_content_type() == "image/png"]
    assert image.get_content().startswith(b"\x89PNG")
    assert re.findall(r'src="(.*?)"', body(emails[name], "html")) == [f"cid:{image['Content-ID'].strip('<>')}"]


def test_a_name_cannot_add_a_header_or_markup(emails):
    email = emails["<b>é</b>"]
    assert email.keys() == emails["over"].keys()
    assert email["Subject"].isprintable()
    assert email["From"] == "Équipe FinOps <finops@example.com>"
    assert "&lt;b&gt;é&lt;/b&gt;" in body(email, "html")
    assert "<b>é" not in body(email, "html")


@pytest.mark.parametrize("name", ["over", "quiet"])
def test_the_command_reproduces_the_email_from_any_folder(emails, tmp_path, name):
    text = body(emails[name])
    command = re.search(r"Reproduce it\n-+\n(.*)", text)[1]
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    shown = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert (shown.stderr, shown.stdout) == ("", text)


def test_an_incident_that_has_not_opened_yet_names_the_day(books):
    alert_id = books.value("select alert_id from variance_alerts where workload = 'over' and kind = 'bias'")
    assert f"add: --as-of {day(7)}" in books.cli("alerts", alert_id, "--as-of", day(1)).stderr


def test_another_kind_needs_only_its_words(books, monkeypatch):
    def describe(alert):
        return f"the bill of {alert['onset_day']:%Y-%m} is {alert['amount'] + Decimal('0.1'):.1f} over the ledger"

    monkeypatch.setattr(incidents, "describe", describe)
    monkeypatch.setitem(incidents.FIRST_CHECKS, "bill_gap", "Compare the bill.")
    with duckdb.connect(books.project.ledger_path) as connection:
        connection.execute(
            """
            create temp table variance_alerts as
            (from main.variance_alerts limit 0) union all by name
            select 'gap-1' as alert_id, 'bill_gap' as kind, $1 as onset_day, $1 as opened_on, 0.2 as amount
            """,
            [date(2026, 6, 1)],
        )
        [email] = drafts(send_alerts(connection, books.project.settings, books.path, None, dry_run=True))
    assert email["Subject"] == "[turnledger] all workloads: the bill of 2026-06 is 0.3 over the ledger"
    assert "Compare the bill." in body(email)
    assert "None" not in body(email)
