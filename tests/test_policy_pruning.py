"""Pruning changes no finding, incident or comparison of the policy audit."""

from decimal import Decimal

from cases import RATES, call, day

SETTINGS = """
[retention]
days = 30

[[policies]]
workload = "w"
version = "v1"
compact_tokens = 4000
stop_tokens = 5000
"""
FIGURES = [
    "select * exclude (conversation_ref, stream, turn_number) from policy_findings",
    "from daily_zones",
    "from daily_errors",
    "from policy_comparisons",
    "select alert_id, onset_day, resolved_on, calls from variance_alerts where kind = 'policy'",
]
TASK = "Zq7xWk9vJ3pLm2RtYb5N"


def on_day(number, conversation, tokens, **fields):
    labels = {"workload": "w", "policy_version": "v1", "conversation": conversation, "at": f"{day(number)}T12:00Z"}
    return call(1, tokens, estimate=tokens, **labels | fields)


def test_the_audit_outlives_its_calls(books):
    events = [
        *(on_day(1, f"old{n}", 1000 * n, task_ref=TASK) for n in range(2, 7)),
        on_day(2, "failed", 3000, error_class="counter_unavailable", task_ref="lasting"),
        on_day(60, "unversioned", 7000, policy_version=None),
        on_day(61, "new", 1000, task_ref="lasting"),
    ]
    books.load(events, rates=RATES, settings=SETTINGS)
    before = [books.rows(f"{sql} order by all") for sql in FIGURES]
    assert [len(rows) for rows in before] == [6, 6, 1, 3, 2]
    assert books.project.prune().calls == 6
    assert [books.rows(f"{sql} order by all") for sql in FIGURES] == before
    assert books.project.prune(conversation="new").calls == 1
    assert [books.rows(f"{sql} order by all") for sql in FIGURES] == before
    # 20,000 and 4,000 tokens at 3 per million.
    assert books.rows("select tasks, cost_per_task from policy_comparisons where tasks > 0") == [(2, Decimal("0.036"))]
    assert TASK.encode() not in books.project.ledger_path.read_bytes()
    alert_id = books.value("select alert_id from variance_alerts where kind = 'policy' order by onset_day limit 1")
    assert "2 turns since the onset, on m1" in books.project.describe_alert(alert_id)
