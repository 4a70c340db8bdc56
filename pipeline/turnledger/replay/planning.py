"""`turnledger plan`: what a feature will cost before it is built."""

import re
from dataclasses import dataclass, fields, replace
from datetime import datetime, time
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Self

from turnledger import queries
from turnledger.errors import TurnledgerError, UsageError
from turnledger.ledger import Connection, fetch_dicts, set_variable
from turnledger.replay import plan_wording
from turnledger.replay.advice import not_shrunk
from turnledger.replay.levers import Levers, option, parse_count, parse_seconds
from turnledger.replay.paper import (
    DAYS_A_MONTH,
    LONG_SECONDS,
    OneTariff,
    Paper,
    peak_split,
    run_paper,
    typed_tariff,
    variants,
)
from turnledger.replay.report import Page, Report, page_path
from turnledger.replay.tariffs import INPUT, OUTPUT, Tariff
from turnledger.replay.wording import missing_rates, shorter_lifetime
from turnledger.resources import read_sql
from turnledger.settings import Settings

Row = dict[str, Any]

MOST_CALLS = 1_000_000
MOST_PART_TOKENS = 10**7
MOST_MODELS = 8
PRICE_TIERS = (("3", "15"), ("1", "5"), ("0.25", "1.25"))
RATE_OPTIONS = ("input_rate", "output_rate", "cache_read_rate", "cache_write_rate")


def _parse_amount(value: object, name: str) -> Decimal:
    try:
        amount = Decimal(str(value).strip())
        if 0 <= amount <= 10**9 and amount == round(amount, 12):
            return amount
    except InvalidOperation:
        pass
    raise UsageError(f"{option(name)} takes a price per million tokens, such as 3 or 0.25, not {value!r}.")


def _parse_volume(value: object) -> Decimal:
    """2.5 is a fraction, but 10.000 may well be ten thousand."""
    is_fraction = re.fullmatch(r"\d+\.\d\d?", str(value).strip())
    return Decimal(str(value)) if is_fraction else Decimal(parse_count(value, "conversations_per_day"))


