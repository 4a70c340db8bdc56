"""A chat application and a provider, written out message by message. They share nothing with the replay engine."""

import random
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from itertools import count
from typing import NamedTuple

START = datetime(2026, 8, 3, tzinfo=UTC)
BAND_TOKENS = 40_000
# Per million: input, read, write, long write, output.
RATES = {
    ("m1", False): ("3", "0.3", "3.75", "6", "15"),
    ("m1", True): ("6", "0.6", "7.5", "12", "22.5"),
    ("m2", False): ("1", "0.1", "1.25", "2", "5"),
    ("m2", True): ("1", "0.1", "1.25", "2", "5"),
}
RATES_FILE = "model,above_tokens,input,cache_read,cache_write,cache_write_long,output\n" + "".join(
    f"{model},{BAND_TOKENS if is_above else ''},{','.join(rates)}\n" for (model, is_above), rates in RATES.items()
)

_ids = count()


class Block(NamedTuple):
    kind: str
    tokens: int
    turn: int = 0
    id: int = -1


def block(kind, tokens, turn=0):
    return Block(kind, tokens, turn, next(_ids))


def size(blocks):
    return sum(one.tokens for one in blocks)


class Turn(NamedTuple):
    at: datetime
    conversation: str
    number: int
    idle: int
    message: int
    tool_result: int
    reply: int


def script(seed, conversations=30, most_turns=45):
    """Every conversation's turns, in the order of time."""
    draw, turns = random.Random(seed), []
    for conversation in range(conversations):
        at = START + timedelta(seconds=draw.randrange(3 * 86_400), microseconds=conversation)
        for number in range(1, draw.randint(1, most_turns) + 1):
            idle = draw.choices(
                [draw.randint(2, 90), draw.randint(310, 3000), draw.randint(4000, 20_000)], [85, 11, 4]
            )[0]
            at += timedelta(seconds=idle)
            tool_result = draw.choices([0, draw.randint(200, 3000), 9000], [40, 56, 4])[0]
            turns.append(
                Turn(at, f"c{conversation}", number, idle, draw.randint(50, 600), tool_result, draw.randint(80, 700))
            )
    return sorted(turns)


@dataclass
class Provider:
    """Keeps every prefix of a prompt for `lifetime` seconds after its last use, and keeps its own bill."""

    lifetime: int | None = None
    model: str = "m1"
    is_automatic: bool = False
    """Reads whole blocks of 128 tokens, and bills no write."""
    bill: Decimal = Decimal(0)
    _used_at: dict = field(default_factory=dict)

    def answer(self, blocks, output, at, *, may_cache=True):
        total, read, written = size(blocks), 0, 0
        if self.lifetime and may_cache:
            prefix = 0
            for one in blocks:
                prefix = hash((prefix, one))
                is_alive = prefix in self._used_at and (at - self._used_at[prefix]).total_seconds() <= self.lifetime
                read, written = (read + one.tokens, 0) if is_alive and not written else (read, written + one.tokens)
                self._used_at[prefix] = at
        if self.is_automatic:
            read, written = read // 128 * 128, 0
        short, long = (0, written) if (self.lifetime or 0) > 300 else (written, 0)
        tokens = (total - read - written, read, short, long, output)
        rates = RATES[self.model, total > BAND_TOKENS]
        self.bill += sum(n * Decimal(rate) for n, rate in zip(tokens, rates, strict=True)) / 1_000_000
        return {
            "input_tokens_actual": total,
            "cached_tokens_actual": read,
            "cache_write_tokens_actual": short,
            "cache_write_long_tokens_actual": long,
            "output_tokens_actual": output,
        }


def new_blocks(turn):
    results = [block("tool", turn.tool_result, turn.number)] if turn.tool_result else []
    return [block("message", turn.message, turn.number), *results]


def chat(
    turns,
    provider,
    *,
    fixed_tokens=3000,
    compact_at=None,
    summary_tokens=0,
    reread_tokens=0,
    summariser="cached",
    keep_last=None,
    clear_tool_results=None,
    fresh_after=None,
):
    """Holds the conversations under those rules, and returns their cost events."""
    fixed, histories, events = Block("fixed", fixed_tokens), {}, []
    for turn in turns:
        history, new = histories.get(turn.conversation, []), new_blocks(turn)
        if fresh_after is not None and history and turn.idle > fresh_after:
            history = [block("reread", reread_tokens, turn.number - 1)] if reread_tokens else []
        if keep_last is not None:
            history = [one for one in history if one.turn >= turn.number - keep_last]
        if clear_tool_results is not None:
            history = [one for one in history if one.kind != "tool" or one.turn > turn.number - clear_tool_results]
        place = {
            "event_time": turn.at.isoformat(),
            "workload": "chat",
            "model": provider.model,
            "conversation_ref": turn.conversation,
            "turn_number": turn.number,
        }
        if compact_at and turn.number > 1 and size([fixed, *history, *new]) >= compact_at:
            usage = provider.answer([fixed, *history], summary_tokens, turn.at, may_cache=summariser == "cached")
            events.append(place | usage | {"call_kind": "compaction"})
            history = [block("summary", summary_tokens + reread_tokens, turn.number - 1)]
        request = [fixed, *history, *new]
        parts = {
            "input_tokens_estimated": size(request),
            "fixed_tokens_estimated": fixed_tokens,
            "new_tokens_estimated": size(new),
            "tool_result_tokens_estimated": turn.tool_result,
        }
        events.append(place | parts | provider.answer(request, turn.reply, turn.at))
        histories[turn.conversation] = [*history, *new, block("reply", turn.reply, turn.number)]
    return events
