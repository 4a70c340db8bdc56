"""python -m benchmarks.forecast: how often the forecast's range held on generated months, and how the incidents did."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from turnledger import Project

Days = NDArray[np.float64]
Random = np.random.Generator

FIRST_DAY = date(2025, 1, 6)  # A Monday.
MONTHS = [date(2025, month, 1) for month in range(3, 9)]
DAYS = (date(2025, 9, 1) - FIRST_DAY).days + 1
FORECAST_DAYS = (5, 10, 15, 20, 25)
DAY = np.arange(DAYS)
OFFICE = np.array([1, 1.05, 1.1, 1.05, 0.9, 0.2, 0.15])[DAY % 7]
USUAL_DAY = 100
TOKENS_PER_UNIT = 1000
SAFE_BUDGET, TIGHT_BUDGET = 1.1, 0.8  # Of what the month turns out to cost.


def _noise(random: Random, sigma: float) -> Days:
    return random.lognormal(0, sigma, DAYS)


def _sticky(random: Random) -> Days:
    shocks = random.normal(0, 0.12, DAYS)
    return np.exp(np.convolve(shocks, 0.8 ** np.arange(30))[:DAYS])


# The method's constants were chosen on these three.
TUNING: dict[str, Callable[[Random], Days]] = {
    "office hours": lambda random: OFFICE * _noise(random, 0.2),
    "growing 3% a week": lambda random: OFFICE * 1.03 ** (DAY / 7) * _noise(random, 0.15),
    "wandering level": lambda random: OFFICE * np.cumprod(_noise(random, 0.03)) * _noise(random, 0.15),
}
HELD_OUT: dict[str, Callable[[Random], Days]] = {
    "round the clock": lambda random: _noise(random, 0.05),
    "busy weekends": lambda random: np.where(DAY % 7 >= 5, 2.0, 0.6) * _noise(random, 0.3),
    "a weekly batch": lambda random: np.where(DAY % 7 == 2, 6.0, 0.2) * _noise(random, 0.25),
    "a few large jobs a day": lambda random: random.gamma(random.poisson(3 * OFFICE), 1 / 3),
    "busy and quiet spells": lambda random: OFFICE * _sticky(random),
    "shrinking 4% a week": lambda random: OFFICE * 0.96 ** (DAY / 7) * _noise(random, 0.2),
    "holidays": lambda random: np.where(random.random(DAYS) < 0.04, 0.15, OFFICE) * _noise(random, 0.15),
    "sudden steps": lambda random: (
        OFFICE * np.cumprod(np.where(random.random(DAYS) < 1 / 60, _noise(random, 0.4), 1)) * _noise(random, 0.15)
    ),
}
# One Wednesday in five: five in the months that are scored, or ten a year.
IS_SPIKE = (DAY % 35 == 2) & (DAY > 35)
PLANTED: dict[str, Callable[[Random], Days]] = {
    "spikes of 2 times": lambda random: np.where(IS_SPIKE, 2, 1) * TUNING["office hours"](random),
    "spikes of 3 times": lambda random: np.where(IS_SPIKE, 3, 1) * TUNING["office hours"](random),
    "spikes of 5 times": lambda random: np.where(IS_SPIKE, 5, 1) * TUNING["office hours"](random),
}
SHAPES = TUNING | HELD_OUT | PLANTED


@dataclass
class Score:
    forecasts: int = 0
    held: int = 0
    error: float = 0
    flat_error: float = 0
    """Of the month so far, scaled up to its length."""
    months: int = 0
    false_overruns: int = 0
    warned: int = 0
    spikes: int = 0


def backtest(folder: Path, shapes: Iterable[str], workloads: int, seed: int) -> dict[str, Score]:
    """Each series has one budget that it keeps and one that it passes."""
    random, scores = np.random.default_rng(seed), {shape: Score() for shape in shapes}
    tokens = {
        f"{shape}-{number}": np.rint(SHAPES[shape](random) * USUAL_DAY * TOKENS_PER_UNIT).astype(int)
        for shape in scores
        for number in range(workloads)
    }
    days = np.array([FIRST_DAY + timedelta(day) for day in range(DAYS)], dtype="datetime64[D]")
    in_month = {month: days.astype("datetime64[M]") == np.datetime64(month, "M") for month in MONTHS}
    spend = {
        (name, month): series[in_month[month]] / TOKENS_PER_UNIT for name, series in tokens.items() for month in MONTHS
    }
    project = _load(folder, tokens, days, spend)
    for month in MONTHS:
        for day in FORECAST_DAYS:
            sql = (
                "select name, spend_forecast, spend_forecast_low, spend_forecast_high from budget_status "
                f"where scope = 'team' and month = '{month}'"
            )
            for name, forecast, low, high in project.query(sql, as_of=month.replace(day=day), output="rows").rows:
                score, actual = scores[name.rpartition("-")[0]], spend[name, month]
                score.forecasts += 1
                score.held += float(low) <= actual.sum() <= float(high)
                score.error += abs(float(forecast) / actual.sum() - 1)
                score.flat_error += abs(actual[:day].mean() / actual.mean() - 1)
    _count_incidents(project, scores)
    for score in scores.values():
        score.months = workloads * len(MONTHS)
    return scores


def _load(
    folder: Path,
    tokens: dict[str, NDArray[np.int64]],
    days: NDArray[np.datetime64],
    spend: dict[tuple[str, date], Days],
) -> Project:
    """A series is both a team and a workload. The team has the budget that it keeps."""
    names, counts = np.repeat(list(tokens), DAYS), np.concatenate(list(tokens.values()))
    events = pa.table(
        {
            "event_time": np.tile(days.astype("datetime64[s]") + 86_399, len(tokens)),
            "workload": names,
            "team": names,
            "model": np.full(len(names), "m1"),
            "input_tokens_actual": counts,
            "output_tokens_actual": counts * 0,
        }
    )
    pq.write_table(events.filter(counts > 0), folder / "events.parquet")
    (folder / "rates.csv").write_text(f"model,input,output\nm1,{10**6 // TOKENS_PER_UNIT},0\n", encoding="utf-8")
    rows = [
        f"{month},,{name},{SAFE_BUDGET * cost.sum():.2f}\n{month},{name},,{TIGHT_BUDGET * cost.sum():.2f}\n"
        for (name, month), cost in spend.items()
    ]
    (folder / "budgets.csv").write_text("month,workload,team,amount\n" + "".join(rows), encoding="utf-8")
    project = Project(folder)
    project.load(folder / "events.parquet")
    return project


def _count_incidents(project: Project, scores: dict[str, Score]) -> None:
    sql = f"""
        select
            regexp_replace(coalesce(workload, team), '-\\d+$', ''),
            count(*) filter (where kind = 'spike'),
            count(distinct (team, last_day(opened_on))) filter (where kind = 'overrun' and team is not null),
            count(distinct (workload, last_day(opened_on))) filter (where shape = 'projected' and team is null)
        from variance_alerts where opened_on between '{MONTHS[0]}' and last_day(date '{MONTHS[-1]}') group by 1
    """
    for shape, spikes, false_overruns, warned in project.query(sql, output="rows").rows:
        scores[shape].spikes, scores[shape].false_overruns, scores[shape].warned = spikes, false_overruns, warned


def _line(name: str, scores: Iterable[Score]) -> str:
    total = Score(*map(sum, zip(*(vars(score).values() for score in scores), strict=True)))
    shares = [part / total.forecasts for part in (total.held, total.error, total.flat_error)]
    shares += [total.false_overruns / total.months, total.warned / total.months]
    return f"| {name} | {' | '.join(f'{share:.1%}' for share in shares)} | {12 * total.spikes / total.months:.2f} |"


@click.command(context_settings={"show_default": True})
@click.option("--seed", default=1)
@click.option("--workloads", default=40, type=click.IntRange(min=1), help="Of each shape.")
@click.option("--tuning", is_flag=True, help="The shapes that the method was tuned on, instead of the others.")
@click.option("--planted", is_flag=True, help="Office hours with ten one-day spikes a year, instead.")
def main(seed: int, workloads: int, tuning: bool, planted: bool) -> None:
    """Backtest the forecast and the budget incidents, and print the results as Markdown."""
    with TemporaryDirectory(prefix="turnledger-backtest-") as folder:
        scores = backtest(Path(folder), TUNING if tuning else PLANTED if planted else HELD_OUT, workloads, seed)
    click.echo("| Traffic | Range held | Mean error | Of a flat run rate | False overruns | Warned | Spikes a year |")
    click.echo("|---|--:|--:|--:|--:|--:|--:|")
    for shape, score in scores.items():
        click.echo(_line(shape.capitalize(), [score]))
    click.echo(_line(f"**All {sum(score.forecasts for score in scores.values()):,} forecasts**", scores.values()))


if __name__ == "__main__":
    main()
