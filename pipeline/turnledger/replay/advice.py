"""What may be recommended: only what saves under low, middle and high re-reading, on a baseline that holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from itertools import compress, groupby

import numpy as np

from turnledger.formatting import counted
from turnledger.guard.policy import DefinitionError, Policy
from turnledger.replay.habits import LEVELS
from turnledger.replay.levers import Levers
from turnledger.replay.study import BASELINE, Question, Results, Study

# A smaller saving is not worth a change, and is within the model's error.
LEAST_SAVING = Decimal("0.01")
MOST_GUESSED_SHARE = 0.1


@dataclass(frozen=True)
class Range:
    thresholds: list[int]
    least_saving: Decimal
    most_saving: Decimal

    @property
    def middle(self) -> int:
        """The higher of two, since it discards less."""
        return self.thresholds[len(self.thresholds) // 2]

    def __str__(self) -> str:
        low, high = self.thresholds[0], self.thresholds[-1]
        return f"{low:,} to {high:,} tokens" if low < high else f"{low:,} tokens"


def swept(levers: Levers, threshold: int) -> Question:
    return Question(replace(levers, compact_at=threshold), is_swept=True)


def sweep_questions(levers: Levers, thresholds: Sequence[int]) -> Iterator[Question]:
    """A threshold is judged against the same levers without it."""
    yield from (Question(levers.without_compaction()).at(level) for level in LEVELS)
    yield from (swept(levers, threshold).at(level) for level in LEVELS for threshold in thresholds)


def obstacle(results: Results, question: Question, against: Question = BASELINE) -> str | None:
    """Why a scenario would not work, whatever it saves."""
    counts, before = results.tallies[question].counts, results.tallies[against].counts
    if counts["calls_past_window"] > before["calls_past_window"]:
        return "more calls would pass the context window"
    if 2 * counts["left_over_threshold"] > counts["own_compactions"]:
        return "most compactions would leave the prompt over the threshold, so it would compact turn after turn"
    if counts["guessed_turns"] > MOST_GUESSED_SHARE * counts["changed_turns"]:
        return "too much of the change is in turns whose new content is a guess"
    return None


def robust_savings(results: Results, question: Question, against: Question = BASELINE) -> list[Decimal] | None:
    """The saving under each assumption, if each is worth having and has no obstacle."""
    savings = []
    for level in LEVELS:
        new, old = question.at(level), against.at(level)
        saving = results.saving(new, old)
        if saving is None or saving <= LEAST_SAVING * (results.costs[old] or 0) or obstacle(results, new, old):
            return None
        savings.append(saving)
    return savings if results.is_trusted else None


def robust_range(results: Results, levers: Levers, thresholds: Sequence[int]) -> Range | None:
    """The neighbouring thresholds around the best worst case that keep half of it; two at least, if two save."""
    against = Question(levers.without_compaction())
    savings = {one: found for one in thresholds if (found := robust_savings(results, swept(levers, one), against))}
    if not savings:
        return None
    best = max(savings, key=lambda threshold: min(savings[threshold]))
    for share in (Decimal("0.5"), 0):
        good = {one for one, found in savings.items() if min(found) >= share * min(savings[best])}
        [chosen] = [run for _, items in groupby(thresholds, good.__contains__) if best in (run := list(items))]
        if len(chosen) > 1:
            break
    amounts = [saving for threshold in chosen for saving in savings[threshold]]
    return Range(chosen, min(amounts), max(amounts))


def policy_blocks(study: Study, results: Results, question: Question) -> list[str]:
    """One for each policy that governs the workload now, so that pasting them below leaves none in force."""
    threshold, compaction = question.levers.compact_at, study.scenario(question).compaction
    if threshold is None or compaction is None or (workload := results.workload) is None:
        return []
    is_theirs = np.array([row["workload"] == workload for row in study.recorded.groups])
    blocks = []
    for policy in dict.fromkeys(compress(study.policies, is_theirs)):
        is_governed = is_theirs & np.array([other == policy for other in study.policies])
        summary = study.habits.typical(compaction.summary, is_governed) or int(compaction.summary[is_governed].max())
        blocks.append(_block(policy, workload, threshold, summary))
    if stuck := results.tallies[question].counts["turns_not_shrunk"]:
        blocks[0] = f"# {not_shrunk(stuck)}\n{blocks[0]}"
    return blocks


def not_shrunk(turns: int) -> str:
    return (
        f"Compacting would not shrink {counted(turns, 'turn')}, which the guard stops unless the policy has a fallback."
    )


def _block(present: Policy | None, workload: str, threshold: int, summary_tokens: int) -> str:
    """A new policy starts by observing. One that exists keeps its mode, and its limits unless they are in the way."""
    policy = present or Policy(mode="observe")
    stop, budget, reserve = policy.stop_tokens, policy.budget_tokens, policy.output_reserve_tokens or 0
    room = (policy.context_window_tokens or 10**10) - reserve
    needed, remark = min(threshold * 6 // 5, room), ""
    if threshold >= (policy.limit_tokens or 10**10):
        stop, budget = stop and max(stop, needed), budget and max(budget, needed + reserve)
        remark = "# The hard stop and budget are raised to leave room above the threshold.\n"
    try:
        proposed = replace(
            policy,
            workload=workload,
            version=f"compact-{threshold}",
            warn_tokens=threshold * 17 // 20,
            compact_tokens=threshold,
            stop_tokens=stop and min(stop, room),
            budget_tokens=budget and min(budget, room + reserve),
            summary_tokens=summary_tokens,
        )
    except DefinitionError:
        return f"# {threshold:,} tokens and the output reserve do not fit this policy's context window.\n"
    return remark + proposed.to_toml()
