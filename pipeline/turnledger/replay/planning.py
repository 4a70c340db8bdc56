"""`turnledger plan`: what a feature will cost before it is built."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from datetime import datetime, time
from decimal import Decimal, InvalidOperation
from pathlib import Path
from typing import Any, Self

from turnledger import queries
from turnledger.errors import TurnledgerError, UsageError
from turnledger.formatting import counted, exact, money
from turnledger.ledger import Connection, fetch_dicts, set_variable
from turnledger.replay.caching import LEAST_CACHED_TOKENS
from turnledger.replay.habits import MOST_SUMMARY_TOKENS
from turnledger.replay.levers import Levers, duration, option, parse_count, parse_seconds
from turnledger.replay.paper import OneTariff, Paper, run_paper, summary_tokens
from turnledger.replay.report import Page, Report, page_path
from turnledger.replay.tariffs import CLASSES, INPUT, OUTPUT, Band, Tariff
from turnledger.replay.wording import QUALITY, missing_rates, shorter_lifetime
from turnledger.resources import read_sql
from turnledger.settings import Settings

Row = dict[str, Any]

DAYS_A_MONTH = 30
MOST_CALLS = 1_000_000
MOST_PART_TOKENS = 10**7
MOST_MODELS = 8
PRICE_TIERS = (("3", "15"), ("1", "5"), ("0.25", "1.25"))
RATE_OPTIONS = ("input_rate", "output_rate", "cache_read_rate", "cache_write_rate")
# For typed rates with no cache rates: the shares of the input rate, and the lifetimes, that Anthropic uses.
READ_SHARE, WRITE_SHARE, LONG_WRITE_SHARE = Decimal("0.1"), Decimal("1.25"), Decimal(2)
SHORT_SECONDS, LONG_SECONDS = 300, 3600


def _parse_amount(value: object, name: str) -> Decimal:
    try:
        amount = Decimal(str(value).strip().lstrip("$€£"))
        if 0 <= amount <= 10**9 and amount == round(amount, 12):
            return amount
    except InvalidOperation:
        pass
    raise UsageError(f"{option(name)} takes a price per million tokens, such as 3 or 0.25, not {value!r}.")


def _parse_volume(value: object) -> Decimal:
    """2.5 is a fraction, but 10.000 may well be ten thousand."""
    is_fraction = re.fullmatch(r"\d+\.\d\d?", str(value).strip())
    return Decimal(str(value)) if is_fraction else Decimal(parse_count(value, "conversations_per_day"))


def typed_tariff(rates: dict[str, Decimal]) -> Tariff:
    per_input, per_output = rates["input_rate"], rates["output_rate"]
    write = rates.get("cache_write_rate")
    per_million = {
        "input": per_input,
        "cache_write": per_input * WRITE_SHARE if write is None else write,
        "cache_write_long": per_input * LONG_WRITE_SHARE if write is None else write,
        "cache_read": rates.get("cache_read_rate", per_input * READ_SHARE),
        "output": per_output,
        "reasoning": per_output,
    }
    band = Band(10**18, tuple(per_million[name].scaleb(-6) for name in CLASSES))
    name = f"rates {exact(per_input)} / {exact(per_output)}"
    return Tariff(name, (band,), SHORT_SECONDS, LONG_SECONDS, bills_writes=True, offers_long=True, window_tokens=None)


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
        shape = {field.name: typed.pop(field.name) for field in fields(Paper) if field.name in typed}
        for name, value in shape.items():
            if name in ("turns", "calls_per_turn"):
                shape[name] = parse_count(value, name, 1, MOST_CALLS)
            elif name != "rag_every_turn":
                shape[name] = (
                    parse_seconds(value, name) if name == "gap" else parse_count(value, name, 0, MOST_PART_TOKENS)
                )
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
        if paper.turns * paper.calls_per_turn > MOST_CALLS:
            raise UsageError(f"A plan has at most {MOST_CALLS:,} calls. Lower --turns or --calls-per-turn.")
        if not paper.fixed + paper.user + paper.rag:
            raise UsageError("The first prompt would be empty. Give --user or --system a size.")
        if paper.tool_result and paper.calls_per_turn == 1:
            raise UsageError("--tool-result is what each further call of a turn adds. Give --calls-per-turn too.")
        if (
            paper.calls_per_turn
            * paper.turns**2
            * paper.calls_per_turn
            * (paper.user + paper.reply + paper.rag + paper.tool_result)
            > 2**53
        ):
            raise UsageError("That conversation sends more tokens than can be counted exactly. Lower --turns.")
        return paper

    def _tariffs(self, connection: Connection | None, settings: Settings, project_dir: Path) -> list[Tariff]:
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
        quoted = quote(project_dir, settings, [{"model": model, "event_time": noon} for model in models], connection)
        starts = [(start, row) for row in quoted for start in row["starts_us"] if start <= noon.timestamp() * 1e6]
        in_force = {row["logged_model"]: row for _, row in sorted(starts, key=lambda entry: entry[0])}
        if self.levers.model:
            require_rates([in_force[self.levers.model]], self.levers.model, settings.currency)
        windows = {facts.model: facts.context_window_tokens for facts in settings.models}
        tariffs = [in_force[model]["tariff"] for model in models]
        return [
            *own,
            *dict.fromkeys(one._replace(window_tokens=windows.get(one.model) or one.window_tokens) for one in tariffs),
        ]

    def _run(self, connection: Connection | None, settings: Settings, project_dir: Path, usual: Row | None) -> Report:
        paper, levers, currency = self._paper(), replace(self.levers, model=None), settings.currency
        tariff, *in_use = self._tariffs(connection, settings, project_dir)
        tariff = tariff._replace(window_tokens=self.window or tariff.window_tokens)
        tiers = [typed_tariff(dict(zip(RATE_OPTIONS, map(Decimal, tier), strict=False))) for tier in PRICE_TIERS]
        first = self._row("plan", "as described" if levers == Levers() else levers.describe(), paper, levers, tariff)
        rows = [first]
        rows += [self._row("lever", *variant, tariff) for variant in _variants(paper, levers, first["peak_tokens"])]
        rows += [self._row("price", other.model, paper, levers, other) for other in [*tiers, *in_use]]
        for row in rows:
            if (cost := row["cost_per_conversation"]) is not None and first["cost_per_conversation"]:
                row["change"] = float(cost / first["cost_per_conversation"] - 1)
        warnings = list(dict.fromkeys(warning for row in rows for warning in row.pop("warnings")))
        report = Report(rows, currency, _findings(first, currency), warnings)
        if first["calls_past_window"]:
            report.warnings.append(
                f"The peak of {first['peak_tokens']:,} tokens is past the context window of {tariff.window_tokens:,}: "
                f"{first['calls_past_window']:,} of {counted(first['calls'], 'call')} could not be sent. They are "
                "priced as if they were. Try --compact-at or --keep-last."
            )
        report.assumptions = self._assumptions(paper, tariff, usual, currency)
        if path := page_path(self.page, project_dir, "plan.html"):
            report.write_page(path, "plan.html", settings.timezone, False, paper=paper, places=places(first))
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
        split, cut = _peak_split(paper, levers, tally.peak_tokens), tally.counts["shorter_lifetimes"]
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
            "warnings": [missing_rates(missing)] * bool(missing)
            + [shorter_lifetime(cut)] * bool(cut and kind == "plan"),
        }

    def _assumptions(self, paper: Paper, tariff: Tariff, usual: Row | None, currency: str) -> list[str]:
        sentences = ["Every figure is modelled."]
        if usual is not None:
            sentences.append(
                f"What was not given is the mean of {self.workload}'s last 30 days. The plan has a fixed prompt of "
                f"{paper.fixed:,}, {paper.user:,} new and {paper.reply:,} output tokens a turn, and "
                f"{counted(paper.turns, 'turn')}. Those conversations' turns really cost "
                f"{money(usual['cost_per_conversation'], currency, 4)} each on average (measured): long conversations "
                "cost more than their share of turns, and compaction less, which one average conversation cannot show."
            )
        if self.conversations_per_day is None:
            sentences.append("Give --conversations-per-day for the cost of a day and a month.")
        if tariff.window_tokens is None:
            sentences.append("No context window is known, so the peak is not checked against one. Give --window.")
        summary = f"a tenth of its threshold, at most {MOST_SUMMARY_TOKENS:,}"
        if self.levers.compact_at:
            summary = f"{summary_tokens(self.levers):,}"
        sentences += [
            f"With caching, turns are {duration(paper.gap)} apart, each conversation writes its own first prompt, and "
            f"prompts under {LEAST_CACHED_TOKENS:,} tokens are not cached. Rates that name no cache rate read at "
            f"{READ_SHARE} times the input rate and write at {WRITE_SHARE} times it, or {LONG_WRITE_SHARE} times "
            "for an hour.",
            f"A compaction leaves a summary of {summary} tokens; {self.levers.reread_tokens or 0:,} are read again.",
            f"A month is {DAYS_A_MONTH} days. Only tokens are priced, not fees per request or search.",
        ]
        return [*sentences, QUALITY]


def places(row: Row) -> int:
    """To show one conversation's cost with."""
    return 4 if (row["cost_per_conversation"] or 1) >= Decimal("0.01") else 6


