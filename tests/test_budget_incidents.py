"""Overruns and spikes: when they open and end, what their emails say, and how often they cry wolf."""

from datetime import date

from benchmarks.forecast import backtest

from smtp import MailServer
from spending import RATES, office, spend
from test_incremental import differences_from_a_whole_build

ALERTS = "select alert_id, opened_on, resolved_on from variance_alerts where kind = '{}' order by opened_on"


def text_of(message):
    return " ".join(message.get_body(["plain"]).get_content().split())


def test_an_overrun_is_one_incident_from_its_forecast_to_the_months_end(books, tmp_path):
    with MailServer(tmp_path) as server:
        books.write("budgets.csv", "month,team,amount\n2026-08,Care,1500\n")
        settings = server.settings('to = ["finops@example.com"]')
        books.load(spend("07-01", "08-14", office, team="Care"), rates=RATES, settings=settings)
        [(alert_id, *days)] = books.rows(ALERTS.format("overrun"))
        assert days == [date(2026, 8, 2), None]
        assert books.project.send_alerts().sent == [
            "[turnledger] Team Care: forecast on 2026-08-02 to end the month $700.00 over budget"
        ]
        assert "$1,040.00 of a budget of $1,500.00" in text_of(server.messages[0])
        assert "would run out on 21 August" in text_of(server.messages[0])

        late = spend("08-01", "08-01", 3, team="Care", time="10:00")
        books.load(late + spend("08-15", "08-31", office, team="Care"), name="logs/more.jsonl")
        assert books.project.send_alerts().sent == []
        books.load(spend("09-01", "09-01", office, team="Care"), name="logs/september.jsonl")
        assert books.rows(ALERTS.format("overrun")) == [(alert_id, date(2026, 8, 2), date(2026, 9, 1))]
        books.project.send_alerts()
        assert "ended at $2,203.00, $703.00 over" in text_of(server.messages[1])
        assert len(server.messages) == 2


def test_an_overrun_ends_when_spend_is_cut_and_needs_no_forecast_to_open(books):
    books.write("budgets.csv", "month,workload,amount\n2026-08,chat,1500\n2026-08,new,25\n")
    events = spend("07-01", "08-07", office) + spend("08-08", "08-30", 1) + spend("08-26", "08-30", 10, "new")
    books.load(events, rates=RATES)
    [cut, new] = books.dicts("select * from variance_alerts where kind = 'overrun' order by opened_on")
    assert date(2026, 8, 8) < cut["resolved_on"] < date(2026, 8, 30)
    assert (new["opened_on"], new["shape"], new["amount"], new["resolved_on"]) == (
        date(2026, 8, 28),
        "exceeded",
        5,
        None,
    )


def test_a_spike_keeps_its_id_over_a_weekend_and_late_data(books):
    events = spend("07-01", "08-14", office) + spend("08-14", "08-14", 900, time="09:00")
    events += spend("07-01", "08-14", lambda day: 0.9 if day.day == 14 else 0.1, "pennies")
    books.load(events, rates=RATES)
    [(alert_id, *days)] = books.rows(ALERTS.format("spike"))
    assert days == [date(2026, 8, 14), None]
    assert "It spent $1,000.00 in 1 day, where $100.00 is usual" in books.project.describe_alert(alert_id)

    more = spend("08-15", "08-25", office) + spend("08-13", "08-13", 400, time="09:00")
    books.load(more + spend("08-17", "08-17", 2000, time="09:00"), name="logs/more.jsonl")
    assert books.rows(ALERTS.format("spike")) == [(alert_id, date(2026, 8, 13), date(2026, 8, 21))]
    assert books.rows(ALERTS.format("spike"), as_of="2026-08-20") == [(alert_id, date(2026, 8, 13), None)]


def test_late_days_reach_every_forecast_that_learnt_from_them(books):
    """Early July's Tuesdays decide whether the 28th is a spike, and September's forecasts learn from the 28th."""
    books.write("budgets.csv", "month,workload,amount\n2026-07,chat,3000\n2026-09,chat,2000\n")
    events = spend("05-01", "09-03", office) + spend("07-28", "07-28", 900, time="09:00")
    books.load([record | {"request_id": record["event_time"]} for record in events], rates=RATES)
    assert [opened_on for _, opened_on, _ in books.rows(ALERTS.format("spike"))] == [date(2026, 7, 28)]
    books.load(spend("07-01", "07-04", 800, time="09:00"), name="logs/late.jsonl")
    assert [opened_on for _, opened_on, _ in books.rows(ALERTS.format("spike"))] == [date(2026, 7, 1)]
    assert differences_from_a_whole_build(books) == {}


def test_on_weekday_noise_the_range_holds_and_alarms_are_rare(tmp_path):
    score, spiked = backtest(tmp_path, ["holidays", "spikes of 5 times"], workloads=8, seed=3).values()
    assert 0.75 * 8 * 5 <= spiked.spikes <= 8 * 5
    assert score.forecasts == 8 * 6 * 5
    assert 0.7 < score.held / score.forecasts < 0.97
    assert score.error < score.flat_error
    assert score.spikes + score.false_overruns <= 1
    assert score.warned == score.months
