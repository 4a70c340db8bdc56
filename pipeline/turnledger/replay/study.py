"""Turns what a user asks into scenarios for one selection of a ledger, and runs them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import reduce
from operator import add
from typing import Any

import numpy as np

from turnledger.guard.policy import Policy, PolicyBook
from turnledger.replay.arrays import Numbers
from turnledger.replay.engine import Compaction, Engine, Scenario, Tally, new_tally
from turnledger.replay.habits import Habits
from turnledger.replay.levers import Levers
from turnledger.replay.prices import LedgerPrices
from turnledger.replay.recorded import Recorded
from turnledger.settings import Settings

# Past this error of the baseline against actual cost, nothing is recommended.
MOST_BASELINE_ERROR = Decimal("0.05")


@dataclass(frozen=True)
class Question:
    levers: Levers = Levers()  # noqa: RUF009 (it is frozen)
    rereading: str | None = None
    """low, middle or high. None is what was given, else what was measured, else none at all."""
    follows_policy: bool = False
    """Whether each call's threshold comes from its policy in the settings."""
    is_swept: bool = False

    @property
    def compacts(self) -> bool:
        return self.follows_policy or self.levers.compact_at is not None

    @property
    def rereads(self) -> bool:
        return self.compacts or self.levers.fresh_after is not None

    def at(self, level: str) -> "Question":
        return replace(self, rereading=level if self.rereads else None)


BASELINE = Question()


@dataclass(frozen=True)
class Results:
    """Of the whole selection, or of one workload in it."""

    workload: str | None
    actuals: dict[str, Any]
    tallies: dict[Question, Tally]
    costs: dict[Question, Decimal | None]
    parts: tuple["Results", ...] = ()

    @property
    def baseline_error(self) -> Decimal | None:
        baseline, actual = self.costs[BASELINE], self.actuals["cost"]
        if baseline is None or not actual:
            return Decimal(0) if baseline == actual else None
        return Decimal(baseline / actual - 1)

    @property
    def is_trusted(self) -> bool:
        """One workload's error may not hide another's."""
        misses = [abs((part.costs[BASELINE] or 0) - part.actuals["cost"]) for part in self.parts or [self]]
        return self.baseline_error is not None and bool(sum(misses) <= MOST_BASELINE_ERROR * self.actuals["cost"])

    def saving(self, question: Question, against: Question = BASELINE) -> Decimal | None:
        before, after = self.costs[against], self.costs[question]
        return None if before is None or after is None else before - after


class Study:
    def __init__(
        self, recorded: Recorded, prices: LedgerPrices, settings: Settings, version: str | None = None
    ) -> None:
        self.recorded, self.prices = recorded, prices
        self.habits = Habits(recorded.groups, recorded)
        policies = [policy for policy in settings.policies if version in (None, policy.version)]
        book = PolicyBook(policies, settings.models, settings.aliases)
        self.policies: list[Policy | None] = [book.current(row["workload"], row["model"]) for row in recorded.groups]
        self._stated_summary = self._from_policies("summary_tokens", np.nan)
        self._windows = np.array([row["context_window_tokens"] or np.nan for row in recorded.groups], float)

    def _from_policies(self, name: str, otherwise: float) -> Numbers:
        stated = [getattr(policy, name, None) for policy in self.policies]
        return np.array([otherwise if value is None else value for value in stated], float)

    def _everywhere(self, value: float) -> Numbers:
        return np.full(len(self.policies), value, float)

    def scenario(self, question: Question) -> Scenario:
        levers, habits = question.levers, self.habits
        # A stated window is the logged model's.
        windows = self._windows if levers.model is None else self._everywhere(np.nan)
        is_judged = question.compacts and not question.is_swept
        scenario = Scenario(levers, self._reread(question), windows, judges_payback=is_judged)
        if question.follows_policy:
            zones = self._from_policies("warn_tokens", np.inf), self._from_policies("limit_tokens", np.inf)
            scenario = replace(scenario, zones=zones)
        if not question.compacts and not (levers.shortens and habits.is_measured.any()):
            return scenario
        thresholds = self._everywhere(levers.compact_at or np.inf)
        if question.follows_policy and levers.compact_at is None:
            thresholds = self._from_policies("compact_tokens", np.inf)
        summary = habits.summary(thresholds, self._stated_summary)
        if levers.summary_tokens is not None:
            summary = self._everywhere(levers.summary_tokens)
        is_in_cache, card = habits.is_summariser_in_cache, habits.summariser_card
        if levers.summariser is not None:
            is_in_cache = np.full(len(self.policies), levers.summariser == "cached")
            card = np.where(is_in_cache, -1, card)
        # Compactions that only move stay as free as in the baseline, where the log has no summarising calls.
        attempts = habits.attempts * (habits.logs_summaries | np.isfinite(thresholds))
        compaction = Compaction(thresholds, summary, is_in_cache, attempts, habits.usual_new, habits.usual_share, card)
        return replace(scenario, compaction=compaction)

    def _reread(self, question: Question) -> Numbers:
        given, level = question.levers.reread_tokens, question.rereading
        own = self.habits.reread(level or "middle", self._stated_summary)
        if given is None:
            return own if level else own * self.habits.is_measured
        if level == "low":
            return np.minimum(own, given // 2)
        return np.maximum(own, 2 * given) if level == "high" else self._everywhere(given)

    def thresholds(self, levers: Levers, section: int | None = None) -> list[int]:
        """Ten that are worth trying, on all the traffic or on one section of it."""
        sections = list(self.recorded.sections) if section is None else [section]
        carried = self._reread(Question(levers, "middle"))
        carried = carried + (levers.summary_tokens or self.habits.summary(carried, self._stated_summary))
        listed = {tariff.model: tariff.window_tokens for tariff in self.prices.tariffs.tariffs}
        groups = [row for row in self.recorded.groups if row["section"] in sections]
        windows = [row["context_window_tokens"] or listed.get(row["model"]) or np.inf for row in groups]
        return self.habits.thresholds(carried, max(windows), sections)

    def run(self, asked: Iterable[Question], of_section: Mapping[int, Iterable[Question]] | None = None) -> Results:
        """The total, whose parts are each of the costliest workloads and then the rest together."""
        recorded, tariffs, shared = self.recorded, self.prices.tariffs, [BASELINE, *asked]
        tallies = {
            section: {question: new_tally(tariffs) for question in [*shared, *(of_section or {}).get(section, ())]}
            for section in recorded.sections
        }
        scenarios = {section: [self.scenario(question) for question in own] for section, own in tallies.items()}
        for section, traffic in recorded:
            Engine(traffic, self.prices).run(scenarios[section], list(tallies[section].values()))

        def results(sections: list[int], actuals: dict[str, Any], summed: dict[Question, Tally]) -> Results:
            costs = {
                question: None if (cost := tally.cost(tariffs)) is None else cost + actuals["unmoved_cost"]
                for question, tally in summed.items()
            }
            return Results(recorded.workload_of(sections), actuals, summed, costs)

        parts = tuple(results([section], actuals, tallies[section]) for section, actuals in recorded.sections.items())
        summed = {question: reduce(add, (own[question] for own in tallies.values())) for question in shared}
        return replace(results(list(tallies), recorded.total, summed), parts=parts)
