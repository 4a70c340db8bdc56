"""The demo's planted stories are found by the same views that real logs go through."""

import json
import re
import shlex
import shutil
from datetime import date
from decimal import Decimal

import pytest

from books import Books, event
from turnledger.demo import write_demo
from turnledger.errors import TurnledgerError

SEPTEMBER = "day >= date '2026-09-01'"


def write(path):
    write_demo(path, lambda message: None)


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def demo(module_books):
    write(module_books.path)
    module_books.loaded = module_books.project.load()
    return module_books


def test_three_whole_months_of_five_workloads_with_teams(demo):
    assert demo.rows("select min(day), max(day), count(distinct day) from calls") == [
        (date(2026, 7, 1), date(2026, 9, 30), 92)
    ]
    assert demo.rows("select count(distinct workload), count(distinct team), count(*) - count(team) from calls") == [
        (5, 5, 0)
    ]


def test_the_ledger_and_the_readme_say_that_it_is_synthetic(demo):
    assert demo.value("select value from ledger_info where name = 'synthetic'") == "1"
    assert "synthetic" in (demo.path / "README.md").read_text()


def test_traffic_has_a_rhythm_and_a_long_tail(demo):
    [(tuesday, sunday, afternoon, night)] = demo.rows(
        "select count_if(isodow(day) = 2), count_if(isodow(day) = 7), "
        "count_if(hour(event_time) = 14), count_if(hour(event_time) = 2) from calls"
    )
    assert tuesday > 1.5 * sunday > 0
    assert afternoon > 10 * night
    assert demo.value(
        "select max(turns) > 5 * median(turns) from (select max(turn_number) as turns from calls "
        "where workload = 'support_assistant' group by conversation_ref)"
    )


def test_the_drifting_estimator_is_the_only_incident_of_the_estimates(demo):
    [alert] = demo.dicts("from variance_alerts where kind not in ('bill', 'policy', 'overrun')")
    assert (alert["kind"], alert["workload"], alert["resolved_on"]) == ("bias", "support_assistant", None)
    assert (alert["onset_day"], alert["opened_on"]) == (date(2026, 9, 10), date(2026, 9, 12))
    assert alert["shape"] == "offset"
    assert alert["mean_error_tokens"] == pytest.approx(850, abs=50)
    assert "history-v3 to history-v4" in alert["changed_at_onset"]


def test_the_failing_summariser_is_all_that_the_policy_audit_finds(demo):
    assert demo.rows("select distinct workload, finding, day >= '2026-09-22' from policy_findings") == [
        ("contract_review", "continued_after_failure", True)
    ]
    assert demo.rows("select workload from variance_alerts where kind = 'policy'") == [("contract_review",)]


def test_the_contracted_rate_changes_in_mid_september(demo):
    assert demo.rows(
        "select distinct calls.day >= date '2026-09-15', round(1000000 * output_cost / calls.output_tokens, 6) "
        "from history_allocations inner join calls using (call_id) where calls.model = 'claude-sonnet-4-5' order by all"
    ) == [(False, 12), (True, 14.25)]


def test_compactions_lose_money_in_one_workload_and_pay_in_another(demo):
    rows = demo.rows(
        f"select workload, sum(net_saving), mode(status) from compactions where {SEPTEMBER} group by all order by 2"
    )
    (loser, loss, usually_lost), (winner, saving, usually_paid) = rows[0], rows[-1]
    assert (loser, usually_lost, winner, usually_paid) == ("contract_review", "lost", "coding_agent", "paid_back")
    assert loss < -20
    assert saving > 20


def test_idle_gaps_in_one_workload_cause_most_cache_misses(demo):
    rows = demo.rows(f"select workload, cause, sum(cost) from cache_misses where {SEPTEMBER} group by all order by 3")
    workload, cause, cost = rows.pop()
    assert (workload, cause) == ("sales_copilot", "idle")
    assert cost > 5 * sum(row[2] for row in rows)


def test_a_little_usage_is_list_priced_and_less_is_unpriced(demo):
    assert demo.rows(f"select model, rate_source from missing_rates where last_{SEPTEMBER} order by 1") == [
        ("gemini-2.5-flash", "list"),
        ("triage-tuned-v2", "unpriced"),
    ]
    totals = demo.loaded.totals
    assert 0 < totals.list_priced_cost < totals.cost * Decimal("0.05")
    assert 0 < totals.unpriced_tokens < totals.input_tokens / 100


