"""`turnledger replay`: the ledger's conversations again, under another policy."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any, Self

import numpy as np

from turnledger import queries
from turnledger.errors import TurnledgerError, UsageError, did_you_mean
from turnledger.ledger import Connection, Progress, read_info
from turnledger.replay import advice
from turnledger.replay.engine import Tally
from turnledger.replay.habits import LEVELS
from turnledger.replay.levers import Levers, parse_count
from turnledger.replay.prices import LedgerPrices
from turnledger.replay.recorded import Recorded, Selection
from turnledger.replay.report import Page, Report, page_path
from turnledger.replay.study import BASELINE, Question, Results, Study
from turnledger.replay.wording import ReplayWords
from turnledger.settings import SETTINGS_FILE, Settings

MOST_THRESHOLDS = 100
PAYBACK_COUNTS = ("false_triggers", "ended_before_break_even", "set_off_by_estimate", "pending_compactions")


@dataclass(frozen=True)
class Replay:
    levers: Levers
    selection: Selection
    sweep: bool
    thresholds: list[int]
    observe: bool
    policy: str | None
    page: Page

    @classmethod
    def parse(
        cls,
        *,
        workload: str | None = None,
        since: queries.Day = None,
        until: queries.Day = None,
        sweep: bool = False,
        thresholds: str | int | Sequence[int | str] | None = None,
        observe: bool = False,
        policy: str | None = None,
        page: Page = True,
        **typed_levers: Any,
    ) -> Self:
        levers = Levers.parse(**typed_levers)
        selection = Selection(workload, queries.parse_day(since, "since"), queries.parse_day(until, "until"))
        if selection.since and selection.until and selection.since > selection.until:
            raise UsageError("since is later than until, which leaves no day. Swap them.")
        listed = str(thresholds).split(",") if isinstance(thresholds, str | int) else thresholds
        # Under 1,000, it is more likely part of a number with a thousands separator than a threshold.
        tried = sorted({parse_count(value, "thresholds", least=1000) for value in (() if listed is None else listed)})
        if len(tried) > MOST_THRESHOLDS:
            raise UsageError(f"--thresholds takes at most {MOST_THRESHOLDS}. Sweep coarsely first.")
        sweep, observe = sweep or bool(tried), observe or policy is not None
        levers.require_effect(compacts=sweep or observe or levers.compact_at is not None)
        return cls(levers, selection, sweep, tried, observe, policy, page)

    def run(self, connection: Connection, settings: Settings, project_dir: Path, progress: Progress) -> Report:
        levers = self.levers
        progress("Reading the conversations")
        study = self._study(connection, settings, project_dir)
        asked = Question(levers, follows_policy=self.observe)
        if not asked.compacts:
            asked = Question(levers.without_compaction())
        thresholds = (self.thresholds or study.thresholds(levers)) if self.sweep else []
        others = self._other_assumptions(study, asked)
        sweep = list(advice.sweep_questions(levers, thresholds)) if thresholds else []
        progress("Replaying")
        plain = Question(levers.without_compaction())
        # One workload's whole range may lie between two of the thresholds that span them all.
        grids = {
            section: study.thresholds(levers, section)
            for section in study.recorded.sections
            if self.sweep and not self.thresholds and study.recorded.workload_of([section])
        }
        total = study.run(
            [asked, *(one.at(level) for one in (asked, plain) for level in LEVELS), *sweep],
            {section: advice.sweep_questions(levers, grid) for section, grid in grids.items()},
        )

        left_out = study.recorded.left_out()
        chosen = advice.robust_range(total, levers, thresholds) if thresholds else None
        is_robust = asked != BASELINE and advice.robust_savings(total, asked) is not None
        rows = [self._row(study, total, question, is_robust, left_out) for question in (asked, *others)]
        rows += [
            self._row(study, total, one, chosen is not None and one.levers.compact_at in chosen.thresholds, left_out)
            for one in sorted((one for one in sweep if one.is_swept), key=lambda one: one.levers.compact_at or 0)
        ]
        words = ReplayWords(study, total, settings.currency)
        proposals = []
        recommendations = [words.range(total, chosen, thresholds, levers)] if thresholds and total.is_trusted else []
        for part in total.parts:
            grid = grids.get(part.actuals["section"], thresholds)
            own = advice.robust_range(part, levers, grid)
            if thresholds and part.workload and not total.workload:
                recommendations.append(words.range(part, own, grid, levers))
            if own:
                proposals.append((part, advice.swept(levers, own.middle).at("middle")))
            elif advice.robust_savings(part, asked, plain):
                proposals.append((part, asked))
        # A sweep that asks nothing else leads with its answer.
        findings = words.outcome(asked, rows[0], is_robust)
        is_leading = asked == BASELINE and total.is_trusted
        report = Report(
            rows, settings.currency, recommendations + findings if is_leading else findings + recommendations
        )
        report.policy = "\n".join(block for one in proposals for block in advice.policy_blocks(study, *one))
        report.warnings = words.warnings(asked, left_out, [asked, *sweep])
        report.assumptions = words.assumptions([asked, *sweep], left_out, has_policy=bool(report.policy))
        if path := page_path(self.page, project_dir, "replay.html"):
            from turnledger.replay import charts

            overflows = total.tallies[BASELINE].counts["calls_past_window"]
            context = {"total": total, "chosen": chosen, "sweep_charts": charts, "baseline_past_window": overflows}
            is_synthetic = bool(read_info(connection).get("synthetic"))
            report.write_page(path, "replay.html", settings.timezone, is_synthetic, **context)
        return report

    def _study(self, connection: Connection, settings: Settings, project_dir: Path) -> Study:
        levers = self.levers
        queries.require_known(connection, workload=self.selection.workload)
        versions = {policy.version for policy in settings.policies if policy.version}
        if self.policy is not None and self.policy not in versions:
            known = did_you_mean(self.policy, versions) if versions else "Add one under [[policies]]."
            raise TurnledgerError(f"{SETTINGS_FILE} has no policy of version {self.policy!r}. {known}")
        recorded = Recorded(connection, self.selection, shares_cache=levers.caches or bool(levers.model))
        if not recorded.total["calls"]:
            raise TurnledgerError(ReplayWords.nothing_to_replay(recorded.left_out(), settings.currency))
        if (
            levers.clear_tool_results
            and levers.tool_result_share is None
            and not recorded.total["turns_with_tool_results"]
        ):
            raise TurnledgerError(
                "These calls do not log tool_result_tokens_estimated, so what clearing would remove is unknown. "
                "Log it, or assume a share of each turn's new content: --tool-result-share 0.8"
            )
        prices = LedgerPrices(connection, settings, (project_dir, levers.model) if levers.model else None)
        study = Study(recorded, prices, settings, self.policy)
        if self.observe and levers.compact_at is None and not any(p and p.compact_tokens for p in study.policies):
            raise TurnledgerError(
                f"No policy in {SETTINGS_FILE} sets compact_tokens for these calls, so there is nothing to observe. "
                "Add one under [[policies]], or give --compact-at."
            )
        return study

    def _other_assumptions(self, study: Study, asked: Question) -> list[Question]:
        own = study.scenario(asked).reread
        return [
            asked.at(level)
            for level in LEVELS
            if asked.rereads and not np.array_equal(own, study.scenario(asked.at(level)).reread)
        ]

    def _row(
        self, study: Study, total: Results, question: Question, is_recommended: bool, left_out: dict[str, Any]
    ) -> dict[str, Any]:
        tally, scenario, actuals = total.tallies[question], study.scenario(question), total.actuals
        baseline, saving, counts = total.costs[BASELINE], total.saving(question), tally.counts
        compaction = scenario.compaction if question.compacts else None
        governed = True if compaction is None else np.isfinite(compaction.threshold)
        thresholds = set() if compaction is None else set(compaction.threshold[governed])
        return {
            "scenario": _name(question, self.policy),
            "rereading": (question.rereading or _default_level(study, question)) if question.rereads else None,
            "actual_cost": actuals["cost"],
            "baseline_cost": baseline,
            "scenario_cost": total.costs[question],
            "saving": saving,
            "saving_share": None if saving is None or not baseline else float(saving / baseline),
            "baseline_error": None if total.baseline_error is None else float(total.baseline_error),
            "compactions": counts["compactions"],
            "conversations": actuals["conversations"],
            "conversations_touched": counts["conversations_touched"],
            "conversations_compacted": counts["conversations_compacted"],
            "compact_at": int(thresholds.pop()) if len(thresholds) == 1 else None,
            "summary_tokens": None if compaction is None else study.habits.typical(compaction.summary, governed),
            "reread_tokens": study.habits.typical(scenario.reread, governed) if question.rereads else None,
            "calls": actuals["calls"],
            "input_tokens": tally.input_tokens,
            "output_tokens": tally.output_tokens,
            "calls_past_window": counts["calls_past_window"],
            **{name: counts[name] if scenario.judges_payback else None for name in PAYBACK_COUNTS},
            "break_even_turns": _median_break_even(tally),
            **{name: counts[name] if question.follows_policy else None for name in ("warnings", "stops")},
            "unpriced_calls": left_out["unpriced_calls"],
            "pruned_calls": int(left_out["pruned_calls"]),
            "is_swept": question.is_swept,
            "is_recommended": is_recommended,
            "basis": "modelled",
        }


def _name(question: Question, version: str | None) -> str:
    if not question.follows_policy:
        return question.levers.describe()
    policy = f"policy {version}" if version else "the current policy"
    levers = question.levers.describe()
    return policy if levers == BASELINE.levers.describe() else f"{policy}, {levers}"


def _default_level(study: Study, question: Question) -> str:
    if question.levers.reread_tokens is not None:
        return "given"
    return "measured" if study.habits.is_measured.any() else "none"


def _median_break_even(tally: Tally) -> int | None:
    """None with no compaction, and where most never break even."""
    remaining = Decimal(tally.break_even_turns.total()) / 2
    for turns, count in sorted(tally.break_even_turns.items()):
        if (remaining := remaining - count) <= 0:
            return int(turns) if np.isfinite(turns) else None
    return None
