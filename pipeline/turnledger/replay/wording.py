"""What a replay says beside its rows: the outcome, what it could not count, and what it assumed."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

from turnledger.formatting import counted, money
from turnledger.replay.advice import LEAST_SAVING, Range, not_shrunk, obstacle
from turnledger.replay.caching import LEAST_CACHED_TOKENS
from turnledger.replay.habits import ASSUMED_TURNS, LEVELS
from turnledger.replay.levers import Levers
from turnledger.replay.study import BASELINE, MOST_BASELINE_ERROR, Question, Results, Study

Row = dict[str, Any]

QUALITY = "Answer quality is not modelled: a shorter history or another model may answer worse, or need more turns."


def missing_rates(missing: set[tuple[str, str]]) -> str:
    rates = ", ".join(f"{token_class} of {model}" for model, token_class in sorted(missing))
    return f"A cost is unknown, for want of a rate for {rates} at some call's date and tier. Add it to rates.csv."


def shorter_lifetime(calls: int) -> str:
    return (
        f"The cache's lifetime is shorter than asked for {counted(calls, 'call')}: the provider offers none so long, "
        "or the model has no cache_write_long rate in rates.csv or the price list."
    )


def _left_out(left_out: Row, currency: str) -> list[str]:
    sentences = []
    if left_out["unpriced_calls"]:
        part = left_out["partly_priced_cost"]
        sentences.append(
            f"Left out of every figure: {counted(left_out['unpriced_calls'], 'call')} of "
            f"{', '.join(left_out['unpriced_models'])} with {int(left_out['unpriced_tokens']):,} unpriced tokens"
            f"{f', and {money(part, currency)} that is priced' if part else ''}. Add the rates to rates.csv."
        )
    if left_out["pruned_calls"]:
        sentences.append(
            f"Left out of every figure: {counted(int(left_out['pruned_calls']), 'pruned call')}, costing "
            f"{money(left_out['pruned_cost'], currency)}. Only their daily totals are kept, which cannot be replayed."
        )
    return sentences


class ReplayWords:
    def __init__(self, study: Study, total: Results, currency: str) -> None:
        self._study, self._total, self._currency = study, total, currency

    @staticmethod
    def nothing_to_replay(left_out: Row, currency: str) -> str:
        reasons = _left_out(left_out, currency) or [
            "See what the ledger holds with: turnledger spend --by month,workload"
        ]
        return " ".join(["There is no priced call to replay in that selection.", *reasons])

    def _money(self, amount: Decimal | None) -> str:
        return money(amount, self._currency)

    def outcome(self, asked: Question, row: Row, is_robust: bool) -> list[str]:
        total, error = self._total, self._total.baseline_error
        distance = "an unknown distance from" if error is None else "the same as"
        if error:
            distance = f"{abs(error):.1%} {'under' if error < 0 else 'over'}"
            distance = "within 0.1% of" if distance.startswith("0.0%") else distance
        check = (
            f"With nothing changed, the replay of {counted(row['calls'], 'call')} comes to "
            f"{self._money(row['baseline_cost'])}, {distance} the actual {self._money(row['actual_cost'])}."
        )
        if not total.is_trusted:
            is_hidden = error is not None and abs(error) <= MOST_BASELINE_ERROR
            check += (
                f" {'Its workloads err in both directions, and together' if is_hidden else 'That is'} past "
                f"{MOST_BASELINE_ERROR:.0%}: the model does not fit this traffic, so nothing is recommended"
                f"{'' if total.workload else ' for the whole'}."
            )
        elif 2 * total.tallies[BASELINE].counts["modelled_reads"] < row["calls"]:
            check += " Most of them had no cached history to model, so that checks little but the rates."
        if asked == BASELINE:
            return [check]
        name, saving = row["scenario"][0].upper() + row["scenario"][1:], row["saving"]
        if saving is None:
            return [f"{name}: the cost is unknown.", check]
        change = f"{self._money(abs(saving))} ({abs(row['saving_share'] or 0):.1%}) {'less' if saving > 0 else 'more'}"
        sentences = [f"{name}: {self._money(row['scenario_cost'])}, {change if saving else 'no change'}.", check]
        slides = asked.levers.keep_last is not None or asked.levers.clear_tool_results
        if saving < 0 and slides and total.tallies[BASELINE].counts["modelled_reads"]:
            sentences[0] += " Dropping old content on every turn loses the cache of all that follows it."
        if asked.follows_policy:
            sentences.append(self._observation(asked, row))
        savings = [total.saving(asked.at(level)) for level in LEVELS]
        known = [amount for amount in savings if amount is not None]
        if asked.rereads and total.is_trusted and known and any(known):
            spread = (
                f"from low to high re-reading, the saving runs from {self._money(known[0])} to {self._money(known[-1])}"
            )
            sentences.append(f"{'It saves in every case' if is_robust else 'It is not recommended'}: {spread}.")
            if level := next((level for level in LEVELS if obstacle(total, asked.at(level))), None):
                sentences[-1] += f" With {level} re-reading, {obstacle(total, asked.at(level))}."
        return sentences

    def _observation(self, asked: Question, row: Row) -> str:
        # The row's compactions include the logged ones of calls that the policy does not govern.
        counts = self._total.tallies[asked].counts
        compactions = counts["own_compactions"]
        done = (
            f"It would have compacted {counted(compactions, 'time')} in {counts['own_conversations']:,} of "
            f"{counted(row['conversations'], 'conversation')}, warned on {counted(row['warnings'], 'turn')} and "
            f"stopped {row['stops']:,}."
        )
        if not compactions:
            return done
        turns = row["break_even_turns"]
        needed = (
            "Most would never break even"
            if turns is None
            else f"The median one breaks even in {counted(turns, 'turn')}"
        )
        return (
            f"{done} {needed}. False triggers: {row['false_triggers']:,} ({row['ended_before_break_even']:,} in "
            f"conversations that ended before break-even, {row['set_off_by_estimate']:,} set off by estimator error); "
            f"{row['pending_compactions']:,} more may yet pay back."
        )

    def range(self, results: Results, chosen: Range | None, thresholds: Sequence[int], levers: Levers) -> str:
        who = results.workload or "One threshold for all workloads"
        if not results.is_trusted:
            error = "unknown" if results.baseline_error is None else f"{results.baseline_error:+.1%}"
            return f"{who}: the baseline's error is {error}, so nothing is recommended."
        if chosen is None:
            return (
                f"{who}: no threshold from {thresholds[0]:,} to {thresholds[-1]:,} saves {LEAST_SAVING:.0%} under "
                "low, middle and high re-reading alike, so none is recommended."
            )
        beyond = " beyond the other levers," * (levers.without_compaction() != Levers())
        alone = " It is the only one tried that does; try more near it with --thresholds." * (
            len(chosen.thresholds) == 1
        )
        return (
            f"{who}: compact at {chosen}. That saves {self._money(chosen.least_saving)} to "
            f"{self._money(chosen.most_saving)}{beyond} under low, middle and high re-reading.{alone}"
        )

    def warnings(self, asked: Question, left_out: Row, questions: Sequence[Question]) -> list[str]:
        total, actuals, tariffs = self._total, self._total.actuals, self._study.prices.tariffs
        sentences = _left_out(left_out, self._currency)
        if missing := set().union(*(tariffs.price(total.tallies[one].tokens)[1] for one in [BASELINE, *questions])):
            sentences.append(missing_rates(missing))
        now, before = (total.tallies[one].counts["calls_past_window"] for one in (asked, BASELINE))
        if now > before:
            sentences.append(
                f"{counted(now, 'call')} would not fit the context window, against {before:,} as logged. They are "
                "priced as if they had been sent, and the scenario is not recommended."
            )
        counts = total.tallies[asked].counts
        if counts["turns_not_shrunk"]:
            sentences.append(not_shrunk(counts["turns_not_shrunk"]))
        if guessed := max(total.tallies[one].counts["guessed_turns"] for one in questions):
            sentences.append(
                f"In {counted(guessed, 'turn')} the prompt had stopped growing, as under a sliding window or where "
                "each call stands alone, so their new content is a guess. Nothing that rests on them is recommended. "
                "Log fixed_tokens_estimated and new_tokens_estimated beside input_tokens_estimated."
            )
        if counts["lost_reads"]:
            sentences.append(
                f"In {counted(counts['lost_reads'], 'call')} a history was read from the cache with no earlier turn "
                "logged, so its idle gap is unknown. The shorter lifetime is taken to lose it: the cost is a ceiling."
            )
        if counts["shorter_lifetimes"]:
            sentences.append(shorter_lifetime(counts["shorter_lifetimes"]))
        if left_out["turns_without_fixed"] and any(
            question.levers.shortens or question.compacts for question in questions
        ):
            sentences.append(
                f"The fixed prompt of {counted(left_out['turns_without_fixed'], 'turn')} is unknown, so all of their "
                "input is treated as history and savings are overstated. Set fixed_tokens in the workload's policy."
            )
        if left_out["unlogged_summaries"] and any(question.compacts for question in questions):
            sentences.append(
                f"No summarising call is logged for {counted(left_out['unlogged_summaries'], 'compaction')}. The "
                f"modelled cost, {self._money(left_out['unlogged_summary_cost'])}, is in neither the actual cost nor "
                "the baseline, while every scenario pays for its own: savings are understated by that much."
            )
        unlogged = actuals["turns"] - actuals["turns_with_tool_results"]
        if asked.levers.clear_tool_results and asked.levers.tool_result_share is None and unlogged:
            sentences.append(
                f"No tool results are logged for {unlogged:,} of {counted(actuals['turns'], 'turn')}, so nothing of "
                "theirs is cleared. --tool-result-share assumes a share for them."
            )
        if actuals["calls_without_cache_fields"]:
            sentences.append(
                f"No cache fields are logged for {actuals['calls_without_cache_fields']:,} of "
                f"{counted(actuals['calls'], 'call')}, which are priced and replayed as uncached. If they did use a "
                "cache, their costs and savings are overstated."
            )
        if actuals["prepaid_cost"]:
            sentences.append(
                f"{self._money(actuals['prepaid_cost'])} of the actual cost is not billed per token, so a saving on "
                "it frees capacity, not money."
            )
        return sentences

    def assumptions(self, questions: Sequence[Question], left_out: Row, *, has_policy: bool) -> list[str]:
        levers, habits, actuals = questions[0].levers, self._study.habits, self._total.actuals
        sentences = ["Every figure but the actual cost is modelled."]
        if changed := self._total.tallies[BASELINE].counts["changed_prefixes"]:
            sentences.append(
                f"The log shows {counted(changed, 'call')} that missed a living cache, as when a prompt's earlier part "
                "changes. The baseline and every scenario take those misses as given."
            )
        if rereading := next((question for question in questions if question.rereads), None):
            sentences.append(self._rereading(rereading))
        if any(question.compacts for question in questions):
            sentences.append(
                (
                    "A threshold replaces the logged compactions, and its summarising calls fail as often as theirs."
                    if habits.is_measured.any()
                    else "No compaction is taken to fail."
                )
                + " As in the log, the summariser reads without the cache."
                * (levers.summariser is None and not habits.is_summariser_in_cache.all())
            )
            if levers.summariser != "cached" and not levers.model and (habits.summariser_card >= 0).any():
                sentences.append("Where another model wrote the logged summaries, it still does, at its latest rates.")
        elif levers.shortens and habits.is_measured.any():
            sentences.append(
                "A stream that a lever makes a tenth smaller before a logged compaction compacts once it reaches the "
                "size that set that one off. Other logged compactions stay where they were."
            )
        needs_fixed = levers.caches or any(one.levers.shortens or one.compacts for one in questions)
        if left_out["turns_with_learned_fixed"] and needs_fixed:
            sentences.append(
                f"The fixed prompt of {counted(left_out['turns_with_learned_fixed'], 'turn')} is not logged, and is "
                "inferred from the smallest opening prompts."
            )
        if levers.caches:
            sentences.append(
                f"Where caching is new, every prompt of {LEAST_CACHED_TOKENS:,} tokens or more is cached whole, its "
                "earlier part changes only where the log shows history dropped, and conversations share a fixed "
                "prompt that the log or a policy states."
            )
        if levers.model:
            sentences.append(f"{levers.model} is taken to count and write as many tokens as the logged models.")
        if actuals["calls_without_conversation"] and len({BASELINE, *questions}) > 1:
            sentences.append(
                f"{counted(actuals['calls_without_conversation'], 'call')} with no conversation_ref cannot have "
                "a history replayed, and each counts as a conversation."
            )
        if has_policy and levers.without_compaction() != Levers():
            sentences.append("A policy holds only the threshold. The other levers are changes to the application.")
        return [*sentences, QUALITY]

    def _rereading(self, question: Question) -> str:
        study, habits = self._study, self._study.habits
        low, middle, high = (habits.typical(study.scenario(question.at(level)).reread) or 0 for level in LEVELS)
        assumed = f"assumed to be {', '.join(map(str, ASSUMED_TURNS.values()))} turns' worth of new content"
        if question.levers.reread_tokens is not None:
            source = "set around the figure given"
        elif not habits.all_compactions:
            source = f"{assumed}, as no compaction was logged to measure it from"
        else:
            source = f"measured from {counted(habits.all_compactions, 'logged compaction')}"
            source += f", and for workloads with none {assumed}" * (not habits.is_measured.all())
        mean = ", on average over the workloads" * (self._total.workload is None)
        return (
            f"Re-reading, what comes back into a shortened history beside the summary, is {low:,} tokens (low), "
            f"{middle:,} (middle) or {high:,} (high){mean}: {source}."
        )
