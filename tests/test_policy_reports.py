"""What the review, the emails and `doctor` say of the policy audit."""

import pytest

from cases import RATES, call
from report_pages import Page

SETTINGS = """
[[policies]]
workload = "w"
model = "m1"
warn_tokens = 1000
stop_tokens = 5000

[[models]]
model = "m1"
context_window_tokens = 9000
counter = "exact"

[email]
sender = "finops@example.com"
to = ["oncall@example.com"]
"""


def group(mode, *sizes):
    labels = {"workload": "w", "policy_version": "v2", "policy_mode": mode}
    return [call(1, size, estimate=size, conversation=f"{mode}{n}", **labels) for n, size in enumerate(sizes)]


@pytest.fixture(scope="module")
def ledger(module_books):
    events = [
        *group("enforce", 500, 1500, 6000, 7000, 5000),
        *group("observe", 9000, 7000, 8000, 8000, 8000),
        call(1, 10, workload="other", team="them", error_class="counter_unavailable", result="failed"),
    ]
    module_books.load(events, rates=RATES, settings=SETTINGS)
    module_books.project.run(module_books.path / "logs")
    return module_books


def test_the_review_has_the_findings_zones_groups_errors_and_missing_facts(ledger):
    page = Page(ledger.path / "out/review-2026-08.html")
    for sentence in (
        "The audit has 2 findings. The gravest, in w: requests sent above the hard stop.",
        # 4,000 tokens against 8,000, with margins of 3,550 and 880.
        "cost 50.0% less under v2 (enforced) than under v2 (observed): more than chance would explain",
        "1 counter_unavailable",
        "m1: max_output_tokens and state.",
    ):
        assert sentence in page.text("policy")
    assert [row[-5:] for row in page.table("turns-by-zone")] == [["5", "1", "2", "0", "2"], ["5", "0", "0", "0", "5"]]


def test_an_owners_page_has_only_its_own(ledger):
    section = Page(ledger.project.review("2026-08", team="them")).text("policy")
    assert "counter_unavailable" in section
    assert "hard stop" not in section
    assert "v2" not in section


def test_two_cases_are_one_email_with_their_evidence(ledger):
    [(alert_id,)] = ledger.rows("select alert_id from variance_alerts")
    text = ledger.project.describe_alert(alert_id)
    assert "2 turns in 2 conversations since the onset, on m1. The largest request had 7,000 tokens." in text
    assert "enforce3" in text
    [draft] = ledger.project.send_alerts(dry_run=True).files
    assert "Subject: [turnledger] w: requests sent above the hard stop" in draft.read_text()


def test_doctor_lists_the_missing_contract_facts(ledger):
    ledger.write("turnledger.toml", SETTINGS.partition("[email]")[0])
    findings = [check.finding for check in ledger.project.doctor() if check.subject == "model facts"]
    ledger.write("turnledger.toml", SETTINGS)
    assert findings == ["m1 lacks max_output_tokens and state."]


def test_a_summary_that_logged_no_usage_does_not_pass_for_a_saving(books):
    compacted = {"input_tokens_estimated": 8000, "post_compaction_tokens_estimated": 2000, "compaction_triggered": True}
    events = [event | compacted for event in group("enforce", 2000)] + group("observe", 8000)
    books.load(events, rates=RATES, settings='[[policies]]\nworkload = "w"\nsummary_tokens = 400')
    # 2,000 × 3 sent, and 8,000 × 3 + 400 × 15 to summarise, against 8,000 × 3.
    assert (
        "cost 50.0% more under v2 (enforced) than under v2 (observed), counting summaries that logged no usage"
    ) in Page(books.project.review("2026-08")).text("policy")
