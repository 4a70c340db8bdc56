"""Budget against actual, and the forecast. August 2026 starts on a Saturday, and has 21 weekdays."""

import json
import random
import shutil
from datetime import date

import duckdb
import pytest

from books import Books
from report_pages import Page
from spending import RATES, office, spend
from turnledger import Project
from turnledger.errors import TurnledgerError

HEADER = "month,workload,team,amount\n"
JULY = "where month = '2026-07-01'"
BUDGETS = HEADER + "2026-08,chat,,2000\n2026-08,,Care,2500\n2026-08,triage,,400\n"


@pytest.fixture(scope="module")
def ledger(module_books):
    """Through Friday the 14th, August has cost 1,040 in chat, 70 in mail, 140 in triage and 28 in lab."""
    events = spend("07-01", "08-14", office, team="Care") + spend("07-01", "08-14", 5, "mail", team="Care")
    events += spend("07-01", "08-14", 10, "triage", team="Ops") + spend("08-11", "08-14", 7, "lab", team="Ops")
    module_books.write("budgets.csv", BUDGETS)
    module_books.load(events, rates=RATES)
    module_books.project.reconcile()
    return module_books


@pytest.fixture
def copy(ledger, tmp_path):
    return Books(shutil.copytree(ledger.path, tmp_path / "project"))


def status(books, *columns, **options):
    rows = books.dicts(
        "select * from budget_status where month = '2026-08-01' and (name is null) = (scope = 'total')", **options
    )
    return {row["name"]: tuple(row[column] for column in columns) for row in rows}


def test_a_workload_inside_a_budgeted_team_is_not_counted_twice(ledger):
    assert status(ledger, "budget", "budget_source", "actual", "unbudgeted") == {
        None: (2900, "summed", 1250, 28),
        "Care": (2500, "stated", 1110, 0),
        "Ops": (400, "summed", 140, 28),
        "chat": (2000, "stated", 1040, 0),
        "triage": (400, "stated", 140, 0),
        "mail": (None, None, None, None),
        "lab": (None, None, None, None),
    }


def test_the_forecast_counts_the_weekdays_left(ledger):
    found = status(ledger, "forecast", "runs_out_on", "status", "spend_forecast")
    # 11 weekdays and 6 weekend days are left. 1,940 is spent by Thursday the 27th.
    assert found["chat"] == (2200, date(2026, 8, 28), "projected_over", 2200)
    assert found["triage"] == (310, None, "within", 310)
    assert found["mail"] == (None, None, "no_budget", 155)
    assert found["lab"][3] is None
    low, high = status(ledger, "forecast_low", "forecast_high")["chat"]
    assert 2000 < low < 2200 < high < 2400
    burn = (
        "select actual, forecast from budget_burndown where name = 'chat' and day(day) between 14 and 17 order by day"
    )
    assert ledger.rows(burn) == [(1040, None), (None, 1050), (None, 1060), (None, 1160)]


def test_as_of_sees_nothing_later_and_a_silence_is_not_a_saving(ledger):
    columns = "actual", "forecast", "through_day"
    assert status(ledger, *columns, as_of="2026-08-03")["chat"] == (120, 2200, date(2026, 8, 3))
    assert status(ledger, *columns, as_of="2026-09-20")["chat"] == (1040, 2200, date(2026, 8, 14))
    assert status(ledger, "actual", "status", as_of="2026-07-20")["chat"] == (None, "no_data")


def test_an_unfinished_day_counts_as_a_usual_one_or_more(books):
    events = spend("07-01", "08-13", office, "slow") + spend("08-14", "08-14", 30, "slow", "09:00")
    events += spend("07-01", "08-13", office, "fast") + spend("08-14", "08-14", 150, "fast", "09:00")
    books.load(events + spend("08-14", "08-14", 7, "today", "08:00"), rates=RATES)
    assert status(books, "spend", "spend_forecast") == {
        "slow": (970, 2200),
        "fast": (1090, 2250),
        "today": (7, None),
        None: (2067, 4457),
    }
    assert "of July (the last day is logged only to 09:00)" in Page(books.project.review()).text("headline")


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Through Friday the 14th of August. `shared` is noisy, and its teams' levels move apart."""
    books, draw = Books(tmp_path_factory.mktemp("awkward")), random.Random(1)
    events = spend("06-01", "08-14", office, "spiked") + spend("08-11", "08-11", 900, "spiked", "09:00")
    events += spend("06-01", "08-14", lambda day: draw.uniform(20, 40) * day.month, "shared", team="A")
    events += spend("06-01", "08-14", lambda day: draw.uniform(50, 90) / day.day, "shared", "22:00", team="B")
    events += spend("08-10", "08-10", 400, "once") + spend("06-01", "06-05", 5, "retired")
    events += spend("06-01", "08-14", 10, "rated_late", model="late")
    rows = "".join(f"2026-08,{name},,1000\n" for name in ("spiked", "retired", "rated_late"))
    books.write("budgets.csv", HEADER + rows)
    books.load(events, rates="model,valid_from,input,output\nm1,,1000,0\nlate,2026-08-03,1000,0\n")
    return books


