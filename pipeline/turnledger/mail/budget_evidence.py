"""The evidence of an overrun and of a spike."""

from turnledger.budgets.wording import outlook, standing
from turnledger.formatting import counted, money
from turnledger.mail.charts import COLOUR, bars, day_chart, quantity
from turnledger.mail.outbox import Details
from turnledger.mail.story import Line, Section, Table
from turnledger.reporting.figures import Row
from turnledger.reporting.palette import MUTED
from turnledger.reporting.wording import count, day_name, short_day

DAYS_LISTED = 8


def overrun_impact(row: Row, details: Details) -> list[Line]:
    lines = [Line(standing(row, details["currency"]), "measured")]
    if row["actual"] > row["budget"]:
        lines.append(Line(f"The budget ran out on {day_name(row['runs_out_on'])}.", "measured"))
    if forecast := outlook(row, details["currency"]):
        lines.append(Line(forecast, "modelled"))
    if row["unpriced_tokens"]:
        lines.append(Line(f"This leaves out {counted(row['unpriced_tokens'], 'unpriced token')}."))
    return lines


def overrun_recent(rows: list[Row]) -> Section:
    currency, past = rows[0]["currency"], [row for row in rows if row["actual"] is not None]
    names = ("budget", "actual", "forecast", "forecast_low", "forecast_high")
    values = [
        {"day": short_day(row["day"])} | {name: None if row[name] is None else float(row[name]) for name in names}
        for row in rows
    ]
    has_forecast = rows[-1]["forecast"] is not None
    if has_forecast:
        values[rows.index(past[-1])] |= dict.fromkeys(names[2:], float(past[-1]["actual"]))
    span = {"y": quantity("forecast_low"), "y2": {"field": "forecast_high"}}
    ahead = [
        {"mark": {"type": "area", "color": COLOUR, "opacity": 0.16}, "encoding": span},
        {"mark": {"type": "line", "color": COLOUR, "strokeDash": [4, 3]}, "encoding": {"y": quantity("forecast")}},
    ]
    chart = day_chart(
        f"Spend to date in {currency}{', then its forecast and range' * has_forecast}. The grey line is the budget.",
        values,
        {"mark": {"type": "line", "color": MUTED}, "encoding": {"y": quantity("budget", axis={"format": ",~r"})}},
        {"mark": {"type": "line", "color": COLOUR}, "encoding": {"y": quantity("actual")}},
        *(ahead if has_forecast else []),
    )
    cells = [
        [short_day(row["day"]), money(row["actual"], currency), money(row["budget"] - row["actual"], currency)]
        for row in past[::-7][::-1]
    ]
    table = Table(Line("The month so far, week by week.", "measured"), [["Day", "Spent", "Left"], *cells])
    return Section("The burn-down", table=table, chart=chart)


def spike_impact(row: Row, details: Details) -> list[Line]:
    cost, usual = (money(row[name], details["currency"]) for name in ("cost", "usual_cost"))
    lines = [Line(f"It spent {cost} in {counted(row['days'], 'day')}, where {usual} is usual.", "measured")]
    if row["usual_calls"] and row["usual_cost"]:
        more_calls = row["calls"] / row["usual_calls"]
        dearer = float(row["cost"] / row["usual_cost"]) / more_calls
        lines.append(
            Line(f"Calls were {more_calls:.1f} times as many, and each {dearer:.1f} times as dear.", "inferred")
        )
    return lines


def spike_recent(rows: list[Row]) -> Section:
    currency = rows[0]["currency"]
    values = [{"day": short_day(row["day"]), "height": (row["cost"] and float(row["cost"])) or 0} for row in rows]
    cells = [[short_day(row["day"]), count(row["calls"]), money(row["cost"], currency)] for row in rows[-DAYS_LISTED:]]
    table = Table(Line("On all models.", "measured"), [["Day", "Calls", "Spend"], *cells])
    return Section("Around the spike", table=table, chart=bars(f"Spend by day, in {currency}.", values, ",~r"))
