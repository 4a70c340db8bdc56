"""What a plan says beside its rows."""

from decimal import Decimal
from typing import Any

from turnledger.formatting import counted, money
from turnledger.replay.caching import LEAST_CACHED_TOKENS
from turnledger.replay.habits import MOST_SUMMARY_TOKENS
from turnledger.replay.levers import Levers, duration
from turnledger.replay.paper import DAYS_A_MONTH, LONG_WRITE_SHARE, READ_SHARE, WRITE_SHARE, Paper, summary_tokens
from turnledger.replay.wording import QUALITY

Row = dict[str, Any]


def places(row: Row) -> int:
    """To show one conversation's cost with."""
    return 4 if (row["cost_per_conversation"] or 1) >= Decimal("0.01") else 6


def findings(row: Row, currency: str) -> list[str]:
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


def past_window(row: Row) -> str:
    return (
        f"The peak of {row['peak_tokens']:,} tokens is past the context window of {row['context_window_tokens']:,}: "
        f"{row['calls_past_window']:,} of {counted(row['calls'], 'call')} could not be sent. They are priced as if "
        "they were. Try --compact-at or --keep-last."
    )


def assumptions(row: Row, paper: Paper, levers: Levers, usual: Row | None, currency: str) -> list[str]:
    sentences = ["Every figure is modelled."]
    if usual is not None:
        sentences.append(
            f"What was not given is the mean of {usual['workload']}'s last 30 days. The plan has a fixed prompt of "
            f"{paper.fixed:,}, {paper.user:,} new and {paper.reply:,} output tokens a turn, and "
            f"{counted(paper.turns, 'turn')}. Models are priced at its {usual['service_tier']} tier. "
            "Those conversations' turns really cost "
            f"{money(usual['cost_per_conversation'], currency, 4)} each on average (measured): long conversations "
            "cost more than their share of turns, and compaction less, which one average conversation cannot show."
        )
    if row["conversations_per_day"] is None:
        sentences.append("Give --conversations-per-day for the cost of a day and a month.")
    if row["context_window_tokens"] is None:
        sentences.append("No context window is known, so the peak is not checked against one. Give --window.")
    summary = f"a tenth of its threshold, at most {MOST_SUMMARY_TOKENS:,}"
    if levers.compact_at:
        summary = f"{summary_tokens(levers):,}"
    sentences += [
        f"With caching, turns are {duration(paper.gap)} apart, each conversation writes its own first prompt "
        "unless a row says that the system prompt and tools are shared, and "
        f"prompts under {LEAST_CACHED_TOKENS:,} tokens are not cached. Rates that name no cache rate read at "
        f"{READ_SHARE} times the input rate and write at {WRITE_SHARE} times it, or {LONG_WRITE_SHARE} times "
        "for an hour.",
        f"A compaction leaves a summary of {summary} tokens; {levers.reread_tokens or 0:,} are read again.",
        f"A month is {DAYS_A_MONTH} days. Only tokens are priced, not fees per request or search.",
    ]
    return [*sentences, QUALITY]