def test_a_spike_is_spent_once_and_an_unpriced_day_is_no_quiet_one(awkward):
    found = status(awkward, "actual", "forecast", "status")
    assert found["spiked"] == (1940, 3100, "over")
    assert found["rated_late"] == (120, 290, "within")
    assert found["retired"] == (0, 0, "within")
    burn = "select actual from budget_burndown where name = 'rated_late' and day(day) <= 3 order by day"
    assert awkward.rows(burn) == [(None,), (None,), (10,)]


def test_forecasts_add_up_across_workloads_and_teams(awkward):
    def sums(as_of):
        sql = "select sum(spend_forecast) from budget_status where month = '2026-08-01' group by scope order by scope"
        return [amount for (amount,) in awkward.rows(sql, as_of=as_of)]

    teams, total, workloads = sums("2026-08-09")
    assert teams == total
    # `rated_late` has just seven priced days, and `once` none yet.
    assert workloads == total
    # One Monday of 400 in four makes 100 a Monday, and three are left. `once` is too new to show a forecast.
    teams, total, workloads = sums(None)
    assert teams == total == workloads + 400 + 300


def test_a_night_works_through_its_own_month_only(copy):
    copy.write("budgets.csv", BUDGETS + "2026-07,chat,,2000\n")
    copy.project.reconcile()
    tables = ("past_forecasts", "budget_days", "spike_findings")
    with duckdb.connect(copy.path / "ledger.duckdb") as connection:
        for table in tables:
            connection.execute(
                f"update {table} set name = 'kept' where rowid = (select min(rowid) from {table} {JULY})"
            )
    copy.load(spend("08-15", "08-15", 11, team="Care"), name="logs/night.jsonl")
    assert status(copy, "actual")["chat"] == (1051,)
    assert [copy.value(f"select count(*) from {table} {JULY} and name = 'kept'") for table in tables] == [1, 1, 1]


def test_an_edit_applies_at_once_and_reprices_nothing(copy):
    copy.write("budgets.csv", HEADER + "2026-08,*,,1000\n2026-08,Chat,,5\n2026-08,triag,,7\n2026-07,chat,,2380\n")
    steps = []
    Project(copy.path, progress=steps.append).reconcile()
    assert "Building budget_parts" in steps
    assert not [step for step in steps if step.endswith(("_calls", "card_rates", "daily_spend", "turn_parts"))]
    found = status(copy, "budget", "actual", "status", "runs_out_on")
    assert found[None] == (1000, 1278, "over", date(2026, 8, 12))
    assert found["chat"] == (5, 1040, "over", date(2026, 8, 1))
    assert found["triag"] == (7, None, "unknown_name", None)
    july = "select status, remaining from budget_status where month = '2026-07-01' and name = 'chat'"
    assert copy.rows(july) == [("within", 0)]
    note = "budgets.csv:4: the ledger has no calls of the workload 'triag'. Did you mean triage?"
    assert note in copy.project.run().notes
    assert note in [check.finding for check in copy.project.doctor()]


def test_a_shared_workload_is_in_a_teams_sum_only_by_its_share(books):
    events = spend("08-01", "08-02", 10, team="A") + spend("08-01", "08-02", 30, team="B", time="22:00")
    books.write("budgets.csv", HEADER + "2026-08,chat,,100\n")
    books.load([*events, *spend("08-01", "08-01", 1, "new", model="mystery")], rates=RATES)
    found = status(books, "budget", "actual")
    assert (found[None], found["A"], found["B"]) == ((100, 80), (None, None), (None, None))
    books.write("budgets.csv", HEADER + "2026-08,chat,A,25\n2026-08,chat,B,50\n2026-08,new,,9\n")
    found = status(books, "budget", "actual", "status")
    assert [found[name] for name in (None, "chat", "A", "B", "new")] == [
        (84, 80, "no_forecast"),
        (75, 80, "over"),
        (25, 20, "no_forecast"),
        (50, 60, "over"),
        (9, None, "unpriced"),
    ]


def test_a_team_that_only_the_file_knows_hides_no_spend(copy):
    copy.write("budgets.csv", HEADER + "2026-08,chat,Support,2000\n")
    found = status(copy, "actual", "status")
    assert [found[name] for name in (None, "chat")] == [(1040, "projected_over")] * 2
    assert found["Support"] == (None, "unknown_name")


def test_the_command_and_the_pages(ledger):
    [total, *_] = json.loads(ledger.cli("budget", "--format", "json").stdout)
    assert (total["budget"], total["forecast"]) == ("2900", "2665")
    assert "heading over" in ledger.cli("budget", "2026-08").stdout
    page = Page(ledger.project.review())
    assert "$1,250.00 of a budget of $2,900.00" in page.text("budget")
    assert "Another $28.00 was spent under no budget" in page.text("budget")
    assert "forecast to end at $2,665" in page.text("headline")
    assert "logged only" not in page.text("headline")
    own = Page(ledger.project.review(workload="chat")).text("budget")
    assert "forecast to run out on 28 August" in own
    assert not [word for word in ("triage", "Care", "2,500", "2,900") if word in own]
    team = Page(ledger.project.review(team="Ops")).text("budget")
    assert "triage" in team
    assert "chat" not in team
    with pytest.raises(TurnledgerError, match="through 2026-08-14, so it cannot be as of 2026-08-13"):
        ledger.project.review(as_of="2026-08-13")
    with pytest.raises(TurnledgerError, match="no row for 2025-01"):
        ledger.project.budget("2025-01")
