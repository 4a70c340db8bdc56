"""Random traffic against an oracle that lays each prompt out token by token."""

import random
from decimal import Decimal

import pytest

from cases import RATES, call

# Per million: read, long write, write, uncached, output.
PRICES = {"cached": ("0.5", 10, "6.25", 5, 25), "no-write-rate": ("0.5", 0, 0, 5, 25), "mystery": None}
SIZE_FIELDS = ("input_tokens_actual", "fixed_tokens_estimated", "new_tokens_estimated")
PARTS = ("fixed", "history", "unattributed", "new")


def random_attempt(draw, turn, retry, conversation, stream):
    size = draw.randint(1, 300)
    fields = {"model": draw.choice(list(PRICES)), "fixed": draw.randint(0, 120), "retry_count": retry}
    if draw.random() < 0.7:
        cuts = sorted(draw.choice([0, size, draw.randint(0, size)]) for _ in range(3))
        fields |= {"read": cuts[0], "long": cuts[1] - cuts[0], "write": cuts[2] - cuts[1]}
    if draw.random() < 0.5:
        fields |= {"estimate": draw.randint(1, 300), "new": draw.choice([None, draw.randint(0, 100)])}
    return call(turn, size, draw.randint(1, 60), conversation=conversation, stream=stream, minute=turn, **fields)


def oracle(record, previous, follows_compaction):
    size, fixed, new = (record.get(name) for name in SIZE_FIELDS)
    estimate, unattributed = record.get("input_tokens_estimated"), 0
    if new is not None and fixed + new <= estimate:
        fixed, history = fixed * size // estimate, (estimate - fixed - new) * size // estimate
    else:
        fixed, history = min(fixed, size), 0
        if follows_compaction:
            history = size - fixed
        elif previous:
            history = max(0, min(previous["input_tokens_actual"] + previous["output_tokens_actual"], size) - fixed)
        elif record["turn_number"] > 1:
            unattributed = size - fixed
    tokens = [fixed, history, unattributed, size - fixed - history - unattributed]
    if (prices := PRICES[record["model"]]) is None:
        return (*tokens, *[None] * 5)
    classes = [record.get(f"{name}_tokens_actual", 0) for name in ("cached", "cache_write_long", "cache_write")]
    counts = [*classes, size - sum(classes)]
    rates = [Decimal(price) for price, count in zip(prices[:4], counts, strict=True) for _ in range(count)]
    owners = [part for part, count in zip(PARTS, tokens, strict=True) for _ in range(count)]
    costs = [sum(rate for rate, owner in zip(rates, owners, strict=True) if owner == part) for part in PARTS]
    return (*tokens, *(Decimal(cost) / 10**6 for cost in [*costs, record["output_tokens_actual"] * prices[4]]))


@pytest.fixture(scope="module")
def expected(module_books):
    draw = random.Random(4)
    records, expected = [], {}
    for conversation, stream in ((f"c{n}", stream) for n in range(150) for stream in ("main", "sub")):
        turn, previous = draw.choice([1, 1, 6]), None
        for _ in range(draw.randint(1, 10)):
            if follows_compaction := draw.random() < 0.15:
                where = {"conversation": conversation, "stream": stream, "minute": turn - 0.5}
                records.append(call(turn, 300, 50, call_kind="compaction", **where))
            for retry in range(draw.choice([1, 1, 1, 2, 3])):
                record = random_attempt(draw, turn, retry, conversation, stream)
                records.append(record)
                expected[conversation, stream, turn, retry] = oracle(record, previous, follows_compaction)
            turn, previous = turn + draw.choice([1, 1, 1, 3]), record
    draw.shuffle(records)
    module_books.load(records, rates=RATES)
    return expected


def test_allocations_equal_the_oracles(module_books, expected):
    rows = module_books.rows("""
        select c.conversation_ref, c.stream, c.turn_number, retry_count,
            fixed_tokens, history_tokens, unattributed_tokens, new_tokens,
            fixed_cost, history_cost, unattributed_cost, new_cost, output_cost
        from history_allocations join calls as c using (call_id)
    """)
    assert len(rows) == len(expected) > 2000
    assert {row[:4]: row[4:] for row in rows} == expected


def test_the_parts_add_up_to_each_calls_tokens_and_cost(module_books, expected):
    parts = module_books.rows("""
        select call_id, fixed_tokens + history_tokens + unattributed_tokens + new_tokens,
            fixed_cost + history_cost + unattributed_cost + new_cost + output_cost
        from history_allocations order by call_id
    """)
    assert len(parts) == len(expected)
    assert parts == module_books.rows(
        "select call_id, input_tokens, cost from calls where call_kind = 'turn' order by 1"
    )