def test_only_the_planted_damage_is_rejected(demo):
    assert 0 < demo.loaded.rejected < demo.loaded.records / 1000
    assert demo.rows("select distinct field from rejects order by 1") == [("input_tokens_actual",), ("model",)]
    assert (demo.loaded.dropped_fields, demo.loaded.unknown_files, demo.loaded.empty_sources) == ([], [], [])


def test_estimates_logged_apart_join_their_actuals(demo):
    def ids(name):
        lines = (line for path in demo.path.glob(f"events/{name}-*.jsonl") for line in path.read_text().splitlines())
        return {record["request_id"] for record in map(json.loads, lines) if record["workload"] == "ticket_triage"}

    estimates, actuals = ids("estimates"), ids("calls")
    assert estimates - actuals and actuals - estimates
    assert demo.rows(
        "select count_if(input_tokens is null), count_if(input_tokens_estimated is null), count(*) "
        "from calls where workload = 'ticket_triage'"
    ) == [(len(estimates - actuals), len(actuals - estimates), len(estimates | actuals))]


def test_there_are_retries_attachments_and_tool_results(demo):
    [counts] = demo.rows(
        "select count_if(retry_count > 0), count_if(attachment_tokens_estimated > 0), "
        f"count_if(tool_result_tokens_estimated > 0) from calls where {SEPTEMBER}"
    )
    assert min(counts) > 100


def test_the_command_ends_with_a_review_that_tells_the_stories(demo):
    finished = demo.cli("demo", demo.path)
    assert finished.returncode == 0, finished.stderr
    assert "synthetic" in finished.stdout
    text = re.sub(r"<[^>]+>", "", (demo.path / "out/review-2026-09.html").read_text(encoding="utf-8"))
    for story in ("Synthetic", "history-v3 to history-v4", r"\$12.00 to \$14.25", "contract_review lost"):
        assert re.search(story, text), story
    assert re.search(r"sales_copilot[^\n]{0,40}idl", text)


def test_the_bills_tie_until_the_overcharge_and_the_logging_gap(demo):
    assert demo.rows("select distinct status from bill_months where month < '2026-09-01'") == [("tied",)]
    assert demo.rows("select provider, shape from variance_alerts where kind = 'bill' order by all") == [
        ("anthropic", "rate"),
        ("openai", "unlogged_usage"),
    ]
    # List prices are a ninth above the contract's. The few damaged log lines are billed too.
    since = demo.value("select sum(cost) from calls where model = 'claude-opus-4-5' and day >= '2026-09-08'")
    assert float(demo.value("select sum(amount) from bill_disputes")) == pytest.approx(float(since) / 9, rel=0.005)


def test_the_commands_in_the_readme_find_something(demo):
    commands = re.findall(r"`turnledger ([^`]+)` \|", (demo.path / "README.md").read_text())
    assert len(commands) == 10
    for command in commands:
        assert json.loads(demo.cli(*shlex.split(command), "--format", "json").stdout), command


@pytest.mark.parametrize("keeps_ledger", [True, False])
def test_a_second_demo_writes_the_same_logs_and_keeps_edits(demo, tmp_path, keeps_ledger):
    again = shutil.copytree(demo.path, tmp_path / "again", ignore=shutil.ignore_patterns("events"))
    if not keeps_ledger:
        (again / "ledger.duckdb").unlink()
    (again / "rates.csv").write_text("model,input,output\ngpt-4.1,1,2\n")
    write(again)
    assert contents(again / "events") == contents(demo.path / "events")
    assert (again / "rates.csv").read_text() == "model,input,output\ngpt-4.1,1,2\n"


@pytest.mark.parametrize(
    "fill",
    [
        pytest.param(lambda books: books.write("notes.txt", "mine"), id="a file"),
        pytest.param(lambda books: books.project.init(), id="a new project"),
        pytest.param(lambda books: books.load([event(input=10, output=1)]), id="a ledger"),
    ],
)
def test_a_folder_in_use_is_refused_and_untouched(books, fill):
    fill(books)
    before = contents(books.path)
    with pytest.raises(TurnledgerError, match="not an empty folder or an earlier demo"):
        write(books.path)
    assert contents(books.path) == before


def test_real_books_kept_under_the_demos_settings_are_refused(demo, tmp_path):
    books = Books(tmp_path / "adopted")
    books.load([event(input=10, output=1)], settings=(demo.path / "turnledger.toml").read_text())
    with pytest.raises(TurnledgerError, match="not an empty folder or an earlier demo"):
        write(books.path)


def test_a_file_is_refused(books):
    with pytest.raises(TurnledgerError, match="not an empty folder"):
        write(books.write("notes.txt", "mine"))