@dataclass(frozen=True)
class Plan:
    shape: dict[str, Any]
    """The fields of `Paper` that were given."""
    levers: Levers
    rates: dict[str, Decimal]
    conversations_per_day: Decimal | None
    window: int | None
    workload: str | None
    on: queries.Day
    page: Page

    @classmethod
    def parse(
        cls,
        *,
        conversations_per_day: object = None,
        window: object = None,
        workload: str | None = None,
        on: queries.Day = None,
        page: Page = True,
        **typed: Any,
    ) -> Self:
        typed = {name: value for name, value in typed.items() if value is not None}
        rates = {name: _parse_amount(typed.pop(name), name) for name in RATE_OPTIONS if name in typed}
        names = [field.name for field in fields(Paper) if field.name != "is_shared"]
        shape = {name: typed.pop(name) for name in names if name in typed}
        for name, value in shape.items():
            if name in ("turns", "calls_per_turn"):
                shape[name] = parse_count(value, name, 1, MOST_CALLS)
            elif name != "rag_every_turn":
                shape[name] = (
                    parse_seconds(value, name) if name == "gap" else parse_count(value, name, 0, MOST_PART_TOKENS)
                )
            elif not isinstance(value, bool):
                raise UsageError(f"{name} takes True or False, not {value!r}.")
        if "tool_result_share" in typed:
            raise UsageError("A plan states its tool results: give --tool-result, not --tool-result-share.")
        levers = Levers.parse(**typed)
        levers.require_effect(compacts=levers.compact_at is not None)
        if levers.model and rates:
            raise UsageError("Give --model or the rates, not both. A model's own rates go in rates.csv.")
        if levers.cache is None and rates.keys() & {"cache_read_rate", "cache_write_rate"}:
            levers = replace(levers, cache="on")
        volume = None if conversations_per_day is None else _parse_volume(conversations_per_day)
        tokens = None if window is None else parse_count(window, "window", least=1)
        return cls(shape, levers, rates, volume, tokens, workload, queries.parse_day(on, "on"), page)

    def run(self, connection: Connection | None, settings: Settings, project_dir: Path) -> Report:
        if self.workload is None:
            return self._run(connection, settings, project_dir, None)
        if connection is None:
            raise TurnledgerError(f"--workload takes its defaults from a ledger, and {project_dir} has none.")
        queries.require_known(connection, workload=self.workload)
        set_variable(connection, "planned", self.workload)
        found = fetch_dicts(connection, read_sql("replay/workload_shape"))
        if not found:
            raise TurnledgerError(f"{self.workload} has no turn to take defaults from: all are pruned, or lack a size.")
        return self._with_defaults(found[0])._run(connection, settings, project_dir, found[0])

    def _with_defaults(self, usual: Row) -> Self:
        shape = {name: usual[name] for name in ("system", "user", "reply", "turns", "gap") if usual[name] is not None}
        levers = self.levers
        if not self.rates:
            levers = replace(levers, model=levers.model or usual["model"])
        if usual["is_cached"] and levers.cache is None and levers.cache_lifetime is None:
            levers = replace(levers, cache="on", cache_lifetime=LONG_SECONDS if usual["is_long"] else None)
        volume = usual["conversations_per_day"] if self.conversations_per_day is None else self.conversations_per_day
        return replace(self, shape=shape | self.shape, levers=levers, conversations_per_day=volume)

    def _paper(self) -> Paper:
        missing = [option(name) for name in ("user", "reply", "turns") if name not in self.shape]
        if not self.levers.model:
            rates = [option(name) for name in RATE_OPTIONS[:2] if name not in self.rates]
            missing += ["--model (or --input-rate and --output-rate)"] if len(rates) == 2 else rates
        if missing:
            raise UsageError(f"A plan needs {', '.join(missing)}. --workload NAME takes them from the ledger.")
        paper = Paper(**self.shape)
        if (calls := paper.turns * paper.calls_per_turn) > MOST_CALLS:
            raise UsageError(f"A plan has at most {MOST_CALLS:,} calls. Lower --turns or --calls-per-turn.")
        if not paper.fixed + paper.user + paper.rag:
            raise UsageError("The first prompt would be empty. Give --user or --system a size.")
        if paper.rag_every_turn and "rag" not in self.shape:
            raise UsageError("--rag-every-turn fetches --rag tokens on every turn. Give --rag too.")
        if paper.tool_result and paper.calls_per_turn == 1:
            raise UsageError("--tool-result is what each further call of a turn adds. Give --calls-per-turn too.")
        if calls**2 * (paper.user + paper.reply + paper.rag + paper.tool_result) > 2**53:
            raise UsageError("That conversation sends more tokens than can be counted exactly. Lower --turns.")
        return paper

    def _tariffs(
        self, connection: Connection | None, settings: Settings, project_dir: Path, usual: Row | None
    ) -> list[Tariff]:
        """The plan's own, then those of the costliest models in use."""
        models = [self.levers.model] if self.levers.model else []
        if connection is not None:
            in_use = "select model from daily_spend group by all having sum(cost) > 0 order by sum(cost) desc, model"
            models += [model for (model,) in connection.execute(f"{in_use} limit {MOST_MODELS}").fetchall()]
        own = [typed_tariff(self.rates)] if self.rates else []
        if not models:
            return own
        from turnledger.replay.prices import quote, require_rates

        day = queries.parse_day(self.on, "on") or datetime.now(settings.zone).date()
        noon = datetime.combine(day, time(12), settings.zone)
        call = {"event_time": noon} | {name: usual[name] for name in ("service_tier", "region") if usual}
        quoted = quote(project_dir, settings, [call | {"model": model} for model in models], connection)
        starts = [(start, row) for row in quoted for start in row["starts_us"] if start <= noon.timestamp() * 1e6]
        in_force = {row["logged_model"]: row for _, row in sorted(starts, key=lambda entry: entry[0])}
        if self.levers.model:
            require_rates([in_force[self.levers.model]], self.levers.model, settings.currency)
        return [*own, *dict.fromkeys(in_force[model]["tariff"] for model in models)]

    def _run(self, connection: Connection | None, settings: Settings, project_dir: Path, usual: Row | None) -> Report:
        paper, levers, currency = self._paper(), replace(self.levers, model=None), settings.currency
        tariff, *in_use = self._tariffs(connection, settings, project_dir, usual)
        tariff = tariff._replace(window_tokens=self.window or tariff.window_tokens)
        tiers = [typed_tariff(dict(zip(RATE_OPTIONS, map(Decimal, tier), strict=False))) for tier in PRICE_TIERS]
        first = self._row("plan", "as described" if levers == Levers() else levers.describe(), paper, levers, tariff)
        rows = [first]
        changed = variants(paper, levers, first["peak_tokens"], self.conversations_per_day)
        rows += [self._row("lever", *variant, tariff) for variant in changed]
        rows += [self._row("price", other.model, paper, levers, other) for other in [*tiers, *in_use]]
        for row in rows:
            if (cost := row["cost_per_conversation"]) is not None and first["cost_per_conversation"]:
                row["change"] = float(cost / first["cost_per_conversation"] - 1)
        warnings = list(dict.fromkeys(warning for row in rows for warning in row.pop("warnings")))
        report = Report(rows, currency, plan_wording.findings(first, currency), warnings)
        if first["calls_past_window"]:
            report.warnings.append(plan_wording.past_window(first))
        report.assumptions = plan_wording.assumptions(first, paper, levers, usual, currency)
        if path := page_path(self.page, project_dir, "plan.html"):
            report.write_page(
                path, "plan.html", settings.timezone, False, paper=paper, places=plan_wording.places(first)
            )
        return report

    def _row(self, kind: str, name: str, paper: Paper, levers: Levers, tariff: Tariff) -> Row:
        prices = OneTariff(tariff)
        tally = run_paper(paper, levers, prices)
        costs, missing = prices.tariffs.price(tally.tokens)
        cost, volume = tally.cost(prices.tariffs), self.conversations_per_day
        per_day = None if cost is None or volume is None else cost * volume
        rates = [None if rate is None else rate.scaleb(6) for rate in tariff.bands[0].rates]
        parts = {
            "input_cost": costs["input"],
            "cache_read_cost": costs["cache_read"],
            "cache_write_cost": costs["cache_write"] + costs["cache_write_long"],
            "output_cost": costs["output"],
        }
        split, warnings = peak_split(paper, levers, tally.peak_tokens), [missing_rates(missing)] * bool(missing)
        for count, wording in (("shorter_lifetimes", shorter_lifetime), ("turns_not_shrunk", not_shrunk)):
            if kind == "plan" and tally.counts[count]:
                warnings.append(wording(tally.counts[count]))
        return {
            "kind": kind,
            "scenario": name,
            "input_tokens": tally.input_tokens,
            "output_tokens": tally.output_tokens,
            "peak_tokens": tally.peak_tokens,
            "cost_per_conversation": cost,
            "cost_per_thousand": None if cost is None else cost * 1000,
            "cost_per_day": per_day,
            "cost_per_month": None if per_day is None else per_day * DAYS_A_MONTH,
            "change": None,
            **{part: None if cost is None else amount for part, amount in parts.items()},
            **{f"peak_{part}_tokens": tokens for part, tokens in split.items()},
            **{f"peak_{part}_share": tokens / tally.peak_tokens for part, tokens in split.items()},
            "calls": paper.turns * paper.calls_per_turn,
            "compactions": tally.counts["compactions"],
            "context_window_tokens": tariff.window_tokens,
            "calls_past_window": tally.counts["calls_past_window"] if tariff.window_tokens else None,
            "conversations_per_day": volume,
            "prices": tariff.model,
            "input_rate": rates[INPUT],
            "output_rate": rates[OUTPUT],
            "basis": "modelled",
            "warnings": warnings,
        }