def _peak_split(paper: Paper, levers: Levers, peak: int) -> dict[str, int]:
    parts = {"system": paper.system, "tools": paper.tools, "retrieval": 0 if paper.rag_every_turn else paper.rag}
    if levers.fixed_tokens is not None and levers.fixed_tokens < paper.fixed:
        parts = {name: tokens * levers.fixed_tokens // paper.fixed for name, tokens in parts.items()}
    if paper.rag_every_turn:
        # Where a history restarts, its earlier retrievals count as conversation.
        restarts = levers.compact_at is not None or (levers.fresh_after is not None and paper.gap > levers.fresh_after)
        kept = paper.turns if levers.keep_last is None else levers.keep_last + 1
        parts["retrieval"] = paper.rag * min(1 if restarts else paper.turns, kept, levers.clear_tool_results or kept)
    return parts | {"conversation": peak - sum(parts.values())}


def _variants(paper: Paper, levers: Levers, peak: int) -> Iterator[tuple[str, Paper, Levers]]:
    """Each is the plan with one thing changed."""
    if replace(levers, cache=None, cache_lifetime=None) != Levers():
        yield "no lever at all", paper, Levers()
    changes: list[dict[str, Any]] = [{"cache": "off", "cache_lifetime": None} if levers.caches else {"cache": "on"}]
    if paper.gap > SHORT_SECONDS and levers.cache_lifetime is None:
        changes.append({"cache": "on", "cache_lifetime": LONG_SECONDS})
    if levers.keep_last is None and paper.turns > 4:
        changes.append({"keep_last": 3})
    if levers.compact_at is None and paper.turns > 2 and (halfway := int(float(f"{(paper.fixed + peak) / 2:.2g}"))):
        changes.append({"compact_at": halfway})
    if levers.clear_tool_results is None and ((paper.rag_every_turn and paper.rag) or paper.tool_result):
        changes.append({"clear_tool_results": 1})
    for change in changes:
        yield Levers(**change).describe(), paper, replace(levers, **change)
    if levers.fixed_tokens is None and paper.system + paper.tools:
        yield (
            "half the system prompt and tools",
            replace(paper, system=paper.system // 2, tools=paper.tools // 2),
            levers,
        )
    if paper.rag > 1:
        yield "half the retrieval", replace(paper, rag=paper.rag // 2), levers
    if paper.reply > 1:
        yield "replies half as long", replace(paper, reply=paper.reply // 2), levers


def _findings(row: Row, currency: str) -> list[str]:
    each = money(row["cost_per_conversation"], currency, places(row))
    cost = f"{each} a conversation, {money(row['cost_per_thousand'], currency)} a thousand"
    if row["conversations_per_day"] is not None:
        cost += (
            f"; at {row['conversations_per_day'].normalize():,f} a day, {money(row['cost_per_day'], currency)} a day "
            f"and {money(row['cost_per_month'], currency)} a month"
        )
    parts = ", ".join(
        f"{part} {row[f'peak_{part}_share']:.1%}" for part in ("system", "tools", "retrieval", "conversation")
    )
    return [
        "The cost is unknown." if row["cost_per_conversation"] is None else f"{cost}.",
        f"At {row['prices']}, a conversation of {counted(row['calls'], 'call')} sends {row['input_tokens']:,} input "
        f"tokens and gets {row['output_tokens']:,} back. Its context peaks at {row['peak_tokens']:,}: {parts}.",
    ]
